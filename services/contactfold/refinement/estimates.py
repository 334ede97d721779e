"""How far to trust a model, judged without the native."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from contactfold.evaluation.superposition import (
    LDDT_REACH,
    LDDT_TOLERANCES,
    lddt,
    likeness,
)
from contactfold.protein.distogram import CONTACT_ANGSTROMS, DISTANCE_EDGES, Distogram
from contactfold.protein.geometry import CA, Floats, contact_distances

WEIGHTS = Path(__file__).parent / "weights" / "estimates.json"

_FAR_APART = 12  # In residues: such pairs decide the fold.
_MOST_RIVALS, _SMOOTHING = 4, np.ones(5) / 5


class Signs(NamedTuple):
    """What tells a good model: `residues` [L, signs], and `whole` [signs]."""

    residues: NDArray[np.float64]
    whole: NDArray[np.float64]


def signs_of(
    sequence: str,
    atoms: Floats,
    rivals: list[Floats],
    guide: Distogram | NDArray[np.int32],
) -> Signs:
    """Compare a model with what guided it, and with models from other starts."""
    distances, length = contact_distances(atoms, sequence), len(sequence)
    kept, far = (
        _expected_agreement(distances, guide)
        if isinstance(guide, Distogram)
        else _met_restraints(distances, guide)
    )
    alpha, others = atoms[:, CA], [one[:, CA] for one in rivals[:_MOST_RIVALS]]
    shared = np.mean([lddt(one, alpha)[0] for one in others], axis=0)
    consensus = np.mean([likeness(one, alpha, quick=True).tm_score for one in others])
    crowding = (distances < LDDT_REACH).sum(1) / 50
    whole = np.array(
        [1, far, kept.mean(), consensus, crowding.mean(), np.log(length / 100)]
    )
    return Signs(
        np.column_stack([np.tile(whole[:4], (length, 1)), kept, shared, crowding]),
        whole,
    )


def estimate(signs: Signs, guide: str) -> tuple[NDArray[np.float64], float]:
    """Return each residue's lDDT [L] from 0 to 100, and the TM-score."""
    weights = _shipped()[guide]
    confidence = 100 * expit(signs.residues @ weights["residues"])
    return confidence, float(expit(signs.whole @ weights["whole"]))


def _expected_agreement(
    distances: Floats, distogram: Distogram
) -> tuple[np.ndarray, float]:
    """Return the lDDT that the distogram expects, by residue and over far pairs."""
    below = np.pad(distogram.distance[:, :-1].astype(float).cumsum(1), [(0, 0), (1, 0)])
    modelled, edges = distances[*distogram.pairs.T], DISTANCE_EDGES[:-1]

    def chance_below(offset: float) -> np.ndarray:
        nearest = np.interp(modelled + offset, edges, range(len(edges))).round()
        return np.asarray(below[range(len(below)), nearest.astype(int)])

    agreement = np.zeros(distances.shape)
    agreement[*distogram.pairs.T] = np.mean(
        [chance_below(bound) - chance_below(-bound) for bound in LDDT_TOLERANCES],
        axis=0,
    )
    near = np.triu(distances < LDDT_REACH, 1)
    agreement *= near
    by_residue = (agreement + agreement.T).sum(1) / (near | near.T).sum(1).clip(1)
    far = np.triu(agreement, _FAR_APART).sum() / (
        np.triu(near, _FAR_APART).sum() + len(near)
    )
    return by_residue, float(far)


def _met_restraints(
    distances: Floats, pairs: NDArray[np.int32]
) -> tuple[np.ndarray, float]:
    """Return how many restraints hold around each residue, and their share in all."""
    holds = distances[*pairs.T] < CONTACT_ANGSTROMS + 1
    counts = np.bincount(pairs[holds].ravel(), minlength=len(distances))
    around = np.convolve(counts, _SMOOTHING)[len(_SMOOTHING) // 2 :][: len(counts)]
    return np.sqrt(around) / 2, float(holds.sum() / (len(pairs) + len(counts) / 10))


@cache
def _shipped() -> dict[str, dict[str, list[float]]]:
    return dict(json.loads(WEIGHTS.read_bytes()))
