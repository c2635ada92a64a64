"""Where a released pickle of ``read_pairs``' result looks for its class."""

from whitebook.data.dataset import Pairs

__all__ = ["Pairs"]
