"""Reading word-vector tables: word2vec text and binary, GloVe, fastText ``.vec``, and spaCy's."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from whitebook.common import Array, InputError, progress
from whitebook.data.downloads import ARCHIVE_ERRORS, open_bytes
from whitebook.data.table import Table
from whitebook.maths.whitening import MAX_DIMENSIONS, as_matrix

MAX_LINE_BYTES = 1 << 20
MAX_TABLE_BYTES = 32 << 30
BLOCK_ROWS = 4096
READ_BYTES = 4 << 20
IMPOSTORS = {
    b"<!doctype": "an HTML page, probably from a failed download",
    b"<html": "an HTML page, probably from a failed download",
    b"<?xml": "an XML page, probably from a failed download",
    b"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
    b"\x93numpy": "a .npy array, which has no words; it suits report, fit and apply",
    b"pk\x03\x04": "a zip archive, as .npz and .pt files are; save one array with numpy.save",
    b"\x80": "a pickle, which is never loaded; save it in word2vec format",
    b"\x1f\x8b": "gzip data; give it a name that ends in .gz",
    b"\xba\x16o/": "a fastText .bin model; use its .vec file",
    b"\xff\xfe": "UTF-16 text; save it as UTF-8",
}
BARE_NUMBERS = re.compile(rb"(?:\s*+[-+]?\d++(?:\.\d*+)?(?:[eE][-+]?\d++)?\s*+[,;]?)++\s*+")
Block = tuple[list[bytes], Array]


def read_table(path: Path, member: str = "") -> Table:
    """Read a word-vector file, compressed or not. Of a repeated word, the first row is kept."""
    rows: dict[str, int] = {}
    values, duplicates = bytearray(), 0
    for block, repeated in stream_table(path, rows, member):
        values += block.tobytes()
        duplicates += repeated
    return Table(np.frombuffer(values, np.float32).reshape(len(rows), -1), rows, duplicates)


def stream_table(path: Path, rows: dict[str, int], member: str = "") -> Iterator[tuple[Array, int]]:
    """Yield blocks of new words' vectors, and how many were repeats. The words go in ``rows``."""
    seen = 0
    try:
        with open_bytes(path, member) as stream:
            promised, width, blocks = _open(stream)
            for words, block in progress(blocks, f"reading {path.name}"):
                if not (finite := np.isfinite(block).all(axis=1)).all():
                    raise ValueError(f"vector {seen + finite.argmin() + 1} holds NaN or infinity")
                new = []
                for index, raw in enumerate(words):
                    # The word2vec tool cuts long words in the middle of a character.
                    if (word := raw.decode("utf-8", "backslashreplace")) not in rows:
                        rows[word] = len(rows)
                        new.append(index)
                seen += len(words)
                _check_size(seen, width)
                yield block[new], len(words) - len(new)
        if promised is not None and seen != promised:
            cause = "it is cut off" if seen < promised else "its header is wrong"
            raise ValueError(f"{cause}: the header promises {promised} vectors, it has {seen}")
    except EOFError as error:
        raise InputError(f"{path}: it is cut off ({error})") from error
    except (ValueError, OSError, *ARCHIVE_ERRORS) as error:
        raise InputError(f"{path}: {error}") from error


def open_array(path: Path) -> Array:
    """Map a ``.npy`` file of one vector, or of one in each row."""
    with path.open("rb") as file:
        start = file.read(100)
    try:
        if not start.startswith(b"\x93NUMPY"):
            _refuse_impostor(start)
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


def _refuse_impostor(start: bytes) -> None:
    for mark, what in IMPOSTORS.items():
        if start.lstrip().lower().startswith(mark):
            raise ValueError(f"this is {what}")


def _check_size(count: int, width: int) -> None:
    if width > MAX_DIMENSIONS:
        raise ValueError(f"{width} dimensions is past the limit of {MAX_DIMENSIONS}")
    if count * width * 4 > MAX_TABLE_BYTES:
        raise ValueError(f"{count} x {width} is past the limit of {MAX_TABLE_BYTES >> 30} GiB")


def _numbers_at_end(line: bytes) -> int:
    count = 0
    for field in line.split()[:0:-1]:
        try:
            float(field)
        except ValueError:
            break
        count += 1
    return count


