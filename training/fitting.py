"""The optimisation of the pair network."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import AdamW, Muon, Optimizer

from contactfold.classification.network import PairNetwork
from training import checkpoint
from training.chains import Chain
from training.examples import Crop, crop_loss
from training.feature_cache import FeatureCache
from training.validation import mean_precision
from training.workers import single_core_workers

_log = logging.getLogger(__name__)

_CROPS_PER_STEP = 4
_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.05
_WARM_UP_STEPS = 60
_DECAYING_SHARE = 0.7
_STEPS_PER_CHECKPOINT = 100
_STEPS_PER_VALIDATION = 1000


class Phase(NamedTuple):
    """A run of steps on crops of one size, from chains of at least some length."""

    steps: int
    crop_size: int
    shortest_chain: int


# Small crops teach the most for their cost; large ones then adapt to long chains.
PHASES = (Phase(3000, 96, 0), Phase(2000, 128, 60), Phase(600, 224, 110))


def fit(
    network: PairNetwork,
    cache: FeatureCache,
    chains: Sequence[Chain],
    tuning: Sequence[Chain],
    state_file: Path,
    phases: Sequence[Phase] = PHASES,
) -> None:
    """Train `network`, going on from `state_file` if an earlier run left one."""
    optimisers = _optimisers(network)
    parameters = list(network.parameters())
    batches = _batches(chains, phases)
    losses = []

    def differentiate(step: int, slot: int) -> tuple[Tensor, ...]:
        rng = np.random.default_rng([step, slot])
        loss = crop_loss(network, cache, batches[step][slot], rng)
        losses.append(loss.item())
        return torch.autograd.grad(loss / _CROPS_PER_STEP, parameters)

    with single_core_workers() as workers:
        for step in range(
            checkpoint.restore(state_file, network, optimisers), len(batches)
        ):
            network.train()
            gradients = workers.map(
                partial(differentiate, step), range(_CROPS_PER_STEP)
            )
            for parameter, *parts in zip(parameters, *gradients, strict=True):
                parameter.grad = torch.stack(parts).sum(0)
            nn.utils.clip_grad_norm_(parameters, 1.0, error_if_nonfinite=True)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = _learning_rate(step, len(batches))
                optimiser.step()

            done = step + 1
            if done % _STEPS_PER_CHECKPOINT == 0 or done == len(batches):
                checkpoint.save(state_file, done, network, optimisers)
                _log.info(
                    "step %d of %d: loss %.3f", done, len(batches), np.mean(losses)
                )
                losses.clear()
            if done % _STEPS_PER_VALIDATION == 0 or done == len(batches):
                precision = mean_precision(network.eval(), cache, tuning)
                _log.info("step %d: long-range top L %.4f", done, precision)


def _optimisers(network: PairNetwork) -> list[Optimizer]:
    """Give the hidden matrices to Muon, and all else to AdamW."""
    hidden = {
        module.weight: None
        for name, module in network.named_modules()
        if isinstance(module, nn.Linear) and not name.startswith("to_")
    }
    others = [
        parameter for parameter in network.parameters() if parameter not in hidden
    ]
    return [
        Muon(list(hidden), weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]


def _batches(chains: Sequence[Chain], phases: Sequence[Phase]) -> list[list[Crop]]:
    """Plan every step, visiting each eligible chain once before any twice."""
    rng = np.random.default_rng(0)
    batches = []
    for phase in phases:
        eligible = [c for c in chains if len(c.sequence) >= phase.shortest_chain]
        order: list[int] = []
        while len(order) < phase.steps * _CROPS_PER_STEP:
            order += rng.permutation(len(eligible)).tolist()
        for _ in range(phase.steps):
            crops = [
                Crop.random(eligible[order.pop()], phase.crop_size, rng)
                for _ in range(_CROPS_PER_STEP)
            ]
            # Largest first, so that the workers finish together.
            batches.append(sorted(crops, key=lambda crop: -len(crop.positions)))
    return batches


def _learning_rate(step: int, steps: int) -> float:
    warming, cooling = (step + 1) / _WARM_UP_STEPS, (1 - step / steps) / _DECAYING_SHARE
    return _LEARNING_RATE * min(1.0, warming, cooling)
