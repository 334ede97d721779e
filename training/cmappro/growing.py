"""Grows a deep stack, one level and one epoch at a time."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from contactfold.classification.cmappro.stack import (
    Level,
    Statics,
    Windows,
    climb,
    scored_pairs,
)
from contactfold.evaluation.precision import measure
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.geometry import Floats
from training.cmappro.labels import Solved

_NEGATIVE_SHARE = 0.2
_RATE, _LAST_RATE, _CHAINS_PER_STEP, _WEIGHT_DECAY = 3e-3, 2e-4, 2, 0.1


@dataclass(frozen=True, eq=False)
class Lesson:
    """One chain's inputs, and its true distances [L, L]."""

    windows: Windows
    distances: Floats

    @classmethod
    def of(cls, solved: Solved, statics: Statics) -> Lesson:
        """Pair them."""
        return cls(Windows.of(statics), solved.distances().astype(np.float16))

    def score(self, logits: Tensor) -> Floats:
        """Lay the logits of `scored_pairs` out as an upper triangle."""
        score = np.zeros(self.distances.shape, np.float32)
        score[*scored_pairs(len(score)).numpy().T] = logits
        return score

    def precision(self, logits: Tensor) -> float:
        """Return the long-range top L/5."""
        return (
            measure(self.score(logits), self.distances)["long", "L/5"].precision or 0.0
        )


def grown(
    lessons: Sequence[Lesson], seed: int, *, is_deep: bool = True
) -> Iterator[Level]:
    """Yield level after level, each begun from the last one's weights.

    If not `is_deep`, no level sees a map: they are the epochs of one plain network.
    """
    rng = np.random.default_rng(seed)
    level = _untrained(seed)
    optimiser = torch.optim.AdamW(
        level.parameters(), weight_decay=_WEIGHT_DECAY, fused=True
    )
    maps = [torch.zeros(one.distances.shape, dtype=torch.bfloat16) for one in lessons]
    while True:
        steps = np.array_split(
            rng.permutation(len(lessons)), -(-len(lessons) // _CHAINS_PER_STEP)
        )
        for rate, chosen in zip(
            np.linspace(_RATE, _LAST_RATE, len(steps)), steps, strict=True
        ):
            optimiser.zero_grad()
            for place in chosen:
                torch.autograd.backward(_loss(level, lessons[place], maps[place], rng))
            optimiser.param_groups[0]["lr"] = float(rate)
            optimiser.step()
        yield copy.deepcopy(level).requires_grad_(False)
        for lesson, below in zip(lessons if is_deep else (), maps, strict=False):
            next(climb([level], lesson.windows, below))


def _untrained(seed: int) -> Level:
    """Draw weights from a generator of their own, since folds train side by side."""
    level, generator = Level(), torch.Generator().manual_seed(seed)
    for parameter in level.parameters():
        bound = parameter.shape[-1] ** -0.5 if parameter.ndim > 1 else 0
        parameter.data.uniform_(-bound, bound, generator=generator)
    return level


def _loss(
    level: Level, lesson: Lesson, below: Tensor, rng: np.random.Generator
) -> Tensor:
    pairs = scored_pairs(len(below)).numpy()
    distances = lesson.distances[*pairs.T].astype(np.float32)
    is_drawn = rng.random(len(pairs), np.float32) < _NEGATIVE_SHARE
    kept = (distances < CONTACT_ANGSTROMS) | (is_drawn & ~np.isnan(distances))
    logits = level(lesson.windows, below, torch.from_numpy(pairs[kept]))
    truth = torch.from_numpy(distances[kept] < CONTACT_ANGSTROMS).float()
    summed = functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
    return summed / len(below)
