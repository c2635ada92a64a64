"""Where torch computes."""

import os

import torch

from whitebook import cache
from whitebook.common import InputError


def device() -> torch.device:
    """The device that ``WHITEBOOK_DEVICE`` names; for ``auto``, CUDA, then MPS, then the CPU."""
    wanted = os.environ.get("WHITEBOOK_DEVICE", "auto")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    available = [name for name, there in present.items() if there] + ["cpu"]
    if wanted not in ("auto", *available):
        raise InputError(f"device {wanted} is not available; torch finds {', '.join(available)}")
    chosen = available[0] if wanted == "auto" else wanted
    cache.device_used = torch.cuda.get_device_name() if chosen == "cuda" else chosen
    return torch.device(chosen)
