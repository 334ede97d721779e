"""Checks on arrays from outside. Kernels trust their sizes, so none may skip these."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from contactfold.errors import InputError

SHARE = (0, 1.001)
ANGSTROMS = (-9_999, 9_999)
ANY_NUMBER = (-1e30, 1e30)


def check_array(
    name: str,
    array: NDArray[Any],
    dtype: type,
    shape: tuple[int | None, ...],
    bounds: tuple[float, float],
) -> None:
    """Refuse another type or shape, and any value out of bounds. None is any size."""
    sizes = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in sizes)
    if array.dtype != dtype or not fits:
        wanted = ", ".join("n" if size is None else str(size) for size in shape)
        raise InputError(f"{name}: expected {np.dtype(dtype)} [{wanted}]")
    if (
        array.size
        and not bounds[0] <= float(array.min()) <= float(array.max()) <= bounds[1]
    ):
        raise InputError(
            f"{name}: expected numbers from {bounds[0]:g} to {bounds[1]:g}"
        )


def check_backbones(name: str, atoms: NDArray[np.float32], length: int) -> None:
    """Refuse anything but one or more whole models: [n, L, 5, 3]."""
    check_array(name, atoms, np.float32, (None, length, 5, 3), ANGSTROMS)
    if not len(atoms):
        raise InputError(f"{name}: holds no model")


def check_pairs(name: str, pairs: NDArray[np.int32], length: int) -> None:
    """Refuse anything but positions [n, 2] with i < j."""
    check_array(name, pairs, np.int32, (None, 2), (0, length - 1))
    if len(pairs) > length**2 // 2 or (pairs[:, 0] >= pairs[:, 1]).any():
        raise InputError(f"{name}: expected distinct pairs i < j")
