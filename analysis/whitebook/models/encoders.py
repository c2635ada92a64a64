"""One interface over static and contextual models, and its static side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from scipy.sparse import csr_array

from whitebook.common import Array, Arrays, InputError
from whitebook.data import text
from whitebook.data.table import Table
from whitebook.maths.whitening import Moments

if TYPE_CHECKING:
    from whitebook.rfd.game import Setting, Trainer

WORD_SAMPLE = 10_000


@dataclass(frozen=True)
class Encoded:
    """A model's view of some sentences. A word's id is its row, or its token id."""

    sentences: Array  # (n, d), in the order given
    words: Array  # (m, d), one vector for each of a sample of word types
    word_ids: Array
    used_ids: Array  # the word types in the sentences
    used_lengths: Array  # and the length of each one's vector
    empty: Array  # (n,), true where the model knew no word of the sentence
    truncated: Array  # (n,), true where the sentence was too long for the model


class Encoder(Protocol):
    """All that the study knows about a model."""

    def encode(self, sentences: Sequence[str]) -> Encoded: ...

    def tokens(self, sentences: Sequence[str], by_layer: bool = False) -> Arrays:
        """What ``Tokens`` holds; with ``by_layer``, each layer's sentence vectors too."""

    def spell(self, ids: Array) -> list[str]:
        """The text of each word id."""

    def whitening_set(self, sentences: Array) -> Moments:
        """What the paper fits whitening on, given the vectors of the evaluated sentences."""

    def ranks(self, corpus: Sequence[str], listed: Mapping[str, float] | None = None) -> Array:
        """The frequency rank of each word id, from 1; by ``listed``, if it is given."""

    def trainer(
        self, setting: "Setting", ranks: Array, corpus: Sequence[str], targets: Array | None
    ) -> "Trainer":
        """RFD for this model. Training changes the encoder."""

    def targets(self, corpus: Sequence[str]) -> Array:
        """The frozen vectors that RFD reconstructs, where they take work to compute."""

    def weights(self) -> Arrays: ...

    def load(self, weights: Arrays) -> None: ...


class Static:
    """A table of word vectors. A sentence is the mean of its known words."""

    def __init__(self, table: Table) -> None:
        self.rows, self.vectors = table.rows, table.vectors

    def tokens(self, sentences: Sequence[str], by_layer: bool = False) -> Arrays:
        known = [[self.rows[w] for w in text.words(s) if w in self.rows] for s in sentences]
        sizes = np.array([len(rows) for rows in known])
        flat = np.array([row for rows in known for row in rows], dtype=int)
        ids, rows = np.unique(flat, return_inverse=True)
        vectors, bounds = np.array(self.vectors[ids]), np.r_[0, sizes.cumsum()]
        shares = np.repeat(1 / np.maximum(sizes, 1), sizes)
        means = csr_array((shares, rows, bounds), (len(known), len(ids)))
        return {
            "sentences": (means @ vectors.astype(np.float64)).astype(np.float32),
            "back": np.arange(len(known)),
            "bounds": bounds,
            "rows": rows,
            "ids": ids,
            "special": np.zeros(len(ids), dtype=bool),
            "vectors": vectors,
            "empty": sizes == 0,
            "truncated": np.zeros(len(known), dtype=bool),
        }

    def encode(self, sentences: Sequence[str]) -> Encoded:
        found, size = self.tokens(sentences), len(self.vectors)
        sample = np.sort(np.random.default_rng(0).choice(size, min(size, WORD_SAMPLE), False))
        return Encoded(
            sentences=found["sentences"],
            words=np.array(self.vectors[sample]),
            word_ids=sample,
            used_ids=found["ids"],
            used_lengths=np.linalg.norm(found["vectors"].astype(np.float64), axis=1),
            empty=found["empty"],
            truncated=found["truncated"],
        )

    def spell(self, ids: Array) -> list[str]:
        first = {row: word for word, row in reversed(self.rows.items())}
        return [first.get(row, "") for row in ids.tolist()]

    @cached_property
    def _moments(self) -> Moments:
        return Moments.of(self.vectors)

    def whitening_set(self, sentences: Array) -> Moments:
        return self._moments  # the whole vocabulary

    def ranks(self, corpus: Sequence[str], listed: Mapping[str, float] | None = None) -> Array:
        shares = np.zeros(len(self.vectors))
        for word, share in (listed or {}).items():
            if (row := self.rows.get(word, self.rows.get(word.capitalize()))) is not None:
                shares[row] += share
        if listed and not shares.any():
            raise InputError("the model has none of the listed words; is the language right?")
        return np.argsort(np.argsort(-shares, kind="stable")) + 1  # ties stay in row order

    def trainer(
        self, setting: "Setting", ranks: Array, corpus: Sequence[str], targets: Array | None
    ) -> "Trainer":
        from whitebook.rfd.static import StaticTrainer

        return StaticTrainer(self, setting, ranks)

    def targets(self, corpus: Sequence[str]) -> Array:
        return self.vectors

    def weights(self) -> Arrays:
        return {"table": self.vectors}

    def load(self, weights: Arrays) -> None:
        self.vectors = weights["table"]
        self.__dict__.pop("_moments", None)
