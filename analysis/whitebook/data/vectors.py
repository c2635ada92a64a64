"""Reading word-vector tables: word2vec's, GloVe's, fastText's and spaCy's."""

import codecs
import io
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO, cast

import numpy as np

from whitebook.common import Array, progress
from whitebook.data import fasttext, word2vec
from whitebook.data.downloads import is_packed, open_bytes
from whitebook.data.reading import named_errors
from whitebook.data.spelling import spell
from whitebook.data.table import Table
from whitebook.maths.whitening import MAX_DIMENSIONS

MAX_TABLE_BYTES = 32 << 30
START_BYTES = 100
IMPOSTORS = {
    b"<!doctype": "an HTML page, probably from a failed download",
    b"<html": "an HTML page, probably from a failed download",
    b"<?xml": "an XML page, probably from a failed download",
    b"version https://git-lfs": "a Git LFS pointer; fetch the real file with `git lfs pull`",
    b"\x93numpy": "a .npy array, which has no words; it suits report, fit and apply",
    b"pk\x03\x04": "a zip archive, as .npz and .pt files are; save one array with numpy.save",
    b"\x80": "a pickle, which is never loaded; save it in word2vec format",
    b"\x1f\x8b": "gzip data; give it a name that ends in .gz",
    b"par1\x15": "a Parquet file; report, fit and apply take one whose name ends in .parquet",
    b"\xff\xfe": "UTF-16 text; save it as UTF-8, or give --encoding utf-16",
}


def read_table(path: Path, member: str = "", encoding: str = "utf-8-sig") -> Table:
    """Read a word-vector file, compressed or not. Of a repeated word, the first row is kept."""
    rows: dict[str, int] = {}
    values, width, duplicates = bytearray(), 0, 0
    for block, repeated in stream_table(path, rows, member, encoding):
        values += block.tobytes()
        width = block.shape[1]
        duplicates += repeated
    return Table(np.frombuffer(values, np.float32).reshape(-1, width), rows, duplicates)


def stream_table(
    path: Path, rows: dict[str, int], member: str = "", encoding: str = "utf-8-sig"
) -> Iterator[tuple[Array, int]]:
    """Yield blocks of new words' vectors, and how many were repeats.

    After the last block, the words go in ``rows``. ``encoding`` is for a file that is not UTF-8.
    """
    words: dict[bytes, None] = {}  # a set that keeps its order
    seen = 0
    with named_errors(path, encoding), open_bytes(path, member) as stream:
        contents = _open(path, stream, encoding)
        _check_size(contents.promised or 1, contents.width)
        for block in progress(contents.blocks, f"reading {path.name}"):
            finite = np.isfinite(block.vectors).all(axis=1)
            if not finite.all():
                raise ValueError(f"vector {seen + finite.argmin() + 1} holds NaN or infinity")
            new = []
            for index, word in enumerate(block.words):
                if word not in words:
                    words[word] = None
                    new.append(index)
            seen += len(block.words)
            _check_size(seen, contents.width)
            yield block.vectors[new], len(block.words) - len(new)
        _check_count(seen, contents.promised)
        for row, spelt in enumerate(spell(list(words), encoding)):
            rows.setdefault(spelt, row)


def _open(path: Path, unpacked: IO[bytes], encoding: str) -> word2vec.Contents:
    # To look at the start and seek back would unpack an archive twice.
    stream = io.BufferedReader(cast(io.RawIOBase, unpacked), 1 << 20)
    start = stream.peek(START_BYTES)[:START_BYTES]
    if start.startswith(fasttext.MAGIC):
        header = fasttext.Header.of(start)
        _check_size(header.rows, header.width)
        return fasttext.parse(path, stream, header, is_packed(path))
    named_utf16 = codecs.lookup(encoding).name.startswith("utf-16")
    utf16 = named_utf16 and start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not utf16:
        refuse_impostor(start)
    return word2vec.parse(stream, utf16)


def refuse_impostor(start: bytes) -> None:
    """Say what a file is, if its first bytes show that it is a common mistake."""
    for mark, what in IMPOSTORS.items():
        if start.removeprefix(codecs.BOM_UTF8).lstrip().lower().startswith(mark):
            raise ValueError(f"this is {what}")


def _check_size(count: int, width: int) -> None:
    if width > MAX_DIMENSIONS:
        raise ValueError(f"{width} dimensions is past the limit of {MAX_DIMENSIONS}")
    if count * width * 4 > MAX_TABLE_BYTES:
        raise ValueError(f"{count} x {width} is past the limit of {MAX_TABLE_BYTES >> 30} GiB")


def _check_count(seen: int, promised: int | None) -> None:
    if promised is not None and seen != promised:
        cause = "it is cut off" if seen < promised else "its header is wrong"
        raise ValueError(f"{cause}: the header promises {promised} vectors, it has {seen}")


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
