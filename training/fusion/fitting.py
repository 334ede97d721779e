"""The optimisation of the pair network."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from contactfold.classification.network import Evidence, PairNetwork
from training import checkpoint
from training.descent import optimisers_of, pace, take_step
from training.fusion.examples import Crop, Example, crop_loss
from training.fusion.feature_cache import FeatureCache
from training.fusion.validation import mean_precision
from training.workers import single_core_workers

_log = logging.getLogger(__name__)

_STEPS_PER_CHECKPOINT = 100
_STEPS_PER_VALIDATION = 2700


def fit(
    network: PairNetwork,
    cache: FeatureCache,
    batches: Sequence[Sequence[Example]],
    tuning: Mapping[str, Sequence[Example]],
    state_file: Path,
    peak_rate: float,
) -> None:
    """Train `network`, going on from `state_file` if an earlier run left one."""
    optimisers = optimisers_of(network)
    parameters = list(network.parameters())
    losses = []

    def gather(step: int) -> list[Future[Evidence]]:
        examples = batches[step] if step < len(batches) else []
        return [
            workers.submit(example.evidence, cache, np.random.default_rng([step, slot]))
            for slot, example in enumerate(examples)
        ]

    def differentiate(crop: Crop, evidence: Future[Evidence]) -> tuple[Tensor, ...]:
        rng = np.random.default_rng(crop.positions)
        loss = crop_loss(network, crop, evidence.result(), rng)
        losses.append(loss.item())
        share = loss / len(batches[0])
        return torch.autograd.grad(share, parameters, materialize_grads=True)

    with single_core_workers() as workers:
        first = checkpoint.restore(state_file, network, optimisers)
        upcoming = gather(first)
        for step in range(first, len(batches)):
            network.train()
            crops = [example.crop for example in batches[step]]
            gradients = workers.map(differentiate, crops, upcoming)
            # Queued behind the gradients, this fills the time that a core would idle.
            upcoming = gather(step + 1)
            for parameter, *parts in zip(parameters, *gradients, strict=True):
                parameter.grad = torch.stack(parts).sum(0)
            take_step(network, optimisers, peak_rate * pace(step, len(batches)))

            done = step + 1
            if done % _STEPS_PER_CHECKPOINT == 0 or done == len(batches):
                checkpoint.save(state_file, done, network, optimisers)
                _log.info(
                    "step %d of %d: loss %.3f", done, len(batches), np.mean(losses)
                )
                losses.clear()
            if done % _STEPS_PER_VALIDATION == 0 or done == len(batches):
                for name, examples in tuning.items():
                    precision = mean_precision(network.eval(), cache, examples)
                    _log.info("step %d: top L %.4f on %s", done, precision, name)
