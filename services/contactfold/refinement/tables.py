"""Turns a distogram's probabilities into what the terms read."""

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.backbone import built
from contactfold.folding.potentials import ramachandran_classes, shipped_potentials
from contactfold.folding.splines import BIN_CENTRES
from contactfold.protein import distogram as bins
from contactfold.protein.distogram import Distogram
from contactfold.protein.geometry import CA, CB, C, Floats, N
from contactfold.refinement.terms import FIRST_KNOT, KNOT_STEP, Bearings

NEAR_DISTANCES = (bins.DISTANCE_EDGES[:-2] + bins.DISTANCE_EDGES[1:-1]) / 2
"""The middle of each bin but the last, in Å."""

_FAR_KNOTS = 8
_BINS_BEYOND = 40  # What lies past 20 Å is spread as if over this many bins.
_DISTANCE_FLOOR, _VOLUME_POWER = 3e-3, 1.6
_LEAST_CLOSE, _CLOSE_BINS = 0.2, 30
_LEAST_EMPHASIS, _EMPHASISED_BINS = 0.1, 16  # Pairs within 10 Å are the best known.
_MOST_SHARPNESS = 40.0
# Wider and fainter copies of the Ramachandran map lead outliers back to it.
_HALOES = ((15.0, 3e-2), (45.0, 2e-3))


def distance_table(distogram: Distogram) -> Floats:
    """Return each kept pair's cost at each knot: [n, knots].

    Far distances are likelier by their volume alone, which is taken out.
    """
    chances = distogram.distance.astype(np.float32)
    beyond = np.repeat(chances[:, -1:] / _BINS_BEYOND, _FAR_KNOTS, axis=1)
    density = np.hstack([0 * chances[:, :1], chances[:, :-1], beyond])
    knots = FIRST_KNOT + KNOT_STEP * np.arange(density.shape[1])
    volume = np.minimum(knots / NEAR_DISTANCES[-1], 1) ** _VOLUME_POWER
    costs = -np.log(density / volume + _DISTANCE_FLOOR)
    emphasis = _LEAST_EMPHASIS + chances[:, :_EMPHASISED_BINS].sum(1, keepdims=True)
    return np.asarray(emphasis * (costs - costs[:, -1:]), np.float32)


def bearings_of(distogram: Distogram) -> Bearings:
    """Sum up θ and φ as one direction, for the pairs that are likely to be close."""
    close = distogram.distance[:, :_CLOSE_BINS].sum(1, dtype=np.float32)
    kept = close > _LEAST_CLOSE
    around = distogram.theta[kept].astype(np.float32) @ _middles(bins.DIHEDRAL_EDGES)
    down = distogram.phi[kept].astype(np.float32) @ _middles(bins.ANGLE_EDGES)
    across = around * down.imag
    means = np.stack([-down.real, across.real, across.imag], -1).reshape(-1, 3)
    lengths = np.linalg.norm(means, axis=1).clip(1e-6, 0.999)
    pairs = distogram.pairs[kept].astype(np.int64)
    sharpness = np.minimum(1 / (1 - lengths), _MOST_SHARPNESS)
    return Bearings(
        np.stack([pairs, pairs[:, ::-1]], 1).reshape(-1, 2),
        (means / lengths[:, None] @ _beta_axes()).astype(np.float32),
        (sharpness / 4).astype(np.float32),
        (np.log(sharpness) * np.repeat(close[kept], 2)).astype(np.float32),
    )


def torsion_table(sequence: str, distogram: Distogram | None) -> Floats:
    """Return costs [L, 36, 36]: the Ramachandran map, tilted by any prediction."""
    maps = shipped_potentials().ramachandran
    maps = maps + sum(share * _blurred(maps, degrees) for degrees, share in _HALOES)
    density = maps[ramachandran_classes(sequence)]
    if distogram:
        predicted = distogram.torsions.astype(np.float32)
        usual = np.stack([density.sum(2), density.sum(1)], 1)
        tilts = (predicted + 0.02 * usual) / usual
        density *= tilts[:, 0, :, None]
        density *= tilts[:, 1, None, :]
    return np.asarray(-np.log(density / density.sum((1, 2), keepdims=True)), np.float32)


def _blurred(maps: Floats, degrees: float) -> Floats:
    offsets = np.subtract.outer(BIN_CENTRES, BIN_CENTRES)
    bump = np.exp((np.cos(offsets) - 1) / np.radians(degrees) ** 2)
    return np.asarray(bump @ maps @ bump / bump[0].sum() ** 2)


def _middles(edges: NDArray[np.float64]) -> NDArray[np.complex128]:
    return np.asarray(np.exp(0.5j * (edges[1:] + edges[:-1])))


def _beta_axes() -> NDArray[np.float64]:
    """Return the axes that θ and φ are measured in, as shares of the bonds at Cα."""
    [residue] = built(np.zeros((1, 3), np.float32)).astype(float)
    bonds = residue[[N, C, CB]] - residue[CA]
    out = bonds[2] / np.linalg.norm(bonds[2])
    side = np.cross(out, bonds[0]) / np.linalg.norm(np.cross(out, bonds[0]))
    return np.asarray(np.array([out, np.cross(side, out), side]) @ np.linalg.inv(bonds))
