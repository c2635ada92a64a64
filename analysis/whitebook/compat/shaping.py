"""The names that released notebooks import from ``whitebook.shaping``."""

from whitebook.maths.shaping import SHAPES

__all__ = ["SHAPES"]
