"""RFD on a transformer. One forward pass, without padding, serves both players."""

from typing import TYPE_CHECKING

import numpy as np
import torch

from whitebook.common import Array, Arrays, progress
from whitebook.rfd import Game, Setting

if TYPE_CHECKING:
    from whitebook.contextual import Contextual

# The authors' code takes low token ids for popular, and skips BERT's special ids in every model.
AUTHORS_LAST_POPULAR_ID = 3000
AUTHORS_SKIPPED_IDS = [0, 101, 102]


class ContextualTrainer:
    """Eq. 7 to 10, with one discriminator for both layers."""

    def __init__(
        self,
        encoder: "Contextual",
        setting: Setting,
        ranks: Array,
        sentences: list[list[int]],
        targets: Array,
    ) -> None:
        self.encoder, self.setting = encoder, setting
        self.sentences, self.targets = sentences, targets
        self.bounds = np.cumsum([0, *map(len, sentences)])
        ids = np.arange(len(ranks))
        popular, skipped = setting.popular(ranks), encoder.tokenizer.all_special_ids
        if setting.recipe == "authors":
            popular, skipped = ids <= AUTHORS_LAST_POPULAR_ID, AUTHORS_SKIPPED_IDS
        self.labels, self.counted = setting.labels(popular), ~np.isin(ids, skipped)
        self.adam = torch.optim.Adam(encoder.model.parameters(), setting.rate, fused=True)
        self.game = Game(setting, self._tensor(targets[0]))

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.encoder.device)

    def step(self, batch: Array) -> torch.Tensor:
        """Train on the sentences with these numbers."""
        sentences = [self.sentences[i] for i in batch]
        ids: Array = np.concatenate(sentences).repeat(2)  # once for each layer
        frozen = np.concatenate([self.targets[self.bounds[i] : self.bounds[i + 1]] for i in batch])
        weights = self.setting.weights(self.labels[ids], self.counted[ids], self.labels.mean())
        targets, labels = self._tensor(frozen).flatten(0, 1), self._tensor(self.labels[ids])

        vectors = self.encoder.states(sentences).flatten(0, 1)
        gradient, loss = self.game.play(vectors.detach(), targets, labels, self._tensor(weights))
        torch.autograd.backward(vectors, gradient)
        self.adam.step()
        self.adam.zero_grad()
        return loss

    def epoch(self, number: int) -> Array:
        order, size = self.setting.order(len(self.sentences), number), self.setting.batch
        batches = np.split(order, range(size, len(order), size))
        losses = [self.step(batch) for batch in progress(batches, f"epoch {number + 1}")]
        return torch.stack(losses).cpu().numpy()

    def state(self) -> Arrays:
        moments = {
            f"adam {index} {name}": value.cpu().numpy()
            for index, entry in self.adam.state_dict()["state"].items()
            for name, value in entry.items()
        }
        return {**self.encoder.weights(), **moments, "game": self.game.parameters.cpu().numpy()}

    def restore(self, state: Arrays) -> None:
        self.encoder.load(state)
        self.game.parameters.copy_(self._tensor(state["game"]))
        saved = self.adam.state_dict()
        for key in (key for key in state if key.startswith("adam ")):
            _, index, name = key.split()
            saved["state"].setdefault(int(index), {})[name] = torch.tensor(state[key])
        self.adam.load_state_dict(saved)
