"""CMAPpro as a step of a recipe."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.errors import InputError
from contactfold.options import Hardware
from contactfold.protein.alignment import Profile, check_sequence
from contactfold.protein.elements import Elements
from contactfold.threads import in_threads

_BYTES_PER_PAIR = 400


@dataclass(frozen=True, eq=False)
class CmapproRequest:
    """A query and its profile, with no pseudocounts."""

    sequence: str
    profile: Profile

    def __post_init__(self) -> None:
        check_length(self.sequence)
        self.profile.check(len(self.sequence))


@dataclass(frozen=True, eq=False)
class CmapproResult:
    """Probabilities for residues, symmetric float32 [L, L], and for elements."""

    score: NDArray[np.float32]
    elements: Elements
    runtime: dict[str, str] = field(default_factory=dict)


def check_length(sequence: str) -> None:
    """Refuse a query that is past the limit."""
    check_sequence(sequence)
    if len(sequence) > limits.MAX_CMAPPRO_RESIDUES:
        raise InputError(
            f"method: cmappro takes at most {limits.MAX_CMAPPRO_RESIDUES:,} residues, "
            f"not {len(sequence):,}; use fusion, or split it into domains"
        )


def predict_cmappro(request: CmapproRequest, hardware: Hardware) -> CmapproResult:
    """Run each fold's stack on a core of its own, and average them."""
    import torch

    from contactfold.classification.cmappro import predictor
    from contactfold.classification.cmappro.stack import Windows, top_logits
    from contactfold.devices import torch_threads

    model = predictor.shipped_cmappro()
    with torch_threads(1):
        reading = predictor.Reading.of(request.sequence, request.profile)
        windows = Windows.of(statics := model.statics(reading))

        def run(stack: torch.nn.Module) -> torch.Tensor:
            with torch_threads(1):
                return top_logits([*stack.children()], windows)

        logits = torch.stack(
            [*in_threads("deep stacks", run, model.stacks, hardware.threads)]
        )
        score = model.probabilities(logits.mean(0), len(request.sequence))
    runtime = {"device": "cpu", "threads": str(hardware.threads)}
    return CmapproResult(score, predictor.elements_of(reading, statics), runtime)


def memory(request: CmapproRequest) -> int:
    """Estimate the most bytes that the work holds at once."""
    return _BYTES_PER_PAIR * len(request.sequence) ** 2


def warm_up(hardware: Hardware) -> None:
    """Load the weights and the kernel."""
    sequence = "ACDEFGHIKL"
    predict_cmappro(CmapproRequest(sequence, Profile.of_query(sequence)), hardware)
