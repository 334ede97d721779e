"""From many starts to a few ranked models."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from contactfold import progress
from contactfold.folding.backbone import built
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.geometry import CA, Floats, contact_distances
from contactfold.protein.models import Models
from contactfold.refinement import protocol
from contactfold.refinement.energy import Energy
from contactfold.refinement.estimates import Signs, estimate, signs_of
from contactfold.refinement.minimiser import Fold
from contactfold.refinement.stage import LEAST_RIVALS, RefinementRequest
from contactfold.threads import in_threads

_SPARE_STARTS = 1
_CONTACT_SOFTNESS = 0.8  # In Å.


class Candidate(NamedTuple):
    """A minimised chain [L, 5, 3]. One that is not `offered` only judges the others."""

    atoms: Floats
    energy: float
    offered: bool


def candidates(request: RefinementRequest, threads: int) -> list[Candidate]:
    """Minimise from every start, and put the best first."""
    distogram = request.distogram
    starts = [] if request.starts is None else [*request.starts]
    energy = Energy.of(request.sequence, distogram, request.restraints)
    follow = protocol.from_model if distogram else protocol.from_decoy
    ways: list[Callable[[], Fold]] = [partial(follow, energy, one) for one in starts]
    if distogram:
        wanted = LEAST_RIVALS if len(starts) else max(request.count, LEAST_RIVALS)
        for number in range(wanted + _SPARE_STARTS - len(starts)):
            seed = [request.seed, number]
            ways.append(partial(protocol.from_distances, energy, distogram, seed))
    # Starts run side by side, and a product's rounding must not depend on the cores.
    with threadpool_limits(1, "blas"):
        folds = [*in_threads("folding", lambda way: way(), ways, threads)]
    found = [
        Candidate(_centred(built(fold.torsions)), fold.energy, not 0 < len(starts) <= k)
        for k, fold in enumerate(folds)
    ]
    return sorted(found, key=lambda one: (not one.offered, one.energy))


def judged(request: RefinementRequest, found: list[Candidate]) -> Models:
    """Keep the best, each with its estimates."""
    best = [one for one in found if one.offered][: request.count]
    guide = "distogram" if request.distogram else "restraints"
    estimates = [
        estimate(signs(request, one, found), guide)
        for one in progress.track("judging", best)
    ]
    return Models(
        np.array([one.atoms for one in best]),
        np.array([confidence for confidence, _ in estimates], np.float32),
        np.array([tm_score for _, tm_score in estimates], np.float32),
        np.array([one.energy for one in best], np.float32),
    )


def signs(request: RefinementRequest, own: Candidate, found: list[Candidate]) -> Signs:
    """Gather what one candidate's estimates are made from."""
    guide = request.distogram or request.restraints
    assert guide is not None
    rivals = [other.atoms for other in found if other is not own]
    return signs_of(request.sequence, own.atoms, rivals, guide)


def consensus_of(sequence: str, found: list[Candidate]) -> Floats:
    """Return [L, L]: the mean over the best few of whether a pair touches, softened."""
    distances = [contact_distances(one.atoms, sequence) for one in found[:LEAST_RIVALS]]
    shares = expit((CONTACT_ANGSTROMS - np.array(distances)) / _CONTACT_SOFTNESS)
    return np.asarray(shares.mean(0), np.float32)


def _centred(atoms: Floats) -> Floats:
    return np.asarray(atoms - atoms[:, CA].mean(0))
