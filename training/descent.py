"""Gradient descent, as every network here is trained."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import AdamW, Muon, Optimizer
from torch.overrides import TorchFunctionMode

from contactfold.devices import product_type
from contactfold.files import whole_file
from training import checkpoint

_log = logging.getLogger(__name__)

_WEIGHT_DECAY = 0.05
_WARM_UP_STEPS = 60
_DECAYING_SHARE = 0.7
_STEPS_PER_CHECKPOINT = 500


def descend(
    network: nn.Module,
    loss_at: Callable[[int], Tensor],
    steps: int,
    peak_rate: float,
    state_file: Path,
) -> None:
    """Train on each step's loss, going on from `state_file` if it is there."""
    optimisers, losses = optimisers_of(network.train()), []
    for step in range(checkpoint.restore(state_file, network, optimisers), steps):
        network.zero_grad()
        loss = loss_at(step)
        loss.backward()
        losses.append(loss.item())
        take_step(network, optimisers, peak_rate * pace(step, steps))
        if (done := step + 1) % _STEPS_PER_CHECKPOINT == 0 or done == steps:
            checkpoint.save(state_file, done, network, optimisers)
            _log.info("%s: loss %.4f at %d", state_file.stem, np.mean(losses), done)
            losses.clear()
    network.eval()


def shuffled_batches[Item](
    items: Sequence[Item], size_of: Callable[[Item], int], capacity: int, epochs: int
) -> list[list[Item]]:
    """Deal items of equal size into batches that hold up to `capacity` in all."""
    rng, batches = np.random.default_rng(0), []
    for _ in range(epochs):
        by_size, epoch = defaultdict(list), []
        for place in rng.permutation(len(items)):
            by_size[size_of(items[place])].append(items[place])
        for size, group in by_size.items():
            count = max(capacity // size, 1)
            epoch += [
                group[start : start + count] for start in range(0, len(group), count)
            ]
        batches += [epoch[place] for place in rng.permutation(len(epoch))]
    return batches


def optimisers_of(network: nn.Module) -> list[Optimizer]:
    """Give the hidden matrices to Muon, and all else to AdamW."""
    hidden = {
        module.weight: None
        for name, module in network.named_modules()
        if isinstance(module, nn.Linear) and "to_" not in name
    }
    others = [
        parameter for parameter in network.parameters() if parameter not in hidden
    ]
    return [
        Muon(list(hidden), weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]


def take_step(network: nn.Module, optimisers: Sequence[Optimizer], rate: float) -> None:
    """Follow the parameters' gradients, clipped."""
    nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = rate
        with _QuickProducts():
            optimiser.step()


class _QuickProducts(TorchFunctionMode):
    """Muon always casts to bfloat16, which crawls on a CPU that must emulate it."""

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is Tensor.to and kwargs.get("dtype") is torch.bfloat16:
            kwargs["dtype"] = product_type(args[0].device)
        return func(*args, **kwargs)


def pace(step: int, steps: int) -> float:
    """Return the share of the peak learning rate."""
    warming, cooling = (step + 1) / _WARM_UP_STEPS, (1 - step / steps) / _DECAYING_SHARE
    return min(1.0, warming, cooling)


def ship(network: nn.Module, path: Path) -> None:
    """Write the weights in 16 bits."""
    with whole_file(path) as scratch:
        weights = network.state_dict().items()
        save_file({name: value.half().contiguous() for name, value in weights}, scratch)
