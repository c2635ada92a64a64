"""A word-vector file, parsed once and kept in the cache as arrays that open at once."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from whitebook.cache.steps import step
from whitebook.common import Arrays, InputError
from whitebook.data.sources import SOURCES, Source
from whitebook.data.table import Table
from whitebook.data.vectors import read_spacy, read_table


@dataclass(frozen=True)
class TableFile:
    """Where a table is, and how to read it."""

    label: str  # a registered name, or the file's
    revision: str  # a hash of the file
    encoding: str
    path: Path = field(compare=False)

    def content(self) -> str:
        """A hash of what was read."""
        return str(read_vectors(self).result()["content"])

    def open(self) -> Table:
        stored = read_vectors(self).result()
        words = stored["words"].tobytes().decode().split("\0")
        if len(words) != len(stored["rows"]):
            raise InputError(f"{self.path}: it is damaged; a word holds a NUL byte")
        rows = dict(zip(words, stored["rows"].tolist(), strict=True))
        return Table(stored["vectors"], rows, int(stored["duplicates"]))


@step
def read_vectors(file: TableFile) -> Arrays:
    """The table, in rank order."""
    if source := SOURCES.get(file.label):
        table = _read_registered(file, source)
    else:
        table = read_table(file.path, "", file.encoding)
    arrays = _as_arrays(table)
    return arrays | {"duplicates": np.array(table.duplicates), "content": np.array(content(table))}


def content(table: Table) -> str:
    """A hash of a table's words and vectors."""
    found = hashlib.sha256()
    for array in _as_arrays(table).values():
        found.update(np.ascontiguousarray(array).data)
    return found.hexdigest()


def _as_arrays(table: Table) -> Arrays:
    return {
        "vectors": table.vectors,
        "words": np.frombuffer("\0".join(table.rows).encode(), np.uint8),
        "rows": np.array(list(table.rows.values())),
    }


def _read_registered(file: TableFile, source: Source) -> Table:
    if source.ranks == "key order":
        table = read_spacy(file.path, source.members)
    else:
        table = read_table(file.path, source.members[0] if source.members else "")
    words, dimensions = table.vectors.shape
    # Published copies differ by a repeated word or an added <unk>.
    if abs(words - source.shape[0]) > 2 or dimensions != source.shape[1]:
        raise InputError(
            f"{file.path} is not {file.label}: its words and dimensions are "
            f"{table.vectors.shape}, and should be {source.shape}"
        )
    return _by_english_frequency(table) if source.ranks == "wordfreq" else table


def _by_english_frequency(table: Table) -> Table:
    from wordfreq import word_frequency

    def frequency(word: str) -> float:
        # wordfreq ignores case, so a capitalised twin goes after every lowercase form.
        is_twin = word != word.lower() and word.lower() in table.rows
        return 0.0 if is_twin else word_frequency(word, "en")

    return table.ordered(np.argsort([-frequency(word) for word in table.rows], kind="stable"))
