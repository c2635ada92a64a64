"""``whitebook.chapter``, which released notebooks open their results with."""

from typing import Any

from whitebook.show.chapter import Chapter, open_source
from whitebook.show.parameters import reject_unknown

__all__ = ["open_study", "reject_unknown"]


def open_study(profile: Any, overrides: Any, models: Any, seed: Any, results: Any) -> Chapter:
    """A stored run if ``results`` names one; else ``profile``, computed on demand."""
    reject_unknown(("profile", "overrides", "models", "seed", "results"))
    return Chapter(open_source(profile, overrides, models, seed, results or ""))
