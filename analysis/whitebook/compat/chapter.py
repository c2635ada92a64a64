"""The names that released notebooks import from ``whitebook.chapter``."""

from whitebook.show.chapter import open_study, reject_unknown

__all__ = ["open_study", "reject_unknown"]
