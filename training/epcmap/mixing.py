"""Fits the combined score's weights, and its calibration, on validation families."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn.isotonic import IsotonicRegression

from contactfold.classification.epcmap.combination import Mix, Sources
from contactfold.protein.contacts import SEPARATIONS, pairs_in_range, rank
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.geometry import Floats

_ALPHAS = np.linspace(0, 1, 11).round(2).tolist()
_BETAS = (1 / (1 + np.geomspace(0.05, 50, 25))).round(3).tolist()
# Top L/5 alone is too noisy on so few families.
_TOPS, _RANGES = (0.1, 0.2, 0.35, 0.5), ("long", "long", "medium")
_KNOT_RANKS = np.geomspace(1e-3, 1, 14)
_FAR_OUT = 1e3


class Case(NamedTuple):
    """What is known of a family at one depth, and its native's distances."""

    sources: Sources
    distances: Floats


def fit_mix(cases: Sequence[Case]) -> Mix:
    """Search a grid for the best precision, with and without the SVMs."""

    def best(grid: Iterable[tuple[float, float]]) -> tuple[float, float]:
        return max(
            grid, key=lambda pair: sum(_precision(case, *pair) for case in cases)
        )

    alpha, beta = best(product(_ALPHAS, _BETAS))
    curves = {name: _curve(cases, name, alpha, beta) for name in SEPARATIONS}
    return Mix(alpha, beta, best(product([0.0], _BETAS))[1], curves)


def _precision(case: Case, alpha: float, beta: float) -> float:
    score, length, total = case.sources.mixed(alpha, beta), len(case.distances), 0.0
    for name in _RANGES:
        ranked = case.distances[rank(score, _resolved(case, name), length)]
        hits = ranked < CONTACT_ANGSTROMS
        total += sum(hits[: int(top * length)].sum() / (top * length) for top in _TOPS)
    return total


def _curve(
    cases: Sequence[Case], name: str, alpha: float, beta: float
) -> list[list[float]]:
    """Map scores to probabilities, by a rising line, which keeps the order."""
    scores = np.concatenate(
        [c.sources.mixed(alpha, beta)[_resolved(c, name)] for c in cases]
    )
    hits = (
        np.concatenate([c.distances[_resolved(c, name)] for c in cases])
        < CONTACT_ANGSTROMS
    )
    order = np.argsort(-scores, kind="stable")
    groups = np.split(
        order, np.unique((_KNOT_RANKS[:-1] * len(order)).astype(int) + 1)
    )[::-1]
    knots, first = np.unique([scores[one].mean() for one in groups], return_index=True)
    shares = [(hits[groups[k]].sum() + 0.5) / (len(groups[k]) + 1) for k in first]
    chances = IsotonicRegression().fit_transform(knots, shares)
    chances = 0.98 * chances + 0.02 * chances[-1] * np.linspace(0, 1, len(knots)) ** 4
    beyond = knots[-1] + np.ptp(knots) * np.array([0.5, _FAR_OUT])
    return [
        np.r_[-_FAR_OUT, knots, beyond].round(6).tolist(),
        np.r_[0, chances, (1 + chances[-1]) / 2, 1].round(6).tolist(),
    ]


def _resolved(case: Case, name: str) -> np.ndarray:
    within = pairs_in_range(len(case.distances), *SEPARATIONS[name])
    return np.asarray(within & ~np.isnan(case.distances))
