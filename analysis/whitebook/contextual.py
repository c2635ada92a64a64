"""Transformers as encoders. A token's vector is the mean of hidden states 1 and last."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from whitebook.common import Array, Arrays, InputError, progress
from whitebook.devices import device
from whitebook.encoders import Encoded
from whitebook.rfd import Setting, Trainer
from whitebook.rfd_contextual import ContextualTrainer
from whitebook.whitening import Moments

BATCH_TOKENS = 2048
ROW_TOKENS = 64
# These take a position for each token and a mask for each pair of tokens, so several sentences
# can share a row without seeing each other, and almost nothing is spent on padding.
PACKABLE = {"bert", "distilbert", "roberta", "xlm-roberta"}
WORDFREQ_WORDS = 100_000


class Contextual:
    """A Hugging Face model. A sentence is the mean of its tokens, special ones included."""

    def __init__(self, folder: Path) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = device()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False
            )
            model = transformers.AutoModel.from_pretrained(
                folder, trust_remote_code=False, use_safetensors=True, dtype=torch.float32
            )
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"cannot load the model in {folder}: {cause}") from error
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        self.model = model.to(self.device).eval()  # dropout stays off in training too
        self.packs = model.config.model_type in PACKABLE
        # RoBERTa's positions start after its padding id.
        self.first_position = getattr(getattr(model, "embeddings", None), "padding_idx", -1) + 1
        positions = getattr(model.config, "max_position_embeddings", 512) - self.first_position
        self.max_tokens = min(self.tokenizer.model_max_length, positions)

    def tokenise(self, sentences: Sequence[str], limit: int = 0) -> list[list[int]]:
        """Token ids of each sentence, cut to the model's limit; never an empty list."""
        found = self.tokenizer(
            list(sentences), truncation=True, max_length=limit or self.max_tokens
        )
        return [ids or [self.tokenizer.eos_token_id or 0] for ids in found["input_ids"]]

    def states(self, sentences: Sequence[list[int]]) -> torch.Tensor:
        """Hidden states 1 and last, (tokens, 2, d), for the sentences' tokens end to end."""
        sizes = np.array([len(ids) for ids in sentences])
        width = max(sizes.max(), ROW_TOKENS if self.packs else 0)
        filled: list[int] = []
        starts = np.zeros(len(sizes), dtype=int)
        for i in np.argsort(-sizes, kind="stable"):
            room = (r for r, used in enumerate(filled) if used + sizes[i] <= width)
            if (row := next(room, None) if self.packs else None) is None:
                row = len(filled)
                filled.append(0)
            starts[i] = row * width + filled[row]
            filled[row] += sizes[i]

        within = np.concatenate([np.arange(size) for size in sizes])
        places = np.repeat(starts, sizes) + within
        grid = np.zeros((3, len(filled) * width), dtype=np.int64)
        grid[0, places] = list(chain.from_iterable(sentences))
        grid[1, places] = within + self.first_position
        grid[2, places] = np.repeat(np.arange(1, len(sizes) + 1), sizes)
        ids, positions, owner = torch.from_numpy(grid).to(self.device).view(3, -1, width)
        inputs = {"attention_mask": (owner > 0).long()}
        if self.packs:
            same = owner[:, None, :, None] == owner[:, None, None, :]
            inputs = {"attention_mask": same, "position_ids": positions}
        hidden = self.model(input_ids=ids, output_hidden_states=True, **inputs).hidden_states
        both = torch.stack([hidden[1], hidden[-1]], dim=2).flatten(0, 1)
        return both[torch.from_numpy(places).to(self.device)]

    def _batches(self, sentences: list[list[int]]) -> Iterator[tuple[Array, Array, Array]]:
        """Yield sentence numbers, their tokens' places in the whole text, and those states."""
        sizes = np.array([len(ids) for ids in sentences])
        ends = sizes.cumsum()
        # Packing fills rows best from mixed lengths; padding wastes least on like ones.
        order = np.arange(len(sizes)) if self.packs else np.argsort(sizes, kind="stable")
        cuts = np.flatnonzero(np.diff(sizes[order].cumsum() // BATCH_TOKENS)) + 1
        for batch in progress(np.split(order, cuts), "encoding"):
            places = np.concatenate([np.arange(ends[i] - sizes[i], ends[i]) for i in batch])
            with torch.inference_mode():
                states = self.states([sentences[i] for i in batch]).cpu().numpy()
            yield batch, places, states

    def encode(self, sentences: Sequence[str]) -> Encoded:
        number = {s: i for i, s in enumerate(dict.fromkeys(sentences))}
        tokens = self.tokenise(list(number))
        sizes = np.array([len(ids) for ids in tokens])
        flat = np.array(list(chain.from_iterable(tokens)))
        ordinary = ~np.isin(flat, self.tokenizer.all_special_ids)
        # One random occurrence stands for each token type, which balances common and rare.
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(ordinary))
        word_ids, firsts = np.unique(flat[shuffled], return_index=True)
        slots = np.full(len(flat), -1)
        slots[shuffled[firsts]] = np.arange(len(word_ids))

        width = self.model.config.hidden_size
        means = np.zeros((len(tokens), width), dtype=np.float32)
        words = np.zeros((len(word_ids), width), dtype=np.float32)
        for batch, places, states in self._batches(tokens):
            vectors = states.mean(axis=1)
            sums = np.add.reduceat(vectors, sizes[batch].cumsum() - sizes[batch])
            means[batch] = sums / sizes[batch, None]
            sampled = slots[places] >= 0
            words[slots[places][sampled]] = vectors[sampled]

        longer = self.tokenise(list(number), self.max_tokens + 1)
        back = np.array([number[s] for s in sentences])
        return Encoded(
            sentences=means[back],
            words=words,
            word_ids=word_ids,
            used_ids=word_ids,
            used_lengths=np.linalg.norm(words, axis=1),
            empty=~np.logical_or.reduceat(ordinary, sizes.cumsum() - sizes)[back],
            truncated=np.array([len(ids) > self.max_tokens for ids in longer])[back],
        )

    def whitening_set(self, sentences: Array) -> Moments:
        return Moments.of(sentences)

    def ranks(self, corpus: Sequence[str]) -> Array:
        """Rank tokens by how often they occur in English words, according to wordfreq.

        wordfreq lists no punctuation, numbers or capitals, so those are counted in ``corpus``.
        """
        import wordfreq

        listed = wordfreq.get_frequency_dict("en")
        words = [w for w in wordfreq.top_n_list("en", WORDFREQ_WORDS) if w.isalpha()]
        pieces = self.tokenizer([f" {w}" for w in words], add_special_tokens=False)["input_ids"]
        weights = np.repeat([listed[w] for w in words], [len(ids) for ids in pieces])
        size = len(self.tokenizer)
        general = np.bincount(list(chain.from_iterable(pieces)), weights, size)
        counts = np.bincount(list(chain.from_iterable(self.tokenise(corpus))), minlength=size)
        frequency = np.where(general > 0, general, counts / counts.sum())
        frequency[self.tokenizer.all_special_ids] = 0
        return np.argsort(np.argsort(-frequency, kind="stable")) + 1

    def trainer(
        self, setting: Setting, ranks: Array, corpus: Sequence[str], targets: Array | None
    ) -> Trainer:
        assert targets is not None
        return ContextualTrainer(self, setting, ranks, self.tokenise(corpus), targets)

    def targets(self, corpus: Sequence[str]) -> Array:
        tokens = self.tokenise(corpus)
        shape = (sum(map(len, tokens)), 2, self.model.config.hidden_size)
        frozen = np.zeros(shape, dtype=np.float32)
        for _, places, states in self._batches(tokens):
            frozen[places] = states
        return frozen

    def weights(self) -> Arrays:
        return {name: value.cpu().numpy() for name, value in self.model.state_dict().items()}

    def load(self, weights: Arrays) -> None:
        names = self.model.state_dict()
        self.model.load_state_dict({name: torch.tensor(weights[name]) for name in names})
