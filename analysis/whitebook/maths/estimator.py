"""Whitening as a scikit-learn transformer, and the file that it is saved in."""

import json
import warnings
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from whitebook.common import Array, InputError
from whitebook.files import replacing
from whitebook.maths.shaping import shaped
from whitebook.maths.whitening import METHODS, Moments, Transform, WhiteningWarning

FORMAT, VERSION = "whitebook-transform", 1
MAX_BYTES = 17 << 30  # two square arrays of the greatest width
FLOATS = [np.float64, np.float32, np.float16]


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
    n_dropped_ : the number of directions that had no variance, and map to zero
    """

    def __init__(
        self, method: str = "zca", n_components: int | None = None, *, shrinkage: float = 0.0
    ) -> None:
        self.method = method
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Fit on (n, d) vectors. A weight of 2 counts as a repeated row."""
        return self._solve(Moments.of(self._checked(X, reset=True), sample_weight))

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add (n, d) vectors to those seen so far; the result is that of one ``fit`` on all."""
        first = not hasattr(self, "_moments")
        moments = Moments.of(self._checked(X, reset=first), sample_weight)
        self._moments: Moments = moments if first else self._moments + moments
        return self._solve(self._moments) if self._moments.scatter.any() else self

    def transform(self, X: ArrayLike) -> Array:
        """Whiten (n, d) vectors to (n, k). The sums are in float64; float32 stays float32."""
        check_is_fitted(self, "matrix_")
        vectors = self._checked(X, reset=False)
        dtype = np.promote_types(vectors.dtype, np.float32)
        return Transform(self.mean_, self.matrix_)(vectors, dtype)

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Map (n, k) whitened vectors back; after truncation, to the best linear guess."""
        check_is_fitted(self, "matrix_")
        cross = self.matrix_.T @ self._moments.covariance
        back = np.linalg.pinv(cross @ self.matrix_, rcond=1e-12, hermitian=True) @ cross
        centre = (self._moments.mean - self.mean_) @ self.matrix_
        return Transform(centre, back)(check_array(X, ensure_all_finite=False)) + self._moments.mean

    def save(self, path: str | PathLike[str]) -> None:
        """Write a versioned ``.npz`` file, with no pickle in it."""
        check_is_fitted(self, "matrix_")
        header = {
            "format": FORMAT,
            "version": VERSION,
            "parameters": self.get_params(),
            "count": self._moments.count,
            "weight": self._moments.weight,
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
            )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what ``save`` wrote. It transforms as before, and ``partial_fit`` can go on."""
        try:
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
                mean, matrix, scatter = stored["mean"], stored["matrix"], stored["scatter"]
                centre = stored.get("centre", mean)
            if not (matrix.ndim == 2 and mean.shape == matrix.shape[:1] == scatter.shape[1:]):
                raise ValueError("the shapes of its arrays disagree")
            if not (np.isfinite(mean).all() and np.isfinite(matrix).all()):
                raise ValueError("it holds NaN or infinity")
            self = cls(**header["parameters"])
            self._moments = Moments(header["count"], header["weight"], centre, scatter)
            self.mean_, self.matrix_, self.n_dropped_ = mean, matrix, header["dropped"]
            self.n_features_in_, self._model = len(mean), header.get("model")
            if header["features"]:
                self.feature_names_in_ = np.array(header["features"], dtype=object)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is not a saved whitening, or is damaged: {error}") from error
        return self

    def _checked(self, X: ArrayLike, reset: bool) -> Array:
        # NaN is found later, a chunk at a time, by a check that names the row.
        return np.asarray(
            validate_data(self, X, reset=reset, dtype=FLOATS, ensure_all_finite=False)
        )

    def _solve(self, moments: Moments) -> Self:
        fitted = shaped(moments, self.method, self.n_components, self.shrinkage)
        d, k = fitted.matrix.shape
        few = moments.count - moments.repeats <= d + 1
        if k > d - fitted.dropped and not (few and self.method in (*METHODS, "whiten")):
            warnings.warn(  # in that other case, whitener has said more
                f"{fitted.dropped} of {d} directions have no variance and were dropped"
                + (". Fit on more vectors, or use shrinkage" if few else ", which does no harm"),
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
