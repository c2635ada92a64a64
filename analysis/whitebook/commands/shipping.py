"""``whitebook fit``, ``apply`` and ``export``: a transform that leaves the book."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from whitebook.common import Array, InputError, log, progress
from whitebook.data.catalogue import Model, find_model
from whitebook.data.downloads import DECOMPRESSORS
from whitebook.data.lists import read_lines
from whitebook.data.sources import SOURCES
from whitebook.data.text import tokenise
from whitebook.data.vectors import open_array, stream_table
from whitebook.data.writing import check_table_name, write_table
from whitebook.files import protect, replacing
from whitebook.maths.estimator import Whitening
from whitebook.maths.shaping import SHAPES
from whitebook.maths.whitening import METHODS, Moments, Transform
from whitebook.models.steps import open_encoder, open_table

BLOCK_ROWS = 8192
TABLES = {".txt", ".vec", ".bin"}


def check_output(out: Path, suffixes: set[str], *inputs: str | Path | None) -> None:
    """Refuse to write over an input, a folder, or a file whose name says it is of another kind."""
    if out.is_dir():
        raise InputError(f"{out} is a folder; name a file")
    protect([out], inputs)
    if out.exists() and not suffixes & set(map(str.lower, out.suffixes)):
        raise InputError(f"{out} exists, and is not a {' or '.join(sorted(suffixes))} file")


def is_array(name: str) -> bool:
    """Whether a MODEL or VECTORS argument names a ``.npy`` file."""
    return Path(name).suffix.lower() == ".npy"


@contextmanager
def blaming(name: str | Path) -> Iterator[None]:
    """Put a file's name in front of an error that lacks it."""
    try:
        yield
    except InputError as error:
        if Path(name).name in str(error):
            raise
        raise InputError(f"{name}: {error}") from error


def _vectors(name: str, words: dict[str, int]) -> Iterator[Array]:
    """Blocks of a ``.npy`` file, a word-vector file or a registered table, filling ``words``."""
    path = Path(name).expanduser()
    if is_array(name):
        yield open_array(path)
    elif name not in SOURCES and path.is_file():
        repeats = 0
        for block, repeated in stream_table(path, words):
            repeats += repeated
            if len(block):
                yield block
        if repeats:
            log.warning("repeated words, of which the first vector was kept: %d", repeats)
    elif (model := find_model(name)).kind == "static":
        table = open_table(model)
        words |= table.rows
        yield table.vectors
    else:
        raise InputError(
            f"{name} is a transformer, not a file of vectors. To fit on it, give sentences with "
            "--text FILE; to use the result, see `whitebook export`"
        )


def encode_text(model: Model, sentences: list[str]) -> Iterator[Array]:
    """Blocks of sentence vectors, leaving out sentences in which the model knows no word."""
    encoder, empty, cut = open_encoder(model), 0, 0
    for start in range(0, len(sentences), BLOCK_ROWS):
        encoded = encoder.encode(sentences[start : start + BLOCK_ROWS])
        empty, cut = empty + encoded.empty.sum(), cut + encoded.truncated.sum()
        if not encoded.empty.all():
            yield encoded.sentences[~encoded.empty]
    if empty == len(sentences):
        raise InputError(f"{model.label} knows no word of it; is the language or case right?")
    for count, what in (
        (empty, "with no known word, left out"),
        (cut, "cut to the model's length"),
    ):
        if count:
            log.warning("sentences %s: %d", what, count)


def fit(
    whitening: Whitening,
    source: str,
    text: Path | None,
    prompt: str,
    tokenised: bool,
    encoding: str,
) -> None:
    """Fit on the vectors in ``source`` or, with ``text``, on that model's sentence vectors."""
    if whitening.method not in (names := [*METHODS, *SHAPES]):
        raise InputError(
            f"cannot fit {whitening.method!r}. A saved transform is one affine map of finished "
            f"vectors, so choose from {', '.join(names)}"
        )
    if text is None:
        if prompt or tokenised:
            raise InputError("--prompt and --tokenise go with --text")
        blocks = _vectors(source, {})
    elif is_array(source):
        raise InputError(f"{source} holds ready-made vectors, so drop --text")
    else:
        sentences, model = read_lines(text, encoding), find_model(source, prompt=prompt)
        blocks = encode_text(model, list(map(tokenise, sentences)) if tokenised else sentences)
        whitening._model = {
            "name": model.label,
            "revision": model.revision,
            "prompt": prompt,
            "tokenised": tokenised,
        }
    with blaming(text or source):
        parts = (Moments.of(np.atleast_2d(block)) for block in blocks)
        moments = sum(parts, next(parts))
        whitening._solve(moments)
    d, k = whitening.matrix_.shape
    whitening.n_features_in_ = d
    if k < d and whitening.method in {"zca", "zca-cor", "cholesky", "standardise"}:
        log.warning("warning: %s keeps arbitrary dimensions, unlike pca", whitening.method)
    log.info(
        "fitted %s on %d vectors; %d dimensions in, %d out", whitening.method, moments.count, d, k
    )


def _transformed(transform: Transform, blocks: Iterable[Array]) -> Iterator[Array]:
    for block in blocks:
        X, dtype = np.atleast_2d(block), np.promote_types(block.dtype, np.float32)
        for rows in progress(transform.blocks(X), "applying"):
            yield rows.astype(dtype)


def _write_array(path: Path, shape: tuple[int, ...], blocks: Iterator[Array]) -> None:
    with path.open("wb") as file:
        first = next(blocks)
        header = {"descr": first.dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.write(first.data)
        file.writelines(block.data for block in blocks)


def apply(whitening: Whitening, source: str, out: Path) -> None:
    """Transform ``source`` a block at a time, into the format that the name ``out`` implies."""
    transform, k = Transform(whitening.mean_, whitening.matrix_), whitening.matrix_.shape[1]
    if is_array(source) and {*TABLES, *DECOMPRESSORS, ".csv", ".tsv"} & set(out.suffixes):
        raise InputError(f"cannot write {out}: {source} has no words, so end the name in .npy")
    if out.suffix.lower() in {".zip", ".npz"}:
        raise InputError(f"cannot write {out}; to compress, end the name in .gz, .bz2 or .xz")
    if not is_array(source) and not is_array(out.name):
        check_table_name(out)
    with replacing(out) as fresh, blaming(source):
        if is_array(source):
            X = open_array(Path(source).expanduser())
            _write_array(fresh, (*X.shape[:-1], k), _transformed(transform, [X]))
            return
        # The header needs the number of words, which is known only at the end.
        words: dict[str, int] = {}
        with tempfile.TemporaryFile(dir=fresh.parent) as spool:
            spool.writelines(rows.data for rows in _transformed(transform, _vectors(source, words)))
            spool.flush()
            vectors = np.asarray(np.memmap(spool, "<f4", "r")).reshape(-1, k)
            if is_array(out.name):
                log.warning("warning: %s has the table's rows in order, without its words", out)
                _write_array(fresh, vectors.shape, iter([vectors]))
                return
            write_table(fresh, words, vectors)
