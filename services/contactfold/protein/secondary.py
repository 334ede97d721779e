"""A quick reading of helices and strands, for pictures."""

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.contacts import pairs_in_range
from contactfold.protein.distogram import TORSION_EDGES, Distogram
from contactfold.protein.elements import runs_of
from contactfold.protein.geometry import CA, Floats, backbone_torsions, distances
from contactfold.protein.local import COIL, HELIX, STRAND

# The least and greatest φ and ψ, in degrees.
_HELICAL, _EXTENDED = ((-100, -30), (-70, -10)), ((-180, -75), (95, 180))
_PAIRED_ANGSTROMS, _PAIRED_BINS = 5.5, 8
_SHORTEST = {HELIX: 4, STRAND: 2}


def states_of_distogram(distogram: Distogram) -> NDArray[np.int64]:
    """Return [L], over `STATE_NAMES`."""
    centres = np.degrees(TORSION_EDGES[1:] + TORSION_EDGES[:-1]) / 2
    torsions, (i, j) = distogram.torsions.astype(np.float32), distogram.pairs.T

    def chance(region: tuple[tuple[int, int], ...]) -> Floats:
        inside = [(low < centres) & (centres < high) for low, high in region]
        return np.asarray((torsions * inside).sum(2).prod(1))

    is_close = (distogram.distance[:, :_PAIRED_BINS].sum(1) > 0.3) & (j - i > 2)
    is_paired = np.isin(range(len(torsions)), distogram.pairs[is_close])
    return _states(chance(_HELICAL) > 0.5, chance(_EXTENDED) > 0.4, is_paired)


def states_of_model(atoms: Floats) -> NDArray[np.int64]:
    """Likewise for [L, 5, 3]."""
    angles = np.degrees(backbone_torsions(atoms))

    def inside(region: tuple[tuple[int, int], ...]) -> NDArray[np.bool_]:
        low, high = np.transpose(region)
        return np.asarray(((low < angles) & (angles < high)).all(1))

    close = (distances(atoms[:, CA]) < _PAIRED_ANGSTROMS) & pairs_in_range(
        len(atoms), 3
    )
    is_paired = np.isin(range(len(atoms)), np.argwhere(close))
    return _states(inside(_HELICAL), inside(_EXTENDED), is_paired)


def _states(
    helical: NDArray[np.bool_], extended: NDArray[np.bool_], paired: NDArray[np.bool_]
) -> NDArray[np.int64]:
    """A strand is extended and lies beside another. Short runs are coil."""
    states = np.select([helical, extended], [HELIX, STRAND], COIL)
    for state, start, stop in runs_of(states).tolist():
        is_alone = state == STRAND and 3 * paired[start:stop].sum() < stop - start
        if is_alone or stop - start < _SHORTEST.get(state, 0):
            states[start:stop] = COIL
    return states
