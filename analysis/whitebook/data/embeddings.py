"""Ready-made vectors with no words: a ``.npy`` array, or a column of a CSV or Parquet file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from whitebook.common import Array, InputError, log
from whitebook.data.cells import is_missing, plain
from whitebook.data.columns import HEADER_ROWS, label
from whitebook.data.downloads import open_bytes
from whitebook.data.reading import format_suffix, named_errors
from whitebook.data.sheets import Row, split_rows
from whitebook.data.vectors import START_BYTES, refuse_impostor
from whitebook.maths.whitening import as_matrix

PARQUET_SUFFIXES = {".parquet", ".pq"}
BLOCK_ROWS = 4096
SAMPLE_BYTES = 1 << 20
# Two numbers or more in brackets, as Python, numpy, JSON and PostgreSQL write a vector.
VECTOR = re.compile(r"[\[{(]\s*+[-+]?[\d.][^\s,]*+[\s,]++[-+\d.eEnaNifI\s,]++[\]})]")


def holds_embeddings(path: Path, encoding: str = "utf-8-sig") -> bool:
    """Whether a name is that of ready-made vectors, and not of a model or a word-vector file."""
    if path.suffix.lower() in {".npy", *PARQUET_SUFFIXES}:
        return True
    # A word-vector file may be named .tsv too.
    if format_suffix(path) in {".csv", ".tsv"} and path.is_file():
        with named_errors(path, encoding):
            return _separator(path, encoding) is not None
    return False


def stream_embeddings(
    path: Path, column: str | None = None, encoding: str = "utf-8-sig"
) -> Iterator[Array]:
    """Yield (n, d) blocks of finite numbers, with every row of the file in its order.

    ``column`` is a name or a position from 1, and is needed only if several hold vectors. A
    ``.npy`` file is one mapped block, (d,) if it was saved so, and is checked as it is used.
    """
    if path.suffix.lower() == ".npy":
        if column:
            raise InputError(f"{path} has no columns to choose from, so drop --vector-column")
        yield open_array(path)
        return
    with named_errors(path, encoding):
        if path.suffix.lower() in PARQUET_SUFFIXES:
            yield from _parquet_blocks(path, column)
        else:
            yield from _csv_blocks(path, column, encoding)


def read_embeddings(path: Path, column: str | None = None, encoding: str = "utf-8-sig") -> Array:
    """All the vectors of a file, as (n, d). A ``.npy`` file is mapped, not copied."""
    blocks = list(stream_embeddings(path, column, encoding))
    return np.atleast_2d(blocks[0]) if len(blocks) == 1 else np.concatenate(blocks)


def open_array(path: Path) -> Array:
    """Map a ``.npy`` file of one vector, or of one in each row."""
    with path.open("rb") as file:
        start = file.read(START_BYTES)
    try:
        if not start.startswith(b"\x93NUMPY"):
            refuse_impostor(start)
            raise ValueError("it is not a .npy array; write one with numpy.save")
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        as_matrix(np.atleast_2d(array) if array.ndim else array)
    except (ValueError, EOFError) as error:
        cause = {
            "greater than file size": "it is cut off",
            "Python objects": "it holds pickled objects, which are never loaded; save numbers",
        }
        said = next((ours for theirs, ours in cause.items() if theirs in str(error)), error)
        raise InputError(f"{path}: {said}") from error
    return array


def _choose(path: Path, names: list[str], candidates: list[int], column: str | None) -> int:
    """The place of the column to read, among the ``candidates`` that hold vectors."""
    shown = " and ".join(label(place, names[place]) for place in candidates)
    if not candidates:
        raise ValueError(f"none of its columns ({', '.join(names[:10])}) holds lists of numbers")
    if column and column.isdecimal():
        candidates = [place for place in candidates if place + 1 == int(column)]
    elif column:
        candidates = [place for place in candidates if plain(names[place]) == plain(column)]
    if len(candidates) != 1:
        raise ValueError(
            f"it has vectors in {shown}; give one to --vector-column, by name or by position from 1"
        )
    (place,) = candidates
    log.info("%s: read vectors from %s", path.name, label(place, names[place]))
    return place


def _separator(path: Path, encoding: str) -> str | None:
    """The separator with which one of the first rows has a vector in a cell, if any does."""
    with open_bytes(path) as stream:
        # Bytes that do not decode are reported when the rows are read.
        sample = stream.read(SAMPLE_BYTES).decode(encoding, "replace").removeprefix("\ufeff")
    for separator in ",;\t":
        lines = io.StringIO(sample, newline="")
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        try:
            if any(map(_vector_places, islice(rows, HEADER_ROWS))):
                return separator
        except csv.Error:  # a cell is past the limit, as a wrong separator may make it
            continue
    return None


def _vector_places(cells: list[str]) -> list[int]:
    return [place for place, cell in enumerate(cells) if VECTOR.fullmatch(cell.strip())]


def _csv_blocks(path: Path, column: str | None, encoding: str) -> Iterator[Array]:
    separator = _separator(path, encoding)
    if separator is None:
        raise ValueError('none of its columns holds vectors, each written as "[0.1, 0.2]"')
    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding, newline="") as text:
        parsed = split_rows(text, separator)
        first = next(row for row in parsed if row.filled)
        width = len(first.cells)
        # In a file of one column, "" is a missing vector; to skip it would shift the later rows.
        rows = (row for row in parsed if row.filled or len(row.cells) == width == 1)
        top = [first, *islice(rows, HEADER_ROWS)]
        candidates = sorted({place for row in top for place in _vector_places(row.cells[:width])})
        has_header = not any(_is_value(top[0].cell(place)) for place in candidates)
        names = top.pop(0).cells if has_header else [""] * width
        place = _choose(path, names, candidates, column)
        yield from _stacked(_cell_of(row, place, width) for row in chain(top, rows))


def _is_value(cell: str) -> bool:
    """Whether a cell is a vector, sound or not, or stands for a missing one."""
    return is_missing(cell) or cell.startswith(("[", "{", "("))


def _cell_of(row: Row, place: int, width: int) -> tuple[str, Array]:
    where = f"line {row.line}"
    if any(cell.strip() for cell in row.cells[width:]):
        raise ValueError(f"{where} has {len(row.cells)} columns, not {width}; quote its text")
    return where, _parse_vector(where, row.cell(place))


def _parse_vector(where: str, cell: str) -> Array:
    if is_missing(cell):
        raise ValueError(f"{where} has no vector")
    if "..." in cell:
        raise ValueError(f"{where}: numpy shortened this vector with '...'; save it with .tolist()")
    problem = f"{where}: {cell[:40]!r} is not a list of numbers in brackets"
    if cell[0] + cell[-1] not in {"[]", "{}", "()"}:
        raise ValueError(problem)
    try:
        return np.array(cell[1:-1].split("," if "," in cell else None), np.float64)
    except ValueError as error:
        raise ValueError(problem) from error


def _stacked(vectors: Iterable[tuple[str, Array]]) -> Iterator[Array]:
    """Gather vectors into blocks. Each comes with where it stands, for an error to name."""
    block: list[Array] = []
    width = None
    for where, vector in vectors:
        width = len(vector) if width is None else width
        if len(vector) != width:
            raise ValueError(f"{where} has {len(vector)} numbers, not {width}")
        if not np.isfinite(vector).all():
            raise ValueError(f"{where} holds NaN or infinity")
        block.append(as_matrix(vector[None]))
        if len(block) == BLOCK_ROWS:
            yield np.concatenate(block)
            block = []
    if width is None:
        raise ValueError("it has no rows")
    if block:
        yield np.concatenate(block)


def _parquet_blocks(path: Path, column: str | None) -> Iterator[Array]:
    import pyarrow.parquet

    # The buffer keeps a file that is one large row group from being read whole.
    with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        names = file.schema_arrow.names
        candidates = [place for place, name in enumerate(names) if _holds_vectors(file, name)]
        name = names[_choose(path, names, candidates, column)]
        batches = file.iter_batches(batch_size=256, columns=[name])
        cells = chain.from_iterable(batch.column(0) for batch in batches)
        yield from _stacked(_parquet_vector(index, cell) for index, cell in enumerate(cells))


def _holds_vectors(file: Any, name: str) -> bool:
    """Whether a Parquet column is of lists of numbers, or of their text, as a CSV file's was."""
    from pyarrow import types

    kind = file.schema_arrow.field(name).type
    if types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        return bool(types.is_floating(kind.value_type) or types.is_integer(kind.value_type))
    if types.is_string(kind) or types.is_large_string(kind):
        top = islice(file.iter_batches(batch_size=HEADER_ROWS, columns=[name]), 1)
        return bool(_vector_places([c or "" for batch in top for c in batch.column(0).to_pylist()]))
    return False


def _parquet_vector(index: int, cell: Any) -> tuple[str, Array]:
    import pyarrow

    where = f"row {index} (counting from 0)"
    if not cell.is_valid:
        raise ValueError(f"{where} has no vector")
    if isinstance(cell, pyarrow.StringScalar):
        return where, _parse_vector(where, cell.as_py().strip())
    return where, cell.values.to_numpy(zero_copy_only=False)
