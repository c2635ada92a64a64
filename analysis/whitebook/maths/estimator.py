"""Whitening as a scikit-learn transformer, and the file that it is saved in."""

import json
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from whitebook.common import Array, InputError
from whitebook.files import replacing
from whitebook.maths.arrays import as_array, column_names, column_order, converting, precision_of
from whitebook.maths.moments import FLOATS, Moments
from whitebook.maths.shaping import shaped
from whitebook.maths.whitening import METHODS, Transform, WhiteningWarning

FORMAT, VERSION = "whitebook-transform", 1
MAX_BYTES = 17 << 30  # two square arrays of the greatest width
KEPT_DTYPES = [np.float64, np.float32, np.float16]  # any other becomes the first


class Whitening(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Centre vectors and give them identity covariance. Rows are vectors.

    Parameters
    ----------
    method : "zca", "pca", "cholesky", "zca-cor" or "pca-cor"
        At full rank these differ by a rotation, so they give the same cosines. The gentler
        maps of ``shaping.SHAPES``, such as "power", may be named too.
    n_components : int or None
        Keep this many of the output's first columns. Only with "pca" and "pca-cor" are those
        the leading principal components.
    shrinkage : float from 0 to 1
        Mix the covariance with a sphere of the same total variance, to whiten less strongly.

    Attributes
    ----------
    mean_ : array (d,)
    matrix_ : array (d, k); ``transform(X)`` is ``(X - mean_) @ matrix_``
    n_dropped_ : the number of directions that varied only by rounding, and map to zero
    """

    def __init__(
        self, method: str = "zca", n_components: int | None = None, *, shrinkage: float = 0.0
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit on (n, d) vectors; ``y`` is ignored. A weight of 2 counts as a repeated row."""
        with self._unchanged_on_failure():
            return self._solve(self._measure(X, sample_weight, reset=True))

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add (n, d) vectors to those seen so far; the result is that of one ``fit`` on all."""
        with self._unchanged_on_failure():
            first = not hasattr(self, "_moments")
            moments = self._measure(X, sample_weight, reset=first)
            self._moments: Moments = moments if first else self._moments + moments
            if not hasattr(self, "matrix_") and not _varies(self._moments):
                return self  # wait for rows that differ
            return self._solve(self._moments)

    def transform(self, X: ArrayLike) -> Array:
        """Whiten (n, d) vectors to (n, k). The sums are in float64; float32 stays float32."""
        check_is_fitted(self, "matrix_")
        vectors = self._checked(X, reset=False)
        dtype = np.promote_types(vectors.dtype, np.float32)
        return Transform(self.mean_, self.matrix_)(vectors, dtype)

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Map (n, k) whitened vectors back; after truncation, to the best linear guess."""
        check_is_fitted(self, "matrix_")
        with converting():
            Z = check_array(_readable(X), ensure_all_finite=False)
        order = column_order(column_names(X), list(self.get_feature_names_out()))
        if order is not None:
            Z = Z[:, order]
        d, k = self.matrix_.shape
        if k == d and not self.n_dropped_ and self.matrix_.any(axis=0).all():
            back = _inverse(self.matrix_)
        else:
            back = _best_guess(self._moments, self.matrix_)
        centre = (
            self._moments.mean - self.mean_
        ) @ self.matrix_  # zero unless the map is uncentred
        return Transform(centre, back)(Z) + self._moments.mean

    def save(self, path: str | PathLike[str]) -> None:
        """Write a versioned ``.npz`` file, with no pickle in it."""
        check_is_fitted(self, "matrix_")
        header = {
            "format": FORMAT,
            "version": VERSION,
            "parameters": self.get_params(),
            "count": self._moments.count,
            "weight": self._moments.weight,
            "repeats": self._moments.repeats,
            "dropped": self.n_dropped_,
            "features": list(getattr(self, "feature_names_in_", [])),
            "model": getattr(self, "_model", None),  # set by `whitebook fit MODEL --text`
        }
        with replacing(Path(path)) as fresh, fresh.open("wb") as file:
            np.savez(
                file,
                header=json.dumps(header, default=lambda number: number.item()),
                mean=self.mean_,
                matrix=self.matrix_,
                scatter=self._moments.scatter,
                centre=self._moments.mean,
                precision=self._moments.precision,
            )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what ``save`` wrote. It transforms as before, and ``partial_fit`` can go on."""
        try:
            header, arrays = _read(path)
            mean, matrix = arrays["mean"], arrays["matrix"]
            self = cls(**header["parameters"])
            self._moments = Moments(
                count=header["count"],
                weight=header["weight"],
                mean=arrays["centre"],
                scatter=arrays["scatter"],
                repeats=header.get("repeats", 0),
                precision=arrays["precision"],
            )
            self.mean_, self.matrix_, self.n_dropped_ = mean, matrix, header["dropped"]
            self.n_features_in_ = len(mean)
            self._model = header.get("model")
            if header["features"]:
                self.feature_names_in_ = np.array(header["features"], dtype=object)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a saved whitening, or is damaged: {error}") from error
        return self

    @contextmanager
    def _unchanged_on_failure(self) -> Iterator[None]:
        """Undo what a fit has set if it raises; scikit-learn sets the width and names early."""
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _checked(self, X: ArrayLike, reset: bool) -> Array:
        # NaN is found later, a chunk at a time, by a check that names the row.
        X = _readable(X)
        with converting():
            return validate_data(self, X, reset=reset, dtype=KEPT_DTYPES, ensure_all_finite=False)

    def _measure(self, X: ArrayLike, weights: ArrayLike | None, reset: bool) -> Moments:
        X = _readable(X)
        moments = Moments.of(self._checked(X, reset), weights)
        return replace(moments, precision=precision_of(X))  # the check may have widened the floats

    def _solve(self, moments: Moments) -> Self:
        fitted = shaped(moments, self.method, self.n_components, self.shrinkage)
        d, k = fitted.matrix.shape
        few_vectors = moments.count - moments.repeats <= d + 1
        already_warned = few_vectors and self.method in (*METHODS, "whiten")  # by whitener
        if k > d - fitted.dropped and not already_warned:
            advice = ", which does no harm"
            if few_vectors:
                advice = ". Fit on more vectors, or use shrinkage"
            warnings.warn(
                f"{fitted.dropped} of {d} directions have no variance beyond rounding and were "
                f"dropped{advice}",
                WhiteningWarning,
                stacklevel=3,
            )
        self._moments = moments
        self.mean_, self.matrix_, self.n_dropped_ = fitted.mean, fitted.matrix, fitted.dropped
        return self

    @property
    def _n_features_out(self) -> int:
        return int(self.matrix_.shape[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _readable(X: ArrayLike) -> ArrayLike:
    """Make a tensor an array of its own precision. Tables and sparse matrices are for sklearn."""
    return X if hasattr(X, "columns") or issparse(X) else as_array(X)


def _varies(moments: Moments) -> bool:
    return moments.count > 1 and bool(moments.scales.any())


def _inverse(matrix: Array) -> Array:
    """Rows are as uneven as the columns' units, and would mislead the pivoting; so level them."""
    sizes = np.abs(matrix).max(axis=1)
    return np.linalg.inv(matrix / sizes[:, None]) / sizes


def _best_guess(moments: Moments, matrix: Array) -> Array:
    """The (k, d) regression of the fitted vectors on their images under a (d, k) ``matrix``."""
    # These few rows have the same sums of squares as the vectors' covariance, without its noise.
    inputs = moments.principal.white.T @ moments.covariance
    outputs = inputs @ matrix
    # Measure each output against the columns that it mixes, so that no unit decides what is small.
    deviations = np.sqrt(np.diag(moments.covariance).clip(0))
    sizes = np.linalg.norm(deviations[:, None] * matrix, axis=0)
    scales = np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    return scales[:, None] * (np.linalg.pinv(outputs * scales, rcond=1e-7) @ inputs)


def _read(path: str | PathLike[str]) -> tuple[dict[str, Any], dict[str, Array]]:
    """A saved transform's header and arrays, checked, with the optional arrays filled in."""
    with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as stored:
        assert stored.zip
        if sum(item.file_size for item in stored.zip.infolist()) > MAX_BYTES:
            raise InputError(f"{path} unpacks past the limit of {MAX_BYTES >> 30} GiB")
        header = json.loads(str(stored["header"]))
        if (header["format"], header["version"]) != (FORMAT, VERSION):
            raise InputError(
                f"{path} has format {header['format']} {header['version']}, and this "
                f"release reads {FORMAT} {VERSION}; upgrade whitebook"
            )
        arrays = {name: stored[name] for name in ("mean", "matrix", "scatter")}
        arrays["centre"] = stored.get("centre", arrays["mean"])
        arrays["precision"] = stored.get("precision", np.array(64))

    d, _ = arrays["matrix"].shape
    shapes = [arrays[name].shape for name in ("mean", "centre", "scatter")]
    if shapes != [(d,), (d,), (d, d)] or arrays["precision"].shape not in ((), (d,)):
        raise ValueError("the shapes of its arrays disagree")
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("it holds NaN or infinity")
    if not np.isin(arrays["precision"], list(FLOATS)).all():
        raise ValueError("its precision is not 16, 32 or 64 bits")
    return header, arrays
