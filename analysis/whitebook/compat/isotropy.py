"""The names that released notebooks import from ``whitebook.isotropy``."""

from whitebook.maths.isotropy import isoscore_steps, mean_cosine, spectrum

__all__ = ["isoscore_steps", "mean_cosine", "spectrum"]
