"""Whether a backbone is physically sound, by rules that folding does not use."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.potentials import RAMACHANDRAN_CLASSES, ramachandran_classes
from contactfold.protein.distogram import TORSION_BINS, TORSION_EDGES
from contactfold.protein.geometry import CB, Floats, N, O, backbone_torsions, distances
from training.chains import Chain

_ALLOWED_SHARE = 0.995
# Bondi's radii of N, CA, C and O, and the overlaps that MolProbity lets pass, in Å.
_RADII, _OVERLAP, _HYDROGEN_BOND_OVERLAP = np.array([1.55, 1.7, 1.7, 1.52]), 0.4, 0.6


def ramachandran_map(chains: Sequence[Chain]) -> NDArray[np.bool_]:
    """Return [classes, 36, 36]: the fullest 10° bins, holding 99.5% of a class."""
    counts = np.zeros((len(RAMACHANDRAN_CLASSES), TORSION_BINS, TORSION_BINS))
    for chain in chains:
        np.add.at(counts, _cells(chain.atoms, chain.sequence), 1)
    rising = np.sort(counts.reshape(len(counts), -1))
    outside = rising.cumsum(1) / rising.sum(1, keepdims=True) < 1 - _ALLOWED_SHARE
    return np.asarray(counts > (rising * outside).max(1)[:, None, None])


def allowed_residues(
    atoms: Floats, sequence: str, allowed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Judge each residue that has both φ and ψ."""
    return np.asarray(allowed[_cells(atoms, sequence)])


def clashing_residues(atoms: Floats) -> NDArray[np.bool_]:
    """Return [L]: whether a backbone atom overlaps one of a residue not next to it."""
    limits = np.add.outer(_RADII, _RADII) - _OVERLAP
    limits[N, O] = limits[O, N] = _RADII[N] + _RADII[O] - _HYDROGEN_BOND_OVERLAP
    length = len(atoms)
    gaps = distances(atoms[:, :CB].reshape(-1, 3)).reshape(length, CB, length, CB)
    return np.asarray(
        ((upper := np.triu((gaps < limits[:, None]).any((1, 3)), 2)) | upper.T).any(1)
    )


def _cells(atoms: Floats, sequence: str) -> tuple[np.ndarray, ...]:
    torsions = backbone_torsions(atoms)
    known = ~np.isnan(torsions).any(1)
    phi, psi = np.searchsorted(TORSION_EDGES[1:-1], torsions[known]).T
    return ramachandran_classes(sequence)[known], phi, psi
