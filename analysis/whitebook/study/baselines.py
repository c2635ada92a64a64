"""Word vectors with no meaning, which show how much of a score is shared words."""

import numpy as np

from whitebook.data import text
from whitebook.data.table import Table

SEEDS, DIMENSIONS = 3, 300


def random_tables(sentences: list[str], seed: int) -> list[Table]:
    """Tables that give each of the sentences' words a random vector."""
    words = sorted({word for sentence in sentences for word in text.words(sentence)})
    rows = {word: row for row, word in enumerate(words)}
    generators = (np.random.default_rng(seed + n) for n in range(SEEDS))
    return [Table(rng.standard_normal((len(words), DIMENSIONS)), rows) for rng in generators]
