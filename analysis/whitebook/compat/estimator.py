"""Where a released pickle looks for its class."""

from whitebook.maths.estimator import Whitening

__all__ = ["Whitening"]
