"""What ``compare`` takes for a method: one of our names, a transformer, or a function."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from whitebook.common import Array, InputError, log
from whitebook.maths.whitening import METHODS as WHITENINGS
from whitebook.methods.table import METHODS, ON_SENTENCES, Method
from whitebook.models.tokens import Sentences

OnArrays = Callable[[Array, Array], Any]


@dataclass(frozen=True)
class Candidate:
    """A method, ready to be given a model's output."""

    method: Method
    needs_tokens: bool


def as_candidates(methods: Any) -> dict[str, Candidate]:
    """Label and check one method, a list of them, or a mapping from labels to them."""
    if not isinstance(methods, Mapping):
        methods = _labelled(methods)
    if not methods:
        raise InputError("methods is empty")
    return {str(label): _candidate(str(label), method) for label, method in methods.items()}


def _labelled(methods: Any) -> dict[str, Any]:
    if isinstance(methods, set | frozenset):
        raise InputError("methods must be in an order, since gains are over the first; give a list")
    is_one = isinstance(methods, str) or not isinstance(methods, Iterable)
    labelled: dict[str, Any] = {}
    for method in [methods] if is_one else methods:
        name = getattr(method, "__name__", type(method).__name__)
        label = method if isinstance(method, str) else name
        if labelled.setdefault(label, method) != method:
            raise InputError(f"two methods are called {label}; give a dict from labels to methods")
    return labelled


def _candidate(label: str, method: Any) -> Candidate:
    if isinstance(method, str):
        if method not in METHODS:
            hint = ". It gives the same cosines as whiten" if method in WHITENINGS else ""
            raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}{hint}")
        return Candidate(METHODS[method], needs_tokens=METHODS[method] not in ON_SENTENCES)
    if isinstance(method, type):
        raise InputError(f"method {label} is a class; give an instance, {method.__name__}()")
    if hasattr(method, "fit") and hasattr(method, "transform"):
        method = _refitting(label, method)
    if not callable(method):
        raise InputError(
            f"method {label} must be a name, a scikit-learn transformer or a function "
            f"f(fit, X); got {type(method).__name__}"
        )
    if inspect.isfunction(method) and not _takes_two(method):
        raise InputError(f"method {label} must take two arrays, as in f(fit, X)")
    return Candidate(_on_arrays(label, method), needs_tokens=False)


def _takes_two(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind("fit", "X")
    except TypeError:
        return False
    return True


def _refitting(label: str, transformer: Any) -> OnArrays:
    from sklearn.base import clone

    fresh = clone(transformer, safe=False)
    if hasattr(transformer, "n_features_in_") and not hasattr(fresh, "n_features_in_"):
        log.warning(
            "method %s is already fitted, and a copy will be fitted afresh. To score it as it "
            "is, wrap it in sklearn.frozen.FrozenEstimator",
            label,
        )

    def function(fit: Array, X: Array) -> Any:
        copy = clone(transformer, safe=False)
        copy.fit(fit, None)
        return copy.transform(X)

    return function


def _on_arrays(label: str, function: OnArrays) -> Method:
    def method(fit: Sentences, scored: Sentences) -> Array:
        # Copies, so that a function which works in place harms no other.
        found = function(fit.sentences.astype(np.float64), scored.sentences.astype(np.float64))
        vectors = np.asarray(found.toarray() if issparse(found) else found)
        rows = len(scored.sentences)
        if vectors.ndim != 2 or len(vectors) != rows or vectors.dtype.kind not in "fiub":
            raise InputError(
                f"method {label} must return real numbers, in a row for each of the {rows} rows "
                f"of X; it gave {vectors.dtype} of shape {vectors.shape}"
            )
        # A sentence with no known word has cosine 0, whatever a method makes of its zeros.
        vectors = np.where(scored.sentences.any(axis=1, keepdims=True), vectors, 0)
        if not np.isfinite(vectors).all():
            raise InputError(f"method {label} gave NaN or infinity on {scored.model.label}")
        if not vectors.any():
            raise InputError(f"method {label} gave only zeros on {scored.model.label}")
        return vectors

    return method
