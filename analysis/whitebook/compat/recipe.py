"""The names that released notebooks import from ``whitebook.recipe``."""

from whitebook.methods.recommended import POWER, SPELLING_SHARE

__all__ = ["POWER", "SPELLING_SHARE"]
