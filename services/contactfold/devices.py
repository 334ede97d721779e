"""Choosing where torch computes, and in which floating-point type."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from contactfold.errors import InputError

# oneDNN keeps the kernels of each chain length that it meets, at megabytes a length.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
# Faulting in small pages for each new pair table takes a tenth of the network's time.
if Path("/sys/kernel/mm/transparent_hugepage").exists():
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def choose_device(name: str) -> torch.device:
    """Resolve `auto`, `cpu` or `cuda`."""
    if name == "cpu":
        return torch.device("cpu")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            "device: cuda was asked for, but torch sees no GPU; it needs a CUDA "
            "build of torch and an NVIDIA driver"
        )
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Tell whether bfloat16 runs in hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def product_type(device: torch.device) -> torch.dtype:
    """Return the quickest floating-point type for a matrix product."""
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def mixed_precision(device: torch.device, *, enabled: bool = True) -> torch.autocast:
    """Return a context that multiplies in bfloat16 wherever that is quicker."""
    return torch.autocast(
        device.type, torch.bfloat16, enabled=enabled and has_bfloat16(device)
    )


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """Run this thread's torch operations on `threads` cores, then as before."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
