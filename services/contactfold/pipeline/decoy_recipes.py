"""`counting` and `epcmap`: contacts from an ensemble of decoys."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.classification.epcmap.combination import Sources, shipped_combination
from contactfold.classification.epcmap.stage import SvmRequest
from contactfold.classification.local.stage import LocalRequest
from contactfold.coevolution.stage import CoevolutionRequest
from contactfold.decoys.stage import DecoyRequest, RescoringRequest, shard_size
from contactfold.errors import InputError
from contactfold.featurization.stage import FeaturizationRequest, check_size
from contactfold.options import USUAL_DECOYS, Method, Settings
from contactfold.pipeline.course import Course
from contactfold.pipeline.ensemble import Ensemble
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import (
    COEVOLUTION,
    DECOYS,
    FEATURIZATION,
    LOCAL,
    RESCORING,
    SVM,
)
from contactfold.protein.alignment import Profile, check_folded_sequence
from contactfold.protein.contacts import ContactMap
from contactfold.protein.decoys import Decoys, usually_kept
from contactfold.protein.target import Target


def check(target: Target, settings: Settings) -> None:
    """Refuse an ensemble that is too large."""
    length = check_folded_sequence(target.sequence)
    if target.decoys is not None and settings.decoys:
        raise InputError("decoys and decoy_dir exclude each other")
    count, kept = _sizes(target, settings)
    limits.check_decoys(count, length)
    if settings.features or settings.method is Method.EPCMAP:
        check_size(kept, length)


def counting(target: Target, settings: Settings, course: Course) -> Prediction:
    """Score a pair by the share of the best decoys in which it touches."""
    ensemble = ensemble_of(target, settings, course)
    if settings.features:
        ensemble = featurized(ensemble, target, settings, course)
    score = ensemble.decoys.contact_frequencies(target.sequence)
    return _prediction(target, settings, score, ensemble)


def epcmap(target: Target, settings: Settings, course: Course) -> Prediction:
    """Combine the SVMs' verdict, the decoys' consensus and GREMLIN."""
    ensemble = featurized(
        ensemble_of(target, settings, course), target, settings, course
    )
    score = shipped_combination().probability(
        sources(ensemble, target, settings, course)
    )
    if not settings.features:
        ensemble = replace(ensemble, features=None)
    return _prediction(target, settings, score, ensemble)


def profile_of(target: Target, settings: Settings, course: Course) -> Profile:
    """Return the user's profile, else the alignment's, else the query's own."""
    if target.profile or target.alignment.depth == 1:
        return target.profile or Profile.of_query(target.sequence)
    request = CoevolutionRequest(target.alignment, None, settings.seed)
    return course.run(COEVOLUTION, request).profile


def make_decoys(
    sequence: str,
    profile: Profile,
    count: int,
    seed: int,
    course: Course,
    restraints: NDArray[np.int32] | None = None,
) -> Decoys:
    """Predict fragments, and assemble them in shards."""
    local = course.run(LOCAL, LocalRequest(sequence, profile, seed)).local
    size = shard_size(len(sequence))
    shards = [
        DecoyRequest(sequence, local, seed, first, min(size, count - first), restraints)
        for first in range(0, count, size)
    ]
    return Decoys.joined([shard.decoys for shard in course.run_all(DECOYS, shards)])


def ensemble_of(target: Target, settings: Settings, course: Course) -> Ensemble:
    """Make decoys, or take the user's, and keep the best."""
    sequence, decoys = target.sequence, target.decoys
    profile, (count, kept) = (
        profile_of(target, settings, course),
        _sizes(target, settings),
    )
    if decoys is None:
        decoys = make_decoys(sequence, profile, count, settings.seed, course)
    elif decoys.energies is None:
        local = course.run(LOCAL, LocalRequest(sequence, profile, settings.seed)).local
        scored = course.run(RESCORING, RescoringRequest(sequence, local, decoys.atoms))
        decoys = replace(decoys, energies=scored.energies)
    return Ensemble(sequence, decoys.lowest(kept), profile)


def featurized(
    ensemble: Ensemble, target: Target, settings: Settings, course: Course
) -> Ensemble:
    """Add the features of every contact."""
    information = couplings(target, Method.MI, settings, course)
    request = FeaturizationRequest(
        target.sequence, ensemble.decoys.atoms, ensemble.profile, information
    )
    features = course.run(FEATURIZATION, request).features
    return replace(ensemble, features=features, information=information)


def sources(
    ensemble: Ensemble, target: Target, settings: Settings, course: Course
) -> Sources:
    """Gather what the combined score is made of."""
    features, length = ensemble.features, len(target.sequence)
    assert features
    verdicts = course.run(SVM, SvmRequest(features.values)).probabilities
    return Sources(
        np.stack([features.mean_by_pair(one, length) for one in verdicts.T]),
        ensemble.decoys.contact_frequencies(target.sequence),
        couplings(target, Method.GREMLIN, settings, course),
        target.alignment.depth,
    )


def couplings(
    target: Target, method: Method, settings: Settings, course: Course
) -> NDArray[np.float32]:
    """Return a coevolution method's scores [L, L]; zeros if there are no homologues."""
    if target.alignment.depth == 1:
        return np.zeros((len(target.sequence),) * 2, np.float32)
    request = CoevolutionRequest(target.alignment, method, settings.seed)
    score = course.run(COEVOLUTION, request).score
    assert score is not None
    return score


def _sizes(target: Target, settings: Settings) -> tuple[int, int]:
    """Return how many decoys there are, and how many are kept."""
    count = len(target.decoys) if target.decoys else settings.decoys or USUAL_DECOYS
    return count, min(settings.keep or usually_kept(count), count)


def _prediction(
    target: Target, settings: Settings, score: NDArray[np.float32], ensemble: Ensemble
) -> Prediction:
    prediction = Prediction.of(target, settings, ContactMap(target.sequence, score))
    prediction.ensemble = ensemble
    prediction.profile = ensemble.profile if ensemble.profile.neff > 1 else None
    return prediction
