"""Telling that training has left nothing to measure."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from whitebook.common import Array, InputError

SAME = 1e-6  # float32 vectors that differ by less than this share of their size differ by rounding


class DivergedError(InputError):
    """Training gave numbers that are not finite, or made all the vectors the same."""


def check_finite(*arrays: Array) -> None:
    """Raise ``DivergedError`` at a NaN or an infinity."""
    if not all(np.isfinite(array).all() for array in arrays):
        raise DivergedError("its numbers are no longer finite")


def check_vectors(vectors: Array) -> None:
    """Raise ``DivergedError`` unless the rows of (n, d) ``vectors`` are finite, and differ."""
    check_finite(vectors)
    spread = np.ptp(vectors.astype(np.float64), axis=0).max()
    if len(vectors) > 1 and spread <= SAME * np.abs(vectors).max():
        raise DivergedError("all its vectors are the same")


@contextmanager
def measuring() -> Iterator[None]:
    """Around work on trained vectors. It succeeds on pretrained ones, so training is to blame."""
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            yield
    except (InputError, np.linalg.LinAlgError) as error:
        raise DivergedError(str(error)) from error
