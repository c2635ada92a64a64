"""Sentence pairs, once they have been read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from whitebook.cache.identity import Keyed
from whitebook.common import Array
from whitebook.data.text import skeleton


@dataclass(frozen=True, eq=False)
class Pairs:
    """Sentence pairs and their gold scores. ``len`` gives the number of pairs."""

    first: list[str] = field(repr=False)
    second: list[str] = field(repr=False)
    scores: Array = field(repr=False)
    subsets: list[str] = field(repr=False)  # the part of the benchmark that each pair is from
    skipped: int = 0  # rows with no score

    def __len__(self) -> int:
        return len(self.first)

    @property
    def sentences(self) -> list[str]:
        """Every first sentence, then every second."""
        return self.first + self.second

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        """Several sets of pairs, end to end."""
        return cls(
            [sentence for part in parts for sentence in part.first],
            [sentence for part in parts for sentence in part.second],
            np.concatenate([part.scores for part in parts]),
            [subset for part in parts for subset in part.subsets],
        )

    def skeletons(self) -> list[frozenset[str]]:
        """Each pair in a form that is the same in any order, case or tokenisation."""
        return [frozenset(map(skeleton, p)) for p in zip(self.first, self.second, strict=True)]

    def take(self, indices: Array) -> "Pairs":
        """The pairs at these positions."""
        first, second, subsets = (
            [column[i] for i in indices] for column in (self.first, self.second, self.subsets)
        )
        return Pairs(first, second, self.scores[indices], subsets, self.skipped)


@dataclass(frozen=True, eq=False)
class Data(Keyed):
    """Pairs as a model is given them. A step is keyed on this text, not on how it was read."""

    label: str
    pairs: Pairs
    positions: Array  # of these pairs in the whole data set
    tokenised: bool  # by us, after reading
    has_subsets: bool  # as a year of SemEval has, which papers score one by one
    revision: str = field(compare=False)  # a hash of the source, for the record
    origin: str = field(compare=False)  # a registered name, or a path

    def take(self, indices: Array) -> "Data":
        """The pairs at these positions."""
        return replace(self, pairs=self.pairs.take(indices), positions=self.positions[indices])

    def distinct(self) -> list[str]:
        """Each sentence once, in the file's order."""
        both = zip(self.pairs.first, self.pairs.second, strict=True)
        return list(dict.fromkeys(sentence for pair in both for sentence in pair))


@dataclass(frozen=True, eq=False)
class Tuning(Data):
    """Pairs that are in no test set, and so are safe to choose on."""

    separate: Array  # positions of the distinct sentences that no test set has in any pair
