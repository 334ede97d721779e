"""The state of a training run, stored without pickle."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.optim import Optimizer

from contactfold.files import whole_file
from contactfold.language_model.loading import by_folder


def save(
    path: Path, step: int, network: nn.Module, optimisers: Sequence[Optimizer]
) -> None:
    """Store the state that follows `step` steps."""
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{parameter}/{key}": state[key] for key in state}
    with whole_file(path) as scratch:
        save_file(tensors | {"/step": torch.tensor(step)}, scratch)


def restore(path: Path, network: nn.Module, optimisers: Sequence[Optimizer]) -> int:
    """Load the stored state, if there is one, and return the steps already taken."""
    if not path.exists():
        return 0
    groups = by_folder(load_file(path))
    network.load_state_dict(groups["network"])
    for number, optimiser in enumerate(optimisers):
        whole = optimiser.state_dict()
        parameters = [p for group in whole["param_groups"] for p in group["params"]]
        state = {index: groups[f"{number}/{index}"] for index in parameters}
        optimiser.load_state_dict(whole | {"state": state})
    return int(groups[""]["step"])
