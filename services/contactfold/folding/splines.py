"""Smooth costs from tables, as cubic B-splines."""

import numpy as np
from numpy.typing import NDArray

from contactfold.kernels import inlined
from contactfold.protein.distogram import TORSION_BINS
from contactfold.protein.geometry import Floats

Four = tuple[float, float, float, float]

_BINS_PER_RADIAN = TORSION_BINS / (2 * np.pi)
BIN_CENTRES = (np.arange(TORSION_BINS) + 0.5) / _BINS_PER_RADIAN - np.pi


@inlined
def taps(place: float) -> tuple[int, Four, Four]:
    """Return the first of the four entries around `place`, their shares and slopes."""
    whole = np.floor(place)
    t, u = place - whole, whole + 1 - place
    shares = (u**3 / 6, t**3 / 2 - t * t + 2 / 3, u**3 / 2 - u * u + 2 / 3, t**3 / 6)
    slopes = (-u * u / 2, 1.5 * t * t - 2 * t, 2 * u - 1.5 * u * u, t * t / 2)
    return int(whole) - 1, shares, slopes


@inlined
def torsion_cost(
    costs: Floats, i: int, phi: float, psi: float
) -> tuple[float, float, float]:
    """Read residue i of `costs` [L, 36, 36], with the slopes by φ and by ψ."""
    row, of_row, by_phi = taps((phi + np.pi) * _BINS_PER_RADIAN - 0.5)
    column, of_column, by_psi = taps((psi + np.pi) * _BINS_PER_RADIAN - 0.5)
    value = phi_slope = psi_slope = 0.0
    for a in range(4):
        for b in range(4):
            entry = costs[i, (row + a) % TORSION_BINS, (column + b) % TORSION_BINS]
            value += entry * of_row[a] * of_column[b]
            phi_slope += entry * by_phi[a] * of_column[b]
            psi_slope += entry * of_row[a] * by_psi[b]
    return value, phi_slope * _BINS_PER_RADIAN, psi_slope * _BINS_PER_RADIAN


def torsion_density(torsions: Floats, degrees: float) -> NDArray[np.floating]:
    """Blur samples [..., n, 2 or more] by `degrees` into shares [..., 36, 36]."""
    offsets = torsions[..., :2, None] - BIN_CENTRES.astype(np.float32)
    bumps = np.exp((np.cos(offsets) - 1) / np.float32(np.radians(degrees) ** 2))
    density = bumps[..., 0, :].mT @ bumps[..., 1, :]
    return np.asarray(density / density.sum((-2, -1), keepdims=True))
