"""What does whitening remove from word embeddings? The package behind the book.

The names in ``__all__`` are the public interface. Each is imported on first use, so
``import whitebook`` loads neither torch nor scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whitebook.estimator import Whitening
    from whitebook.isotropy import isoscore
    from whitebook.pairs import read_pairs
    from whitebook.whitening import mahalanobis

__version__ = "0.1.0"
__all__ = ["Whitening", "isoscore", "mahalanobis", "read_pairs"]

_HOMES = {
    "Whitening": "estimator",
    "isoscore": "isotropy",
    "mahalanobis": "whitening",
    "read_pairs": "pairs",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whitebook' has no attribute {name!r}")
    return getattr(import_module(f"whitebook.{_HOMES[name]}"), name)
