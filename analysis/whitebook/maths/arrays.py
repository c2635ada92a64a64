"""Taking in vectors as users hold them: arrays, mapped files, data frames and tensors."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from whitebook.common import Array, InputError

MAX_DIMENSIONS = 32_768
CHUNK_VALUES, FEWEST_CHUNK_ROWS = 1 << 19, 2048


class NotAnArrayError(InputError, TypeError):
    """NumPy cannot read this. It is a ``TypeError`` too, which is what scikit-learn expects."""


@contextmanager
def converting() -> Iterator[None]:
    """Turn another library's refusal to give an array into a ``ValueError``."""
    try:
        yield
    except (TypeError, RuntimeError) as error:
        raise NotAnArrayError(
            "expected a dense array of numbers; for a tensor, pass "
            f"tensor.detach().cpu().to_dense().float(). The cause: {error}"
        ) from error


def as_array(values: ArrayLike) -> Array:
    """``np.asarray``, raising only ``ValueError``."""
    with converting():
        return np.asarray(values)


def as_matrix(vectors: ArrayLike) -> Array:
    """Check that ``vectors`` is a real (n, d) array, without copying it."""
    X = as_array(vectors)
    if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "fiub":
        raise InputError(f"expected numbers with one vector a row, got {X.dtype} {X.shape}")
    if X.shape[1] > MAX_DIMENSIONS:
        raise InputError(f"{X.shape[1]} dimensions is past the limit of {MAX_DIMENSIONS}")
    return X


def as_weights(weights: ArrayLike | None, n: int) -> Array | None:
    """Check that there is a weight for each of n rows, if there are any."""
    if weights is None:
        return None
    with converting():
        w = np.asarray(weights, dtype=np.float64)
    if w.shape != (n,) or not np.isfinite(w).all() or w.min() < 0:
        raise InputError(f"sample_weight must be {n} finite, non-negative numbers")
    return w


def precision_of(vectors: Any) -> Array:
    """The bits of each column of (n, d) vectors: 16, 32 or 64. Whole numbers count as 64."""
    if hasattr(vectors, "iloc"):  # a pandas frame has a type for each column
        dtypes = list(vectors.dtypes)
    else:
        X = as_array(vectors)
        dtypes = [X.dtype] * X.shape[1]
    # A sparse pandas column keeps its type in ``subtype``.
    dtypes = [getattr(dtype, "subtype", dtype) for dtype in dtypes]
    return np.array([min(8 * dtype.itemsize, 64) if dtype.kind == "f" else 64 for dtype in dtypes])


def column_names(vectors: Any) -> list[Any] | None:
    """The names of a table's columns, or of the entries of a series, which is one vector."""
    if hasattr(vectors, "column_names"):  # Arrow, whose ``columns`` are the data
        return list(vectors.column_names)
    if hasattr(vectors, "columns"):
        return list(vectors.columns)
    if hasattr(vectors, "iloc"):
        return list(vectors.index)
    return None


def column_order(names: list[Any] | None, wanted: list[Any] | None) -> list[int] | None:
    """Where each of ``wanted`` is in ``names``, if those are the same names, each once."""
    if names is None or wanted is None:
        return None
    places = {name: place for place, name in enumerate(names)}
    if places.keys() != set(wanted) or not len(names) == len(wanted) == len(places):
        return None
    return [places[name] for name in wanted]


def chunks(X: Array, origin: Array | None = None, first: int = 0) -> Iterator[tuple[slice, Array]]:
    """Yield finite float64 copies of a few rows, less ``origin``, so ``X`` may be a mapped file.

    Each copy is overwritten by the next. Errors count rows from ``first``.
    """
    n, d = X.shape
    size = max(CHUNK_VALUES // d, FEWEST_CHUNK_ROWS)
    buffer = np.empty((min(size, n), d))
    for start in range(0, n, size):
        rows = slice(start, start + size)
        chunk = buffer[: len(X[rows])]
        chunk[:] = X[rows]
        if origin is not None:
            chunk -= origin
        with np.errstate(invalid="ignore"):
            finite = np.isfinite(chunk @ np.ones(d))  # faster than testing every value
        if not finite.all():
            row = first + start + int(finite.argmin())
            raise InputError(f"row {row} (counting from 0) holds NaN or infinity")
        yield rows, chunk
