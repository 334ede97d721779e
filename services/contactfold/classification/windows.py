"""How a long chain is covered by overlapping windows."""

import math

import numpy as np

WINDOW = 1022
"""The most residues that ESM-2 was trained on at once."""
_WINDOWED_REACH = 600
CLOSE_UP_PAST = 480
"""Both networks see a domain less well inside a longer chain, so it gets close-ups."""
CHAIN_GAP = 50
"""A complex is read as one chain, with so many positions left out at each break."""
_CLOSE_UP, _CLOSE_UP_REACH = 320, 160


def reach(length: int) -> int:
    """Return the greatest separation j - i that is examined."""
    return length - 1 if length <= WINDOW else _WINDOWED_REACH


def windows(length: int) -> list[slice]:
    """List the wide windows, which hold each pair within reach, and any close-ups."""
    wide = _evenly_spaced(length, WINDOW, _WINDOWED_REACH)
    if length <= CLOSE_UP_PAST:
        return wide
    return wide + _evenly_spaced(length, _CLOSE_UP, _CLOSE_UP_REACH)


def _evenly_spaced(length: int, size: int, overlap: int) -> list[slice]:
    spare = max(length - size, 0)
    steps = math.ceil(spare / (size - overlap))
    starts = np.linspace(0, spare, steps + 1).astype(int).tolist()
    return [slice(start, min(start + size, length)) for start in starts]
