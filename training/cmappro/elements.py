"""Trains the coarse predictor and the four alignment predictors."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from contactfold.classification.cmappro.coarse import CoarseNetwork, element_features
from contactfold.classification.cmappro.registers import CASES, Registers, cells_of
from training.cmappro.labels import Solved
from training.descent import descend, shuffled_batches

_COARSE_EPOCHS, _COARSE_RATE, _ELEMENTS_PER_BATCH, _MOST_ELEMENTS = 8, 4e-3, 256, 30
_REGISTER_STEPS, _REGISTER_RATE, _MEETINGS_PER_BATCH = 1200, 5e-3, 48


class _Meeting(NamedTuple):
    """Two elements' profiles, and the cell of their closest residues, row by row."""

    first: Tensor
    second: Tensor
    closest: int


def fit_coarse(
    network: CoarseNetwork, solved: Sequence[Solved], state_file: Path
) -> None:
    """Learn each pair's class, from batches of chains with equally many elements."""
    usable = [one for one in solved if 2 <= len(one.reading.spans) <= _MOST_ELEMENTS]
    features = {
        one: element_features(one.reading.profile, one.reading.spans) for one in usable
    }
    batches = shuffled_batches(
        usable, lambda one: len(one.reading.spans), _ELEMENTS_PER_BATCH, _COARSE_EPOCHS
    )

    def loss_at(step: int) -> Tensor:
        logits = network(torch.stack([features[one] for one in batches[step]]))
        truth = torch.from_numpy(np.array([one.meetings for one in batches[step]]))
        n, m = torch.triu_indices(len(truth[0]), len(truth[0]), 1)
        return functional.cross_entropy(
            logits[:, n, m].flatten(0, 1), truth[:, n, m].flatten()
        )

    descend(network, loss_at, len(batches), _COARSE_RATE, state_file)


def fit_registers(
    networks: Registers, solved: Sequence[Solved], state_file: Path
) -> None:
    """Make the true shift and phase of each pair that touches as likely as can be."""
    by_case: list[list[_Meeting]] = [[] for _ in CASES]
    for one in solved:
        profile, spans, distances = (
            one.reading.profile,
            one.reading.spans,
            one.distances(),
        )
        for case, (state, way) in enumerate(CASES):
            alike = np.outer(*[spans[:, 0] == state] * 2) & (one.meetings == way)
            for pair in np.argwhere(np.triu(alike, 1)):
                rows, columns = (slice(*spans[element, 1:]) for element in pair)
                closest = int(np.nanargmin(distances[rows, columns]))
                by_case[case].append(_Meeting(profile[rows], profile[columns], closest))

    def loss_at(step: int) -> Tensor:
        rng, losses = np.random.default_rng(step), []
        for network, meetings, (_, way) in zip(networks, by_case, CASES, strict=True):
            drawn = [
                meetings[k]
                for k in rng.integers(len(meetings), size=_MEETINGS_PER_BATCH)
            ]
            parts = [part for meeting in drawn for part in meeting[:2]]
            stops = np.cumsum([len(part) for part in parts])
            spans = np.stack([stops, np.append(0, stops[:-1]), stops], 1)
            sizes = [0] + [len(one.first) * len(one.second) for one in drawn[:-1]]
            true = np.cumsum(sizes) + [one.closest for one in drawn]
            cells = cells_of(spans[::2], spans[1::2], way)
            losses.append(-network(torch.cat(parts), cells)[true].mean())
        return torch.stack(losses).mean()

    descend(networks, loss_at, _REGISTER_STEPS, _REGISTER_RATE, state_file)
