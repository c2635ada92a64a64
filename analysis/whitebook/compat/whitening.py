"""What released notebooks and pickles import from ``whitebook.whitening``."""

from whitebook.maths.whitening import METHODS, Moments, WhiteningWarning, eigen, objectives

__all__ = ["METHODS", "Moments", "WhiteningWarning", "eigen", "objectives"]
