"""Lets the models' consensus re-rank `fusion`'s contacts."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.contacts import MIN_SEPARATION, pairs_in_range
from contactfold.protein.distogram import CONTACT_BINS, Distogram
from contactfold.protein.geometry import Floats

WEIGHTS = Path(__file__).parent / "weights" / "rounds.json"
_SURE = 1e-6


def inputs_of(score: Floats, consensus: Floats) -> NDArray[np.float64]:
    """Return [L, L, 3]: what the new log odds are a weighted sum of."""
    chances = score.astype(float).clip(_SURE, 1 - _SURE)
    return np.stack(
        [np.log(chances / (1 - chances)), consensus, np.ones_like(score)], -1
    )


def reranked(score: Floats, consensus: Floats) -> Floats:
    """Return new probabilities [L, L]. Pairs near the diagonal keep theirs."""
    chances = 1 / (1 + np.exp(-inputs_of(score, consensus) @ _shipped()))
    apart = pairs_in_range(len(score), MIN_SEPARATION)
    return np.where(apart | apart.T, chances, score).astype(np.float32)


def tilted(distogram: Distogram, score: Floats) -> Distogram:
    """Move each pair's weight across 8 Å, until it touches as `score` says."""
    wanted, chances = score[*distogram.pairs.T], distogram.distance.astype(np.float32)
    for part, share in (
        (chances[:, :CONTACT_BINS], wanted),
        (chances[:, CONTACT_BINS:], 1 - wanted),
    ):
        part *= (share / part.sum(1).clip(_SURE))[:, None]
    return replace(distogram, distance=chances.astype(np.float16))


@cache
def _shipped() -> list[float]:
    return list(json.loads(WEIGHTS.read_bytes()))
