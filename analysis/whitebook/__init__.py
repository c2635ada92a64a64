"""What does whitening remove from word embeddings? The package behind the book.

The names in ``__all__`` are the public interface. Each is imported on first use, so
``import whitebook`` loads neither torch nor scikit-learn.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whitebook.data.pairs import read_pairs
    from whitebook.maths.estimator import Whitening
    from whitebook.maths.isotropy import isoscore
    from whitebook.maths.whitening import mahalanobis

__version__ = "0.1.0"
__all__ = ["Whitening", "isoscore", "mahalanobis", "read_pairs"]

# Module names that were released, such as whitebook.estimator, are found in compat/.
__path__.append(str(Path(__file__).with_name("compat")))

_HOMES = {
    "Whitening": "maths.estimator",
    "isoscore": "maths.isotropy",
    "mahalanobis": "maths.whitening",
    "read_pairs": "data.pairs",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whitebook' has no attribute {name!r}")
    return getattr(import_module(f"whitebook.{_HOMES[name]}"), name)
