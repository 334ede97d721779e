"""Accessible area and solvation, with each side chain as one sphere."""

import numpy as np

from contactfold.folding.lanes import LANES, load, store
from contactfold.folding.sites import CENTROID
from contactfold.folding.vectors import dot, minus, point, points, squared
from contactfold.kernels import kernel
from contactfold.protein.alphabet import encode
from contactfold.protein.chemistry import FULL_AREAS, HYDROPHOBICITY, SIDE_CHAIN_ATOMS
from contactfold.protein.geometry import CA, C, Floats, N, O

_SPHERES = (N, CA, C, O, CENTROID)
_WATER, _BACKBONE_RADII = 1.4, (1.65, 1.87, 1.76, 1.4)  # In Å.
# In kcal/mol for each Å² of the backbone (Eisenberg and McLachlan 1986).
_BACKBONE_SOLVATION = np.array([-0.006, 0.016, 0.016, -0.006])
_KCAL_PER_LOG10 = 1.36
_DOTS, _GOLDEN_ANGLE = 4 * LANES, np.pi * (3 - 5**0.5)


def _even_dots() -> Floats:
    """Spread points over the unit sphere, on a golden spiral: [1, 3, dots]."""
    heights = (2 * np.arange(_DOTS) + 1) / _DOTS - 1
    around = np.sqrt(1 - heights**2) * np.exp(1j * _GOLDEN_ANGLE * np.arange(_DOTS))
    return np.array([[around.real, around.imag, heights]], np.float32)


_DIRECTIONS = _even_dots()


def exposure(sites: Floats, sequence: str) -> tuple[Floats, Floats]:
    """Return each residue's accessible share, and its solvation energy in kcal/mol."""
    codes, length = encode(sequence), len(sequence)
    side_chains = np.cbrt(SIDE_CHAIN_ATOMS[codes]) * 1.85
    radii = _WATER + np.vstack(
        [np.outer(_BACKBONE_RADII, np.ones(length)), side_chains]
    )
    centres = np.hstack(list(sites[_SPHERES, :, :length]))
    shares = open_shares(centres[None], radii.ravel()).reshape(radii.shape)
    areas = shares * 4 * np.pi * radii**2
    solvation = _BACKBONE_SOLVATION @ areas[:-1]
    solvation += _KCAL_PER_LOG10 * HYDROPHOBICITY[codes] * shares[-1]
    accessible = areas.sum(0) / FULL_AREAS[codes]
    return accessible.astype(np.float32), solvation.astype(np.float32)


def open_shares(centres: Floats, radii: np.ndarray) -> Floats:
    """Return the share of each sphere that lies in no other. `centres`: [1, 3, n]."""
    return _open_shares(np.ascontiguousarray(centres), radii, _DIRECTIONS)


@kernel
def _open_shares(centres: Floats, radii: np.ndarray, directions: Floats) -> Floats:
    shares, clearance = np.empty(len(radii), np.float32), np.empty(_DOTS, np.float32)
    for own, radius in enumerate(radii):
        clearance[:] = 1
        for other in range(len(radii)):
            offset = minus(point(centres, 0, other), point(centres, 0, own))
            if other != own and squared(offset) < (radius + radii[other]) ** 2:
                cap = (squared(offset) + radius**2 - radii[other] ** 2) / (2 * radius)
                for first in range(0, _DOTS, LANES):
                    gap = cap - dot(points(directions, 0, first), offset)
                    store(clearance, (first,), min(load(clearance, (first,)), gap))
        shares[own] = (clearance > 0).sum() / _DOTS
    return shares
