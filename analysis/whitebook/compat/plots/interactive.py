"""The names that released notebooks import from ``whitebook.plots.interactive``."""

from whitebook.show.interactive import cloud, sweep

__all__ = ["cloud", "sweep"]
