"""fastText's own ``.bin`` models, which gensim reads, as tables of their vocabulary's vectors."""

import shutil
import struct
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from whitebook.data.word2vec import BLOCK_ROWS, Block, Contents

MAGIC = b"\xba\x16\x4f\x2f"
# Of the settings and the dictionary's sizes: dim, bucket, nwords and nlabels.
HEADER = struct.Struct("<8xi28xi24xii")


@dataclass(frozen=True)
class Header:
    """What a model says of its size."""

    width: int
    buckets: int  # rows for character n-grams
    words: int
    labels: int

    @property
    def rows(self) -> int:
        return self.words + self.buckets

    @classmethod
    def of(cls, start: bytes) -> "Header":
        if len(start) < HEADER.size:
            raise EOFError("it ends inside its header")
        return cls(*HEADER.unpack_from(start))


def parse(path: Path, stream: IO[bytes], header: Header, packed: bool) -> Contents:
    """Open the model at ``path``, whose bytes, unpacked if it is ``packed``, are ``stream``."""
    if header.labels:
        raise ValueError("this is a supervised fastText model, which gensim cannot read")
    if not packed:
        table = _load(path, header)
    else:
        with tempfile.TemporaryDirectory() as folder:  # gensim needs a real file
            plain = Path(folder) / "model.bin"
            with plain.open("wb") as file:
                shutil.copyfileobj(stream, file)
            table = _load(plain, header)
    return Contents(header.words, header.width, _blocks(table))


def _load(path: Path, header: Header) -> Any:
    # gensim never returns from a file that ends inside its vocabulary.
    if path.stat().st_size < 4 * header.rows * header.width:
        raise EOFError(f"its header promises {header.rows} vectors of {header.width} numbers")

    from gensim.models.fasttext import load_facebook_vectors

    try:
        return load_facebook_vectors(str(path.absolute()))
    except (AssertionError, NotImplementedError, struct.error) as error:
        raise ValueError(f"this fastText model is cut off or damaged ({error})") from error


def _blocks(table: Any) -> Iterator[Block]:
    for start in range(0, len(table), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        yield Block([word.encode() for word in table.index_to_key[rows]], table.vectors[rows])