def _line(stream: IO[bytes]) -> bytes:
    if len(line := stream.readline(MAX_LINE_BYTES + 1)) > MAX_LINE_BYTES:
        raise ValueError(f"a line is longer than the limit of {MAX_LINE_BYTES} bytes")
    return line


def _open(stream: IO[bytes]) -> tuple[int | None, int, Iterator[Block]]:
    """The number of vectors that the header promises, if there is one; the width; the rows."""
    first = _line(stream).removeprefix(b"\xef\xbb\xbf")
    while first.isspace():
        first = _line(stream)
    _refuse_impostor(first)
    if b"\r" in first.rstrip():
        raise ValueError("its lines end in a bare carriage return; save it with Unix line ends")
    fields = first.split()
    if len(fields) != 2 or not all(field.isdigit() for field in fields):
        if BARE_NUMBERS.fullmatch(first) and (b"," in first or b"." in fields[0]):
            raise ValueError("it holds numbers with no words; save them as .npy, with numpy.save")
        if not (width := _numbers_at_end(first)):
            raise ValueError("it does not start with a header, or with a word and its numbers")
        _check_size(1, width)
        return None, width, _text(first, stream, width, 1)
    count, width = map(int, fields)
    _check_size(count, width)
    if not count or not width:
        raise ValueError("its header says that it is empty")
    second = stream.readline(MAX_LINE_BYTES)
    if _numbers_at_end(second) >= min(width, 3):
        return count, width, _text(second, stream, width, 2)
    return count, width, _binary(second, stream, width)


def _text(first: bytes, stream: IO[bytes], width: int, start: int) -> Iterator[Block]:
    lines = enumerate(chain([first], iter(lambda: _line(stream), b"")), start)
    while batch := list(islice(lines, BLOCK_ROWS)):
        words, numbers, places = [], [], []
        for place, line in batch:
            if not (line := line.rstrip().replace(b"\t", b" ")):
                continue
            word, _, rest = line.partition(b" ")
            if rest.count(b" ") != width - 1:
                if (found := _numbers_at_end(line)) != width:
                    raise ValueError(
                        f"line {place} has {found} numbers, not {width}: it is cut off or damaged"
                    )
                word, *fields = line.rsplit(None, width)  # the word holds spaces
                rest = b" ".join(fields)
            words.append(word)
            numbers.append(rest.decode("latin-1"))
            places.append(place)
        if not words:
            continue
        try:
            yield words, np.loadtxt(numbers, np.float32, comments=None, delimiter=" ", ndmin=2)
        except ValueError as error:
            rows = zip(places, numbers, strict=True)
            bad = (n for n, row in rows if _numbers_at_end(b"w " + row.encode()) != width)
            raise ValueError(f"line {next(bad, places[0])} has text among its numbers") from error


def _binary(buffer: bytes, stream: IO[bytes], width: int) -> Iterator[Block]:
    size = 4 * width
    while True:
        more = stream.read(READ_BYTES)
        buffer += more
        words, rows, at = [], [], 0
        while 0 <= (space := buffer.find(b" ", at)) < len(buffer) - size:
            words.append(buffer[at:space].lstrip(b"\n"))
            at = space + 1 + size
            rows.append(buffer[space + 1 : at])
        if any(b"\n" in word for word in words):
            raise ValueError(f"its rows are neither text nor binary vectors of {width} numbers")
        yield words, np.frombuffer(b"".join(rows), "<f4").reshape(-1, width)
        buffer = buffer[at:]
        if len(buffer) > MAX_LINE_BYTES:
            raise ValueError(f"a word is longer than the limit of {MAX_LINE_BYTES} bytes")
        if not more:
            if buffer.strip():
                raise ValueError("it is cut off in the middle of a vector")
            return


def read_spacy(path: Path, members: tuple[str, ...]) -> Table:
    """Read the vectors of a spaCy package, with rows in the order of their first key."""
    import srsly
    from spacy.strings import StringStore

    with open_bytes(path, members[0]) as stream:
        vectors = np.load(stream)
    with open_bytes(path, members[1]) as stream:
        key_to_row = srsly.msgpack_loads(stream.read())
    with open_bytes(path, members[2]) as stream:
        strings = StringStore(json.load(stream))
    rows = {strings[key]: row for key, row in key_to_row.items()}
    order = dict.fromkeys(chain(rows.values(), range(len(vectors))))
    return Table(vectors, rows).ordered(np.array(list(order)))
