"""A table of word vectors, once it has been read."""

from dataclasses import dataclass

import numpy as np

from whitebook.common import Array


@dataclass(frozen=True)
class Table:
    """Vectors in rank order, and each word's row. Several words may share a row."""

    vectors: Array
    rows: dict[str, int]
    duplicates: int = 0

    def ordered(self, order: Array) -> "Table":
        """The same table with its rows in another order."""
        moved = np.argsort(order)
        rows = {word: int(moved[row]) for word, row in self.rows.items()}
        return Table(self.vectors[order], rows, self.duplicates)
