"""How a chain longer than ESM-2 has seen is covered by overlapping windows."""

import math

import numpy as np

WINDOW = 1022
"""The most residues that ESM-2 was trained on at once."""
_WINDOWED_REACH = 600


def reach(length: int) -> int:
    """Return the greatest separation j - i that is examined."""
    return length - 1 if length <= WINDOW else _WINDOWED_REACH


def windows(length: int) -> list[slice]:
    """Space windows evenly, so that each pair within reach lies in at least one."""
    spare = max(length - WINDOW, 0)
    steps = math.ceil(spare / (WINDOW - _WINDOWED_REACH))
    starts = np.linspace(0, spare, steps + 1).astype(int).tolist()
    return [slice(start, min(start + WINDOW, length)) for start in starts]
