"""A chain as the energy terms read it.

`sites` is always float32 [SITES, 3, padded(L)] in Å: the atoms of `geometry`, then
points and unit directions that follow from them. The padding lies far away, where
no term reaches, so that a kernel may read `LANES` residues from any position.
"""

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.lanes import LANES, load
from contactfold.folding.vectors import minus, mixed, plus, points, set_points, times
from contactfold.kernels import kernel
from contactfold.protein.alphabet import encode
from contactfold.protein.chemistry import SIDE_CHAIN_ATOMS
from contactfold.protein.geometry import C_O, CA, CB, C, Floats, N, O, completed

ATOMS = CB + 1
CENTROID, OXYGEN_SEAT, NITROGEN_SEAT, SIDE, ALONG, CARBONYL = range(ATOMS, ATOMS + 6)
"""A seat is where a hydrogen bond puts the partner of the residue's N-H or C=O.
The directions are Cα to Cβ, N to C, and C to O."""
POINTS, SITES = SIDE, CARBONYL + 1

N_CA, CA_C, C_N, CA_CB, N_TO_C = 1.458, 1.525, 1.329, 1.53, 2.46
"""Ideal lengths in Å (Engh and Huber 1991), and the span of a residue."""
_HYDROGEN_BOND = 2.9  # From N to O.
_FAR_AWAY = 1e4


def padded(values: NDArray[np.generic], fill: float = 0) -> Floats:
    """Give [..., L] a lane's worth of `fill` at the end, as dense float32."""
    widths = [(0, 0)] * (values.ndim - 1) + [(0, LANES)]
    longer = np.pad(values.astype(np.float32), widths, constant_values=fill)
    return np.ascontiguousarray(longer)


def empty_sites(length: int) -> Floats:
    """Make room for a chain."""
    return padded(np.zeros((SITES, 3, length)), _FAR_AWAY)


def centroid_offsets(sequence: str) -> Floats:
    """Return [padded(L)]: how far beyond Cα, toward Cβ, each side chain centres.

    Averaged over its rotamers, a side chain's centre lies near that line, and
    further out with the square root of its size.
    """
    sizes = SIDE_CHAIN_ATOMS[encode(sequence)]
    return padded(np.where(sizes, 1 + 0.55 * np.sqrt(sizes), 0))


def sites_of(atoms: Floats, sequence: str) -> Floats:
    """Lay out [L, 5, 3]. A residue that lacks part of its backbone goes far away."""
    whole = completed(atoms)
    lacking = np.flatnonzero(np.isnan(whole).any((1, 2)))
    whole[lacking] = -_FAR_AWAY - 100.0 * lacking[:, None, None]
    sites = empty_sites(len(atoms))
    sites[:ATOMS, :, : len(atoms)] = whole.transpose(1, 2, 0)
    derive(sites, centroid_offsets(sequence))
    return sites


def atoms_of(sites: Floats) -> Floats:
    """Undo `sites_of`: [L, 5, 3], with a Cβ on glycine too."""
    return sites[:ATOMS, :, :-LANES].transpose(2, 0, 1).copy()


@kernel
def derive(sites: Floats, offsets: Floats) -> None:
    """Bring all else into line with the atoms."""
    for j in range(0, len(offsets) - LANES, LANES):
        n, ca, c = points(sites, N, j), points(sites, CA, j), points(sites, C, j)
        oxygen = points(sites, O, j)
        side = times(minus(points(sites, CB, j), ca), 1 / CA_CB)
        carbonyl = times(minus(oxygen, c), 1 / C_O)
        set_points(sites, SIDE, j, side)
        set_points(sites, ALONG, j, times(minus(c, n), 1 / N_TO_C))
        set_points(sites, CARBONYL, j, carbonyl)
        set_points(sites, CENTROID, j, plus(ca, times(side, load(offsets, (j,)))))
        seat = plus(oxygen, times(carbonyl, _HYDROGEN_BOND))
        set_points(sites, NITROGEN_SEAT, j, seat)
        # N-H bisects its two bonds, which are 120° apart. The first N has no seat.
        n = points(sites, N, j + 1)
        amide = mixed(
            minus(n, c), 1 / C_N, minus(n, points(sites, CA, j + 1)), 1 / N_CA
        )
        set_points(sites, OXYGEN_SEAT, j + 1, plus(n, times(amide, _HYDROGEN_BOND)))
    sites[OXYGEN_SEAT, :, 0] = _FAR_AWAY / 2
