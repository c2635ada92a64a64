"""What does whitening remove from word embeddings? The package behind the book.

The names in ``__all__`` are the public interface. Each is imported on first use, so
``import whitebook`` loads neither torch nor scikit-learn.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whitebook.data.pairs import read_pairs
    from whitebook.evaluation.comparing import compare
    from whitebook.maths.estimator import Whitening
    from whitebook.maths.isotropy import isoscore
    from whitebook.maths.whitening import mahalanobis
    from whitebook.models.embedding import embed
    from whitebook.rfd.debiasing import debias
    from whitebook.study.results import open_results

__version__ = "0.1.0"
__all__ = [
    "Whitening",
    "compare",
    "debias",
    "embed",
    "isoscore",
    "mahalanobis",
    "open_results",
    "read_pairs",
]

# Module names that were released, such as whitebook.estimator, are found in compat/.
__path__.append(str(Path(__file__).with_name("compat")))

_HOMES = {
    "Whitening": "maths.estimator",
    "compare": "evaluation.comparing",
    "debias": "rfd.debiasing",
    "embed": "models.embedding",
    "open_results": "study.results",
    "isoscore": "maths.isotropy",
    "mahalanobis": "maths.whitening",
    "read_pairs": "data.pairs",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'whitebook' has no attribute {name!r}")
    return getattr(import_module(f"whitebook.{_HOMES[name]}"), name)
