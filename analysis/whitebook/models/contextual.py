"""Transformers as encoders. A token's vector is the mean of hidden states 1 and last."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch

from whitebook.common import Array, Arrays
from whitebook.data.text import word_frequencies
from whitebook.maths.whitening import Moments
from whitebook.models.encoders import MIXED_LAYERS, Encoded, TokenStates
from whitebook.models.network import Network

LISTED_WORDS = 100_000


def _means(sentences: list[list[int]], vectors: Array) -> Array:
    sizes = np.array([len(ids) for ids in sentences])
    return np.array([part.mean(axis=0) for part in np.split(vectors, sizes.cumsum()[:-1])])


class Contextual(Network):
    """A Hugging Face model. A sentence is the mean of its tokens, special ones included."""

    @property
    def layers(self) -> Sequence[int]:
        """The hidden states that ``token_vectors`` and ``pool`` are given."""
        return [1, -1]

    def token_vectors(self, states: Array) -> Array:
        return states.mean(axis=1)

    def pool(self, sentences: list[list[int]], states: Array) -> Array:
        return _means(sentences, self.token_vectors(states))

    def encode(self, sentences: Sequence[str]) -> Encoded:
        number = {s: i for i, s in enumerate(dict.fromkeys(sentences))}
        tokens = self.tokenise(list(number))
        flat = np.array(list(chain.from_iterable(tokens)))
        ordinary = ~np.isin(flat, self.tokenizer.all_special_ids)
        # One random occurrence stands for each token type, which balances common and rare.
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(ordinary))
        word_ids, firsts = np.unique(flat[shuffled], return_index=True)
        slots = np.full(len(flat), -1)
        slots[shuffled[firsts]] = np.arange(len(word_ids))

        means: dict[int, Array] = {}
        words = np.zeros((len(word_ids), self.width), dtype=np.float32)
        for batch, places, (states,) in self.batches(
            tokens, lambda s: [self.states(s, self.layers)]
        ):
            means |= dict(zip(batch, self.pool([tokens[i] for i in batch], states), strict=True))
            sampled = slots[places] >= 0
            words[slots[places][sampled]] = self.token_vectors(states[sampled])

        back = np.array([number[s] for s in sentences])
        return Encoded(
            sentences=np.array([means[i] for i in back]),
            words=words,
            word_ids=word_ids,
            used_ids=word_ids,
            used_lengths=np.linalg.norm(words, axis=1),
            **self._flaws(list(number), tokens, back),
        )

    def _flaws(self, distinct: list[str], tokens: list[list[int]], back: Array) -> Arrays:
        special = set(self.tokenizer.all_special_ids)
        prompt, *known = (sum(i not in special for i in s) for s in self.tokenise([""]) + tokens)
        longer = np.array([len(ids) for ids in self.tokenise(distinct, self.max_tokens + 1)])
        return {
            "empty": np.array(known)[back] <= prompt,
            "truncated": longer[back] > self.max_tokens,
        }

    def tokens(self, sentences: Sequence[str], by_layer: bool = False) -> TokenStates:
        number = {s: i for i, s in enumerate(dict.fromkeys(sentences))}
        tokens, back = self.tokenise(list(number)), np.array([number[s] for s in sentences])
        ids = np.array(list(chain.from_iterable(tokens)))
        vectors, mixed = np.zeros((2, len(ids), self.width), dtype=np.float32)
        means: dict[int, Array] = {}
        layers: dict[int, Array] = {}
        attention = np.zeros(len(ids))
        for batch, places, (states, looks) in self.batches(tokens, self.everything):
            attention[places] = looks
            these, own = [tokens[i] for i in batch], states[:, list(self.layers)]
            vectors[places], mixed[places] = (
                self.token_vectors(own),
                states[:, MIXED_LAYERS].mean(axis=1),
            )
            means |= dict(zip(batch, self.pool(these, own), strict=True))
            if by_layer:
                layers |= dict(zip(batch, _means(these, states), strict=True))
        return TokenStates(
            sentences=np.array([means[i] for i in back]),
            bags=back,
            bounds=np.cumsum([0, *map(len, tokens)]),
            rows=np.arange(len(ids)),
            ids=ids,
            special=np.isin(ids, self.tokenizer.all_special_ids),
            vectors=vectors,
            mixed=mixed,
            attention=attention,
            layers=np.stack([layers[i] for i in back], axis=1) if by_layer else None,
            **self._flaws(list(number), tokens, back),
        )

    def spell(self, ids: Array) -> list[str]:
        return [self.tokenizer.decode([i]).strip() for i in ids.tolist()]

    def whitening_set(self, sentences: Array) -> Moments:
        return Moments.of(sentences)

    def ranks(self, corpus: Sequence[str], listed: Mapping[str, float] | None = None) -> Array:
        """A token is as frequent as the listed words that hold it, in English by default.

        Lists lack punctuation, numbers and capitals, so those are counted in ``corpus``.
        """
        listed = listed or word_frequencies("en")
        words = [w for w in list(listed)[:LISTED_WORDS] if w.isalpha()] or list(listed)
        pieces = self.tokenizer([f" {w}" for w in words], add_special_tokens=False)["input_ids"]
        weights = np.repeat([listed[w] for w in words], [len(ids) for ids in pieces])
        size = len(self.tokenizer)
        general = np.bincount(list(chain.from_iterable(pieces)), weights, size)
        counts = np.bincount(list(chain.from_iterable(self.tokenise(corpus))), minlength=size)
        frequency = np.where(general > 0, general, counts / counts.sum())
        frequency[self.tokenizer.all_special_ids] = 0
        return np.argsort(np.argsort(-frequency, kind="stable")) + 1

    def weights(self) -> Arrays:
        return {name: value.cpu().numpy() for name, value in self.model.state_dict().items()}

    def load(self, weights: Arrays) -> None:
        names = self.model.state_dict()
        self.model.load_state_dict({name: torch.tensor(weights[name]) for name in names})

    def save(self, folder: Path) -> None:
        """Write a folder that the library which loaded the model can load again."""
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
