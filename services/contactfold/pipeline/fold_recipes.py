"""From contacts to models."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.errors import InputError
from contactfold.options import Folding, Method, Settings
from contactfold.pipeline.course import Course
from contactfold.pipeline.decoy_recipes import make_decoys, profile_of
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import REFINEMENT
from contactfold.protein.alignment import check_folded_sequence
from contactfold.protein.contacts import (
    MIN_SEPARATION,
    ContactMap,
    pairs_in_range,
    rank,
)
from contactfold.protein.target import Target
from contactfold.refinement.rounds import reranked, tilted
from contactfold.refinement.stage import (
    LEAST_RIVALS,
    RefinementRequest,
    check_relaxable,
)

RESTRAINED_DECOYS = 200
_USUAL_ROUNDS = 1
_RESTRAINTS_PER_RESIDUE = 1.5
_LIKELY_WRONG_BELOW = 0.45


def uses_distogram(target: Target, settings: Settings) -> bool:
    """Tell the default protocol from fragment assembly."""
    return settings.method is Method.FUSION and not target.contacts


def check(target: Target, settings: Settings, folding: Folding) -> None:
    """Refuse what the protocol cannot do."""
    length = check_folded_sequence(target.sequence)
    if folding.relax:
        check_relaxable(target.sequence)
    if not uses_distogram(target, settings):
        limits.check_decoys(settings.decoys or RESTRAINED_DECOYS, length)
        if target.start is not None or folding.rounds:
            raise InputError(
                "start and rounds need fusion's distogram, not a contact list"
            )
    if target.contacts and not len(restraints_of(target.contacts)):
        raise InputError(
            f"contacts: no pair is {MIN_SEPARATION} or more residues apart"
        )


def given(target: Target, settings: Settings, course: Course) -> Prediction:
    """Stand in for a method, when the user brings the contacts."""
    assert target.contacts
    prediction = Prediction.of(target, settings, target.contacts)
    prediction.contacts_given = True
    return prediction


def fold(
    prediction: Prediction, target: Target, folding: Folding, course: Course
) -> None:
    """Add models to the prediction."""
    settings = prediction.settings
    if uses_distogram(target, settings):
        _from_distogram(prediction, target, folding, course)
    else:
        request = assembled(
            target, restraints_of(prediction.contacts), settings, course
        )
        request = replace(request, count=folding.models, relax=folding.relax)
        prediction.models = course.run(REFINEMENT, request).models
    assert prediction.models
    if (expected := prediction.models.estimated_tm[0]) < _LIKELY_WRONG_BELOW:
        prediction.warnings.append(
            f"the estimated TM-score is {expected:.2f}: the fold is likely wrong"
        )


def restraints_of(contacts: ContactMap) -> NDArray[np.int32]:
    """Return the best 1.5L pairs: [n, 2]."""
    length, score = len(contacts.sequence), contacts.score
    allowed = pairs_in_range(length, MIN_SEPARATION)
    # A whole map may have fewer, as when it holds only 1 and 0. A list means them all.
    if not np.isnan(score[allowed]).any() and allowed.any():
        allowed &= score > score[allowed].min()
    best = rank(score, allowed, int(_RESTRAINTS_PER_RESIDUE * length))
    return np.stack(best, 1, dtype=np.int32, casting="unsafe")


def assembled(
    target: Target, restraints: NDArray[np.int32], settings: Settings, course: Course
) -> RefinementRequest:
    """Fold decoys under the Lorentzian bonus, and hand on the best."""
    starts = max(settings.folding.models if settings.folding else 0, LEAST_RIVALS)
    count = max(settings.decoys or RESTRAINED_DECOYS, starts)
    profile, sequence = profile_of(target, settings, course), target.sequence
    decoys = make_decoys(sequence, profile, count, settings.seed, course, restraints)
    best = decoys.lowest(starts).atoms
    return RefinementRequest(
        sequence, 1, settings.seed, restraints=restraints, starts=best
    )


def _from_distogram(
    prediction: Prediction, target: Target, folding: Folding, course: Course
) -> None:
    """Fold, and re-rank the network's own scores; a further round folds from those."""
    rounds = _USUAL_ROUNDS if folding.rounds is None else folding.rounds
    first, distogram = prediction.score, prediction.distogram
    assert distogram
    for turn in range(1, max(rounds, 1) + 1):
        request = RefinementRequest(
            target.sequence,
            folding.models,
            prediction.settings.seed,
            relax=folding.relax and turn >= rounds,
            distogram=distogram if turn == 1 else tilted(distogram, prediction.score),
            starts=None if target.start is None else target.start[None],
        )
        result = course.run(REFINEMENT, request)
        prediction.models = result.models
        if rounds:
            score = reranked(first, result.consensus)
            prediction.contacts = replace(prediction.contacts, score=score)
