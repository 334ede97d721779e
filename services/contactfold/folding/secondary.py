"""Hydrogen bonds and secondary structure, by the rules of Kabsch and Sander 1983."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.lanes import LANES
from contactfold.folding.sites import CARBONYL
from contactfold.folding.vectors import Vector, minus, point, squared
from contactfold.kernels import inlined, kernel
from contactfold.protein.alphabet import encode
from contactfold.protein.geometry import CA, C, Floats, N, O
from contactfold.protein.local import COIL, HELIX, STRAND

Mask = NDArray[np.bool_]

_CHARGES, _BONDED_BELOW = 27.888, -0.5  # In Å kcal/mol, and in kcal/mol.
_MOST_APART = 9.0  # Between the Cα atoms of a bond, in Å.


class Secondary(NamedTuple):
    """What holds a backbone together.

    Attributes:
        states: uint8 [L]. Any kind of helix is `HELIX`; a lone bridge is `COIL`.
        bonds: [L, L]: whether the C=O of i is bonded to the N-H of j.
        parallel: Symmetric [L, L]: whether i and j form a parallel bridge.
        antiparallel: Likewise.
    """

    states: NDArray[np.uint8]
    bonds: Mask
    parallel: Mask
    antiparallel: Mask


def assign(sites: Floats, sequence: str) -> Secondary:
    """Find the bonds, and read helices and ladders from their pattern."""
    length = len(sequence)
    bonds = _bonds(sites, encode(sequence) != encode("P"))
    around = np.pad(bonds, 1)

    def bond(di: int, dj: int) -> Mask:
        """Tell, for each i and j, whether i + di accepts from j + dj."""
        return around[1 + di :, 1 + dj :][:length, :length]

    def both_ways(bridges: Mask) -> Mask:
        upper = np.triu(bridges | bridges.T, 3)
        return np.asarray(upper | upper.T)

    parallel = both_ways(bond(-1, 0) & bond(0, 1).T)
    antiparallel = both_ways((bonds & bonds.T) | (bond(-1, 1) & bond(-1, 1).T))
    states = np.full(length, COIL, np.uint8)
    _mark_helices(states, bonds, 3)
    _mark_ladders(states, parallel, 1)
    _mark_ladders(states, antiparallel, -1)
    _mark_helices(states, bonds, 5)
    _mark_helices(states, bonds, 4)
    return Secondary(states, bonds, parallel, antiparallel)


@kernel
def _bonds(sites: Floats, can_donate: Mask) -> Mask:
    length = sites.shape[2] - LANES
    bonds = np.zeros((length, length), np.bool_)
    for j in range(1, length):
        n, ca = point(sites, N, j), point(sites, CA, j)
        hydrogen = minus(n, point(sites, CARBONYL, j - 1))
        for i in range(length if can_donate[j] else 0):
            if squared(minus(point(sites, CA, i), ca)) < _MOST_APART**2:
                c, o = point(sites, C, i), point(sites, O, i)
                energy = _inverse(o, n) + _inverse(c, hydrogen)
                energy -= _inverse(o, hydrogen) + _inverse(c, n)
                bonds[i, j] = _CHARGES * energy < _BONDED_BELOW and not 0 <= j - i < 2
    return bonds


@inlined
def _inverse(a: Vector, b: Vector) -> float:
    return float(1 / np.sqrt(max(squared(minus(a, b)), 0.25)))


@kernel
def _mark_helices(states: NDArray[np.uint8], bonds: Mask, pitch: int) -> None:
    """Two turns in a row make a helix."""
    for i in range(1, len(states) - pitch):
        if bonds[i - 1, i - 1 + pitch] and bonds[i, i + pitch]:
            states[i : i + pitch] = HELIX


@kernel
def _mark_ladders(states: NDArray[np.uint8], bridges: Mask, direction: int) -> None:
    """Two bridges make a ladder, next to each other or across a bulge."""
    length = len(states)
    for i, j in zip(*np.nonzero(bridges)):  # noqa: B905
        for own in range(1, min(6, length - i)):
            for other in range(1, 6 if own <= 2 else 3):
                partner = j + direction * other
                same_side = (partner > i + own) == (j > i)
                if 0 <= partner < length and same_side and bridges[i + own, partner]:
                    states[i : i + own + 1] = STRAND
