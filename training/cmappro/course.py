"""Trains the element predictors, grows a stack for each fold, and calibrates them."""

import logging
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

from contactfold.classification.cmappro.predictor import (
    WEIGHTS,
    Cmappro,
    Reading,
    ranges_of,
)
from contactfold.classification.cmappro.stack import Level, climb, scored_pairs
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from training.chains import Chain, read_chains, read_families
from training.cmappro.elements import fit_coarse, fit_registers
from training.cmappro.growing import Lesson, grown
from training.cmappro.labels import Solved
from training.descent import ship
from training.evidence import best_profile, some_profile
from training.workers import single_core_workers

_log = logging.getLogger(__name__)

FOLDS, GROWN_DEPTH = 10, 6
_CHAINS_PER_FOLD, _LENGTHS = 1500, range(50, 221)
_PLAIN_EPOCHS = 4
_BARE_SHARE = 0.05


class Design(NamedTuple):
    """Which features a predictor reads, and whether it is a stack or one network."""

    coarse: bool
    registers: bool
    is_deep: bool

    def shown(self, lesson: Lesson) -> Lesson:
        """Put zeros in place of what it does not read."""
        windows = lesson.windows
        hidden = [name for name in ("coarse", "registers") if not getattr(self, name)]
        zeros = {name: torch.zeros_like(getattr(windows, name)) for name in hidden}
        return Lesson(windows._replace(**zeros), lesson.distances)


WHOLE = Design(True, True, True)
ABLATIONS = {
    "NN + CA": Design(True, True, False),
    "DNN": Design(False, False, True),
    "NN + C": Design(True, False, False),
    "NN + A": Design(False, True, False),
    "NN": Design(False, False, False),
}


@dataclass(frozen=True)
class School:
    """The training chains, and what has been learnt so far, which `work` keeps."""

    data: Path
    work: Path

    @cached_property
    def solved(self) -> list[Solved]:
        """Each training chain, read through one kind of profile."""
        chains = read_chains(self.data, "train") + read_families(self.data, "train")
        rng = np.random.default_rng(0)
        profiles = (some_profile(chain, _BARE_SHARE, rng) for chain in chains)
        return [
            Solved(c, Reading.of(c.sequence, p))
            for c, p in zip(chains, profiles, strict=True)
        ]

    @cached_property
    def model(self) -> Cmappro:
        """The element predictors, with no stack yet."""
        torch.manual_seed(0)
        model = Cmappro(0, 0)
        fit_coarse(model.coarse, self.solved, self.work / "coarse.safetensors")
        fit_registers(model.registers, self.solved, self.work / "registers.safetensors")
        return model.eval()

    def lessons(self, fold: int) -> list[Lesson]:
        """Draw a fold's chains. None has a topology that belongs to the fold."""
        allowed = [
            one
            for one in self.solved
            if len(one.chain.sequence) in _LENGTHS and fold not in folds_of(one.chain)
        ]
        drawn = np.random.default_rng(fold).permutation(len(allowed))[:_CHAINS_PER_FOLD]
        return [self.lesson_of(allowed[place]) for place in drawn]

    def lesson_of(self, solved: Solved) -> Lesson:
        """Run the element predictors on a chain."""
        return Lesson.of(solved, self.model.statics(solved.reading))

    def stack(self, fold: int, design: Design = WHOLE) -> nn.ModuleList:
        """Grow a stack, unless `work` holds it."""
        path = (
            self.work
            / f"stack-{fold}-{''.join(f'{flag:d}' for flag in design)}.safetensors"
        )
        depth = GROWN_DEPTH if design.is_deep else _PLAIN_EPOCHS
        if not path.exists():
            lessons = [*map(design.shown, self.lessons(fold))]
            ship(
                nn.ModuleList(
                    islice(grown(lessons, fold, is_deep=design.is_deep), depth)
                ),
                path,
            )
            _log.info("grew %s", path.stem)
        levels = nn.ModuleList(Level() for _ in range(depth))
        levels.load_state_dict(load_file(path))
        return levels.requires_grad_(False)


def folds_of(chain: Chain) -> set[int]:
    """Return the folds that its topologies belong to; none if it has no label."""
    return {zlib.crc32(topology.encode()) % FOLDS for topology in chain.topologies}


def best_read(chains: Sequence[Chain]) -> list[Solved]:
    """Read each chain through its fullest profile."""
    return [Solved(one, Reading.of(one.sequence, best_profile(one))) for one in chains]


def by_depth(stacks: Sequence[nn.Module], lesson: Lesson) -> Tensor:
    """Return the stacks' mean logits at each level: [depth, pairs]."""
    climbs = (
        climb([*stack.children()], lesson.windows, torch.zeros(lesson.distances.shape))
        for stack in stacks
    )
    return torch.stack([torch.stack([*each]) for each in climbs]).mean(0)


def train(data: Path, work: Path) -> None:
    """Make the shipped weights."""
    school = School(data, work / "cmappro")
    with single_core_workers() as workers:
        validation = [
            *map(school.lesson_of, best_read(read_chains(data, "validation")))
        ]
        stacks = [*workers.map(school.stack, range(FOLDS))]
        logits = [*workers.map(lambda lesson: by_depth(stacks, lesson), validation)]
    precisions = np.mean(
        [
            [*map(one.precision, each)]
            for one, each in zip(validation, logits, strict=True)
        ],
        axis=0,
    )
    depth, model = int(precisions.argmax()) + 1, school.model
    _log.info("top L/5 by depth: %s", precisions.round(3).tolist())
    model.stacks.extend(stack[:depth] for stack in stacks)
    model.calibration[:] = _calibration(
        validation, [each[depth - 1] for each in logits]
    )
    ship(model, WEIGHTS)


def _calibration(lessons: Sequence[Lesson], logits: Sequence[Tensor]) -> Tensor:
    """Fit a slope and an intercept for each range of separation."""
    pairs = [scored_pairs(len(one.distances)) for one in lessons]
    true = np.concatenate(
        [one.distances[*own.numpy().T] for one, own in zip(lessons, pairs, strict=True)]
    )
    ranges, raw = (
        ranges_of(torch.cat(pairs).diff()[:, 0]).numpy(),
        torch.cat([*logits]).numpy(),
    )
    fits = [
        LogisticRegression().fit(raw[kept, None], true[kept] < CONTACT_ANGSTROMS)
        for place in np.unique(ranges)
        for kept in [(ranges == place) & ~np.isnan(true)]
    ]
    return torch.tensor([[fit.coef_[0, 0], fit.intercept_[0]] for fit in fits])
