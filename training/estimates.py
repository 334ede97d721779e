"""Fits what judges a model, and the re-ranking of contacts, on validation chains."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from contactfold.evaluation.precision import measure
from contactfold.evaluation.superposition import lddt, likeness
from contactfold.files import whole_file
from contactfold.options import Model, Settings
from contactfold.pipeline import recipes
from contactfold.pipeline.course import Course
from contactfold.pipeline.fold_recipes import assembled, restraints_of
from contactfold.pipeline.stages import Embedded
from contactfold.protein.alignment import Alignment
from contactfold.protein.alphabet import encode
from contactfold.protein.contacts import MIN_SEPARATION, pairs_in_range
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.geometry import CA, Floats, contact_distances
from contactfold.protein.target import Target
from contactfold.refinement import estimates, rounds
from contactfold.refinement.estimates import Signs
from contactfold.refinement.ranking import candidates, consensus_of, signs
from contactfold.refinement.stage import RefinementRequest
from training.chains import Chain, tuning_chains
from training.energy.subjects import ONE_CORE, on_all_cores
from training.reserve import is_whole

_log = logging.getLogger(__name__)

_LONGEST, _LONGEST_ASSEMBLED, _DECOYS = 260, 130, 20
_RIDGE = 0.02


class Outcome(NamedTuple):
    """A first-ranked model: its signs, the truth, and its ensemble's consensus."""

    signs: Signs
    lddt: np.ndarray
    tm_score: float
    consensus: Floats


def train(data: Path, work: Path) -> None:
    """Make both files. Every third chain gets `small`, so that some folds fail."""
    chains = [
        c for c in tuning_chains(data) if is_whole(c) and len(c.sequence) <= _LONGEST
    ]
    engine = Embedded(ONE_CORE)

    def run(place: int) -> tuple[Floats, Outcome, Outcome | None]:
        chain, settings = (
            chains[place],
            Settings(model=Model.SMALL if place % 3 == 2 else Model.LARGE),
        )
        target = Target(chain.name, Alignment(encode(chain.sequence)[None]))
        prediction = recipes.predict(target, settings, engine)
        own = _outcome(
            chain, RefinementRequest(chain.sequence, 1, distogram=prediction.distogram)
        )
        if len(chain.sequence) > _LONGEST_ASSEMBLED:
            return prediction.score, own, None
        restraints = restraints_of(prediction.contacts)
        request = assembled(
            target, restraints, replace(settings, decoys=_DECOYS), Course(engine)
        )
        return prediction.score, own, _outcome(chain, request)

    scores, minimised, by_assembly = zip(
        *on_all_cores(run, range(len(chains))), strict=True
    )
    fits = {
        "distogram": _fitted(minimised),
        "restraints": _fitted([*filter(None, by_assembly)]),
    }
    _write(estimates.WEIGHTS, fits)
    _write(rounds.WEIGHTS, _reranking(chains, scores, minimised))


def _outcome(chain: Chain, request: RefinementRequest) -> Outcome:
    found = candidates(request, 1)
    ours, true = found[0].atoms[:, CA], chain.atoms[:, CA]
    return Outcome(
        signs(request, found[0], found),
        lddt(ours, true)[0],
        likeness(ours, true).tm_score,
        consensus_of(chain.sequence, found),
    )


def _fitted(outcomes: Sequence[Outcome]) -> dict[str, list[float]]:
    by_residue = np.concatenate([one.signs.residues for one in outcomes])
    whole, tm_scores = (
        np.array([one.signs.whole for one in outcomes]),
        [one.tm_score for one in outcomes],
    )
    _log.info("%d models, of mean TM-score %.3f", len(outcomes), np.mean(tm_scores))
    return {
        "residues": _logistic(
            by_residue, np.concatenate([one.lddt for one in outcomes])
        ),
        "whole": _logistic(whole, np.array(tm_scores)),
    }


def _logistic(inputs: np.ndarray, shares: np.ndarray) -> list[float]:
    def errors(weights: np.ndarray) -> np.ndarray:
        return np.append(expit(inputs @ weights) - shares, _RIDGE * weights[1:])

    weights = least_squares(errors, np.zeros(inputs.shape[1])).x
    _log.info("correlation %.3f", np.corrcoef(expit(inputs @ weights), shares)[0, 1])
    return list(weights.round(4).tolist())


def _reranking(
    chains: Sequence[Chain], scores: Sequence[Floats], outcomes: Sequence[Outcome]
) -> list[float]:
    inputs = [
        rounds.inputs_of(s, one.consensus)
        for s, one in zip(scores, outcomes, strict=True)
    ]
    true = [contact_distances(chain.atoms, chain.sequence) for chain in chains]
    apart = [pairs_in_range(len(one), MIN_SEPARATION) for one in true]
    rows = np.concatenate([one[kept] for one, kept in zip(inputs, apart, strict=True)])
    distances = np.concatenate(
        [one[kept] for one, kept in zip(true, apart, strict=True)]
    )
    fit = LogisticRegression(fit_intercept=False).fit(
        rows, distances < CONTACT_ANGSTROMS
    )
    for name, maps in (
        ("before", scores),
        ("after", [one @ fit.coef_[0] for one in inputs]),
    ):
        tops = [
            measure(*pair)["long", "L"].precision or 0
            for pair in zip(maps, true, strict=True)
        ]
        _log.info("top L %s a round: %.4f", name, np.mean(tops))
    return list(fit.coef_[0].round(4).tolist())


def _write(path: Path, value: Any) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(json.dumps(value) + "\n")
