"""Where torch computes."""

import os

import torch

from whitebook.cache import origin
from whitebook.common import Array, InputError


def device() -> torch.device:
    """The device that ``WHITEBOOK_DEVICE`` names; for ``auto``, CUDA, then MPS, then the CPU."""
    wanted = os.environ.get("WHITEBOOK_DEVICE", "auto")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    available = [name for name, there in present.items() if there] + ["cpu"]
    if wanted not in ("auto", *available):
        raise InputError(f"device {wanted} is not available; torch finds {', '.join(available)}")
    chosen = available[0] if wanted == "auto" else wanted
    origin.device = torch.cuda.get_device_name() if chosen == "cuda" else chosen
    return torch.device(chosen)


def send(array: Array, to: torch.device) -> torch.Tensor:
    """Put an array on a device. From pinned memory, the copy does not wait for a busy GPU."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(to, non_blocking=True) if to.type == "cuda" else tensor.to(to)


def out_of_memory(error: RuntimeError) -> bool:
    """Whether a smaller batch might succeed. MPS has no error class of its own."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


class _Linear(torch.nn.Linear):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if not torch.is_inference_mode_enabled() or torch.is_autocast_enabled("cpu"):
            return super().forward(x)
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")


def place(model: torch.nn.Module, on: torch.device) -> torch.nn.Module:
    """Put a model on a device, with dropout off.

    With AVX-512, inference goes through oneDNN, since torch's usual float32 product leaves those
    instructions unused on AMD's processors.
    """
    wide = on.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    if wide and torch.backends.mkldnn.is_available():
        for layer in model.modules():
            if type(layer) is torch.nn.Linear:
                layer.__class__ = _Linear
    return model.to(on).eval()
