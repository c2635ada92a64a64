"""The names that released notebooks import from ``whitebook.results``."""

from whitebook.study.reference import published, recipes
from whitebook.study.results import Results as Stored

__all__ = ["Stored", "published", "recipes"]
