"""Weighs the energy's terms by how well each tells better decoys from worse."""

import json
import logging
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.decoys.energy import COMPACTNESS, RESTRAINTS, STERICS, TERMS
from contactfold.decoys.protocol import SCHEDULE, Leg, Weights
from contactfold.files import whole_file
from contactfold.protein.geometry import Floats
from training.energy.subjects import Subject, on_all_cores

_log = logging.getLogger(__name__)

FIRST_GUESS = {
    "torsions": 0.4,
    "compactness": 3.0,
    "restraints": -3.0,
    "near burial": 0.35,
    "wide burial": 0.35,
    "residue pairs": 1.5,
    "contact order": -0.05,
    "sterics": 1.0,
    "hydrogen bonds": -2.5,
    "parallel strands": -2.0,
    "antiparallel strands": -2.0,
    "strand order": -0.3,
    "crossovers": 1.0,
}
RESTRAINTS_IN_RANKING = -5.0
"""Both restraint weights were chosen by folding validation chains from noisy lists."""
_ROUNDS, _SUBJECTS_PER_ROUND, _DECOYS = 9, 100, 10
_LEAST_COMPACTNESS = 0.5
_STEP, _RIDGE, _ROUNDS_RECALLED = 0.25, 0.03, 3
# Annealing leaves few clashes, so decoys cannot show what more of them would cost.
_HELD = [RESTRAINTS, STERICS]


class Trials(NamedTuple):
    """Decoys of many chains: `terms` [chains, decoys, TERMS], and their `quality`."""

    terms: Floats
    quality: Floats


def hurried(share: float) -> list[Leg]:
    """Return the schedule with a share of its moves."""
    return [
        leg._replace(phase=leg.phase._replace(sweeps=leg.phase.sweeps * share))
        for leg in SCHEDULE
    ]


def fit_sampling_weights(subjects: Sequence[Subject], effort: float) -> Floats:
    """Fold, lean the weights toward what marked the better decoys, and fold again."""
    weights = np.array([FIRST_GUESS.get(term, 0) for term in TERMS], np.float32)
    recent: list[Trials] = []
    in_turn = cycle(subjects)
    for turn in range(_ROUNDS):
        chosen = [*islice(in_turn, _SUBJECTS_PER_ROUND)]
        recent.append(trials(chosen, weights, hurried(effort), turn))
        pooled = Trials(
            *map(np.concatenate, zip(*recent[-_ROUNDS_RECALLED:], strict=True))
        )
        leaning = weights + _STEP * (telling_weights(pooled, weights) - weights)
        weights = _scaled_like(leaning, weights, pooled)
        _log.info("round %d: quality %.2f", turn, recent[-1].quality.mean())
    return compacting(weights)


def compacting(weights: Floats) -> Floats:
    """Keep a pull inward: short chains do without, but long ones need it."""
    kept = weights.copy()
    kept[COMPACTNESS] = max(kept[COMPACTNESS], _LEAST_COMPACTNESS)
    return kept


def trials(
    subjects: Sequence[Subject], weights: Floats, schedule: list[Leg], seed: int
) -> Trials:
    """Fold a few decoys of each subject."""

    def fold(subject: Subject) -> tuple[list[Floats], list[float]]:
        assembler = subject.assembler()
        made = [assembler.fold([seed, k], weights, schedule) for k in range(_DECOYS)]
        return [terms for _, terms in made], [
            subject.quality(atoms) for atoms, _ in made
        ]

    return Trials(*map(np.array, zip(*on_all_cores(fold, subjects), strict=True)))


def telling_weights(seen: Trials, like: Floats) -> Floats:
    """Regress quality on the terms, within each chain, on the scale of `like`."""
    terms, quality = _centred(seen.terms), _centred(seen.quality[..., None])[:, 0]
    spread = np.maximum(terms.std(0), 1e-6)
    scaled = terms / spread
    gram = scaled.T @ scaled + _RIDGE * len(scaled) * np.eye(len(TERMS))
    return _scaled_like(np.linalg.solve(gram, scaled.T @ -quality) / spread, like, seen)


def write_weights(weights: Weights, path: Path) -> None:
    """Write each term's two weights on a line."""
    rows = zip(TERMS, np.array(weights, float).T.round(4).tolist(), strict=True)
    lines = ",\n".join(f"  {json.dumps(term)}: {pair}" for term, pair in rows)
    with whole_file(path) as scratch:
        scratch.write_text(f"{{\n{lines}\n}}\n")


def _centred(values: Floats) -> NDArray[np.float64]:
    """Compare decoys only with others of their chain, which all count alike."""
    centred = values - values.mean(1, keepdims=True, dtype=float)
    return np.asarray(centred.reshape(-1, values.shape[-1]))


def _scaled_like(weights: NDArray[np.floating], like: Floats, seen: Trials) -> Floats:
    """Keep the energy's spread, so that the temperatures keep their meaning."""
    terms = _centred(seen.terms)
    scaled = weights * (terms @ like).std() / (terms @ weights).std()
    scaled[_HELD] = like[_HELD]
    return np.asarray(scaled, np.float32)
