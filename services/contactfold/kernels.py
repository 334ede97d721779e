"""How hot loops are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numba

from contactfold.files import home

if not numba.config.CACHE_DIR:
    numba.config.CACHE_DIR = str(home() / "kernels")


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, keep the code on disk, and run without the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=True)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile into every kernel that calls it, where a call would cost the most."""
    compile = numba.njit(forceinline=True, fastmath=True, error_model="numpy")
    return cast(Function, compile(function))
