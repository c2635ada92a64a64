"""The names that released notebooks import from ``whitebook.experiments``."""

from whitebook.study.tables import RANDOM

__all__ = ["RANDOM"]
