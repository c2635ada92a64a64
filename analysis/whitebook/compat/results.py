"""The names that released notebooks import from ``whitebook.results``."""

from whitebook.study.results import Stored, published, recipes

__all__ = ["Stored", "published", "recipes"]
