"""The bounded Lorentzian bonus of Schneider and Brock 2014."""

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.vectors import add_to_point, minus, point, squared, times
from contactfold.kernels import inlined
from contactfold.protein.alphabet import encode
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.geometry import CA, CB, Floats

HALF_WIDTH = 1.0
"""A contact that misses its bounds by this many Å earns half its bonus."""
_LOWER_BOUND = 1.5


def contact_ends(pairs: NDArray[np.int32], sequence: str) -> NDArray[np.int64]:
    """Give each residue of `pairs` [n, 2] its Cβ or Cα: [n, 2, (site, position)]."""
    site = np.where(encode(sequence) == encode("G"), CA, CB)
    return np.stack([site[pairs], pairs], -1)


@inlined
def contact_bonus(
    sites: Floats,
    ends: NDArray[np.int64],
    half_width: float,
    gradient: Floats | None,
    weight: float,
) -> float:
    """Count the contacts that hold; one that is far off counts for nothing.

    `gradient` and `weight` are as in `physics`.
    """
    bonus = 0.0
    for pair in range(len(ends)):
        a, i = ends[pair, 0, 0], ends[pair, 0, 1]
        b, j = ends[pair, 1, 0], ends[pair, 1, 1]
        offset = minus(point(sites, b, j), point(sites, a, i))
        distance = np.sqrt(squared(offset))
        miss = distance - min(max(distance, _LOWER_BOUND), CONTACT_ANGSTROMS)
        share = half_width**2 / (half_width**2 + miss**2)
        bonus += share
        if gradient is not None:
            slope = -2 * weight * miss * (share / half_width) ** 2 / max(distance, 1e-3)
            add_to_point(gradient, b, j, times(offset, slope))
            add_to_point(gradient, a, i, times(offset, -slope))
    return bonus
