"""Which examples the network sees, and in what order."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from contactfold.limits import MAX_FUSED_ROWS
from contactfold.options import Model
from training.chains import Chain, homologues
from training.fusion.examples import Crop, Example

_EXAMPLES_PER_STEP = 4
_SIMULATED_DEPTHS = (10, 2500)
_WHOLE_DEPTH_SHARE = 0.65


class Phase(NamedTuple):
    """A run of steps on crops of one size, from chains of at least some length."""

    steps: int
    crop_size: int
    shortest_chain: int


@dataclass(frozen=True)
class Kind:
    """One kind of example.

    Attributes:
        share: Of all the examples of its course.
        chains: Each is visited once, for each time it is listed, before any again.
    """

    share: float
    chains: Sequence[Chain]
    model: Model
    with_alignment: bool


def deep_ones_repeated(families: Sequence[Chain]) -> list[Chain]:
    """List a family once at 30 rows and six times at 4,000: the deep ones are few."""
    return [
        family
        for family in families
        if family.alignment
        for _ in range(max(1, round(len(homologues(family.alignment)) ** 0.4 / 4.5)))
    ]


def plan(kinds: Sequence[Kind], phases: Sequence[Phase]) -> list[list[Example]]:
    """Lay out every step of a course."""
    rng, batches = np.random.default_rng(0), []
    shares = [kind.share for kind in kinds]
    for phase in phases:
        streams = [_examples(kind, phase, rng) for kind in kinds]
        for drawn in rng.choice(
            len(kinds), (phase.steps, _EXAMPLES_PER_STEP), p=shares
        ):
            examples = [next(streams[kind]) for kind in drawn]
            # Largest first, so that the workers finish together.
            batches.append(sorted(examples, key=lambda one: -len(one.crop.positions)))
    return batches


def _examples(kind: Kind, phase: Phase, rng: np.random.Generator) -> Iterator[Example]:
    eligible = [c for c in kind.chains if len(c.sequence) >= phase.shortest_chain]
    while True:
        for place in rng.permutation(len(eligible)):
            chain = eligible[place]
            depth = _depth(chain, rng) if kind.with_alignment else 1
            yield Example(Crop.random(chain, phase.crop_size, rng), kind.model, depth)


def _depth(chain: Chain, rng: np.random.Generator) -> int:
    if not chain.alignment:
        return round(math.exp(rng.uniform(*np.log(_SIMULATED_DEPTHS))))
    whole = min(len(homologues(chain.alignment)), MAX_FUSED_ROWS)
    if rng.random() < _WHOLE_DEPTH_SHARE:
        return whole
    return round(math.exp(rng.uniform(np.log(2), np.log(whole))))
