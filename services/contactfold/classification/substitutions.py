"""What ESM-2 expects at each position: a stage, for mutation effects."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from contactfold.classification.windows import WINDOW
from contactfold.language_model.checkpoints import CHECKPOINTS
from contactfold.options import Hardware, Model
from contactfold.protein.alignment import check_sequence

_BYTES_PER_WINDOW_PAIR = 400


@dataclass(frozen=True)
class SubstitutionRequest:
    """One chain."""

    sequence: str
    model: Model = Model.LARGE

    def __post_init__(self) -> None:
        check_sequence(self.sequence)


@dataclass(frozen=True, eq=False)
class Substitutions:
    """Float32 [L, 20]: log odds, up to a constant for each position."""

    effects: NDArray[np.float32]
    runtime: dict[str, str] = field(default_factory=dict)


def score_substitutions(
    request: SubstitutionRequest, hardware: Hardware
) -> Substitutions:
    """Ask the language model, which loads on first use and stays."""
    from contactfold.devices import choose_device, torch_threads
    from contactfold.language_model import loading
    from contactfold.language_model.likelihoods import residue_logits

    device = choose_device(hardware.device)
    esm = loading.shared(request.model, device, hardware.number_type)
    with torch_threads(hardware.threads):
        logits = residue_logits(esm, request.sequence, WINDOW)
    runtime = {
        "device": str(device),
        "threads": str(hardware.threads),
        "language_model": CHECKPOINTS[request.model].name,
    }
    return Substitutions(logits.cpu().numpy(), runtime)


def memory(request: SubstitutionRequest) -> int:
    """Estimate the most bytes that the work holds at once, the model aside."""
    return _BYTES_PER_WINDOW_PAIR * min(len(request.sequence), WINDOW) ** 2


def warm_up(hardware: Hardware) -> None:
    """Load the model, and its last layers."""
    score_substitutions(SubstitutionRequest("ACDEF", hardware.model), hardware)
