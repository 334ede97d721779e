"""Distances and angles of a backbone. A missing atom is NaN, and so is what needs it.

`atoms` is always float32 [L, 5, 3] in Å, in the order of `ATOM_NAMES`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

ATOM_NAMES = ("N", "CA", "C", "O", "CB")
N, CA, C, O, CB = range(len(ATOM_NAMES))  # noqa: E741

# Neighbouring Cα atoms are 3.8 Å apart; further than this the chain is broken.
_MAX_CA_STEP = 4.2
_EXTENDED = np.radians([-100, 140, 180])
C_O = 1.231
"""The carbonyl bond, in Å."""
# Cβ in the frame of N, Cα and C, at ideal geometry (Yang et al. 2020).
_CB_NORMAL, _CB_ALONG_N, _CB_ALONG_C = -0.58273431, 0.56802827, -0.54067466


class Orientations(NamedTuple):
    """trRosetta's angles between residues i and j: each float32 [pairs], in radians.

    Attributes:
        omega: The dihedral Cα(i), Cβ(i), Cβ(j), Cα(j).
        theta: The dihedral N(i), Cα(i), Cβ(i), Cβ(j).
        phi: The angle Cα(i), Cβ(i), Cβ(j).
    """

    omega: Floats
    theta: Floats
    phi: Floats


def ideal_beta_carbons(atoms: Floats) -> Floats:
    """Place a Cβ on every residue, glycine too: [L, 3]."""
    from_n, to_c = atoms[:, CA] - atoms[:, N], atoms[:, C] - atoms[:, CA]
    offset = _CB_NORMAL * np.cross(from_n, to_c) + _CB_ALONG_N * from_n
    return np.asarray(atoms[:, CA] + offset + _CB_ALONG_C * to_c, np.float32)


def contact_distances(atoms: Floats, sequence: str) -> Floats:
    """Return the distances between `contact_points`: [L, L] in Å."""
    return distances(contact_points(atoms, sequence))


def contact_points(atoms: Floats, sequence: str) -> Floats:
    """Return the Cβ atoms, with Cα for glycine: [L, 3].

    A missing Cβ is rebuilt from the backbone, or failing that taken at Cα.
    """
    points = atoms[:, CB]
    for stand_in in (ideal_beta_carbons(atoms), atoms[:, CA]):
        points = np.where(np.isnan(points), stand_in, points)
    is_glycine = np.array([letter == "G" for letter in sequence])
    return np.where(is_glycine[:, None], atoms[:, CA], points)


def distances(points: NDArray[np.floating]) -> Floats:
    """Return [n, n] for points [n, 3]."""
    squares = sum(np.subtract.outer(axis, axis) ** 2 for axis in points.T)
    return np.asarray(np.sqrt(squares), np.float32)


def dihedral(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Return the dihedral of points [n, 3] about the axis b-c: [n] in (-π, π]."""
    first, axis, last = b - a, c - b, d - c
    normal = np.cross(axis, last)
    sine = np.linalg.norm(axis, axis=-1) * np.vecdot(first, normal)
    return np.asarray(np.arctan2(sine, np.vecdot(np.cross(first, axis), normal)))


def angle(a: Floats, b: Floats, c: Floats) -> Floats:
    """Return the angle at b of points [n, 3]: [n] in [0, π]."""
    sine = np.linalg.norm(np.cross(a - b, c - b), axis=-1)
    return np.asarray(np.arctan2(sine, np.vecdot(a - b, c - b)))


def orientations(
    atoms: Floats, i: NDArray[np.int64], j: NDArray[np.int64]
) -> Orientations:
    """Measure the pairs of residues `i` [pairs] and `j` [pairs], with ideal Cβ."""
    n, ca, cb = atoms[:, N], atoms[:, CA], ideal_beta_carbons(atoms)
    return Orientations(
        omega=dihedral(ca[i], cb[i], cb[j], ca[j]),
        theta=dihedral(n[i], ca[i], cb[i], cb[j]),
        phi=angle(ca[i], cb[i], cb[j]),
    )


def is_bonded(atoms: Floats) -> NDArray[np.bool_]:
    """Return [L - 1]: whether each residue is joined to the next."""
    steps = np.linalg.norm(np.diff(atoms[:, CA], axis=0), axis=-1)
    return np.asarray(steps <= _MAX_CA_STEP)


def backbone_torsions(atoms: Floats) -> Floats:
    """Return φ and ψ: [L, 2] in radians, NaN at the chain's ends and breaks."""
    before, after = atoms[:-1], atoms[1:]
    bonded = is_bonded(atoms)
    phi = dihedral(before[:, C], after[:, N], after[:, CA], after[:, C])
    psi = dihedral(before[:, N], before[:, CA], before[:, C], after[:, N])
    torsions = np.full((len(atoms), 2), np.nan, np.float32)
    torsions[1:, 0] = np.where(bonded, phi, np.nan)
    torsions[:-1, 1] = np.where(bonded, psi, np.nan)
    return torsions


def completed(atoms: Floats) -> Floats:
    """Return a copy in which a missing O or Cβ is placed from its neighbours."""
    whole = atoms.copy()
    toward = [atoms[:, CA], np.concatenate([atoms[1:, N], atoms[-1:, CA]])]
    outward = sum(_unit(atoms[:, C] - other) for other in toward)
    placed = {
        O: atoms[:, C] + C_O * _unit(np.asarray(outward)),
        CB: ideal_beta_carbons(atoms),
    }
    for atom, stand_in in placed.items():
        whole[:, atom] = np.where(np.isnan(atoms[:, atom]), stand_in, atoms[:, atom])
    return whole


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-6))


def chain_torsions(atoms: Floats) -> Floats:
    """Return φ, ψ and the following ω: [L, 3], extended where a neighbour lacks."""
    before, after = atoms[:-1], atoms[1:]
    omega = dihedral(before[:, CA], before[:, C], after[:, N], after[:, CA])
    omega = np.append(np.where(is_bonded(atoms), omega, np.nan), np.nan)
    torsions = np.column_stack([backbone_torsions(atoms), omega])
    return np.where(np.isnan(torsions), _EXTENDED, torsions).astype(np.float32)
