"""Sentences as bags of token vectors, which a method may weight before it pools them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from whitebook.common import Array, Arrays
from whitebook.data.catalogue import Model
from whitebook.maths.whitening import Moments


@dataclass(frozen=True, eq=False)
class Tokens:
    """A model's view of n sentences, from what an encoder's ``tokens`` gave.

    ``found`` has m rows of ``ids``, ``special`` and ``vectors``; from a transformer, also of
    ``attention`` and the recipe's ``mixed`` layers. A row is a word of a static model, or one use
    of a token in a contextual one.
    """

    model: Model
    texts: list[str]
    found: Arrays

    @property
    def sentences(self) -> Array:
        """(n, d), pooled in the paper's way, or in the model's own."""
        return self.found["sentences"]

    @property
    def ids(self) -> Array:
        return self.found["ids"]

    @property
    def vectors(self) -> Array:
        """(m, d), from the layers that ``sentences`` pools."""
        return self.found["vectors"]

    @cached_property
    def counts(self) -> csr_array:
        """(n, m): how often each sentence holds each row."""
        rows, bounds = self.found["rows"], self.found["bounds"]
        shape = (len(bounds) - 1, len(self.ids))
        counts = csr_array((np.ones(len(rows), np.float32), rows, bounds), shape, copy=True)
        counts.sum_duplicates()
        return counts[self.found["back"]]

    def take(self, positions: Array) -> "Tokens":
        """Only these sentences."""
        kept = {k: self.found[k][positions] for k in ("sentences", "back") if k in self.found}
        return Tokens(self.model, [self.texts[i] for i in positions], self.found | kept)

    def pool(self, weights: Array | None = None, vectors: Array | None = None) -> Array:
        """Each sentence's mean of ``vectors``, with a weight for each row; zero if it has none."""
        shares = self.counts if weights is None else self.counts * weights.astype(np.float32)
        sums = csr_array(shares) @ (self.vectors if vectors is None else vectors)
        return sums / shares.sum(axis=1).clip(1e-30)[:, None]

    @cached_property
    def moments(self) -> Moments:
        """Of the sentence vectors."""
        return Moments.of(self.sentences)

    @cached_property
    def uses(self) -> Array:
        """How often each row occurs in the sentences."""
        return self.counts.sum(axis=0, dtype=np.float64)

    @cached_property
    def token_moments(self) -> Moments:
        """Of the rows, each counted as often as it occurs."""
        return Moments.of(self.vectors, self.uses)

    def frequency(self, ids: Array) -> Array:
        """The share of these sentences' tokens that each of ``ids`` makes up."""
        totals = np.bincount(self.ids, self.uses, ids.max(initial=0) + 1)
        return totals[ids] / max(totals.sum(), 1)

    def idf(self, ids: Array) -> Array:
        """log((1 + n) / sentences that hold it) for each of ``ids``; one, if none does."""
        owners, rows = self.counts.nonzero()
        holders = np.unique(self.ids[rows].astype(np.int64) * len(self.texts) + owners)
        found = np.bincount(holders // len(self.texts), minlength=ids.max(initial=0) + 1)
        return np.log((1 + len(self.texts)) / found[ids].clip(1))

    def types(self) -> Array:
        """The mean vector of each token type that occurs."""
        rows = np.flatnonzero(self.uses)
        _, kind = np.unique(self.ids[rows], return_inverse=True)
        members = csr_array((self.uses[rows], (kind, rows)), (kind.max() + 1, len(self.ids)))
        return members.astype(np.float32) @ self.vectors / members.sum(axis=1)[:, None]
