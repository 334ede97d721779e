"""The optimisation of the pair network."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import AdamW, Muon, Optimizer

from contactfold.classification.network import Evidence, PairNetwork
from training import checkpoint
from training.examples import Crop, Example, crop_loss
from training.feature_cache import FeatureCache
from training.validation import mean_precision
from training.workers import single_core_workers

_log = logging.getLogger(__name__)

_WEIGHT_DECAY = 0.05
_WARM_UP_STEPS = 60
_DECAYING_SHARE = 0.7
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
    optimisers = _optimisers(network)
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
            nn.utils.clip_grad_norm_(parameters, 1.0, error_if_nonfinite=True)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = peak_rate * _pace(step, len(batches))
                optimiser.step()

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


def _pace(step: int, steps: int) -> float:
    """Return the share of the peak learning rate."""
    warming, cooling = (step + 1) / _WARM_UP_STEPS, (1 - step / steps) / _DECAYING_SHARE
    return min(1.0, warming, cooling)
