"""The SVM ensemble as a step of a recipe."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from contactfold.options import Hardware
from contactfold.protein.checks import ANY_NUMBER, check_array
from contactfold.protein.features import FEATURE_COUNT

_WORKING_BYTES = 2**26


@dataclass(frozen=True, eq=False)
class SvmRequest:
    """Contacts of decoys: float32 [rows, FEATURE_COUNT]."""

    values: NDArray[np.float32]

    def __post_init__(self) -> None:
        check_array(
            "values", self.values, np.float32, (None, FEATURE_COUNT), ANY_NUMBER
        )


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The chance that each contact is native: float32 [rows, machines]."""

    probabilities: NDArray[np.float32]
    runtime: dict[str, str] = field(default_factory=dict)


def judge(request: SvmRequest, hardware: Hardware) -> Verdicts:
    """Ask each of the five machines."""
    import torch

    from contactfold.classification.epcmap.svm import shipped_ensemble
    from contactfold.devices import torch_threads

    with torch_threads(hardware.threads):
        chances = shipped_ensemble().probabilities(torch.from_numpy(request.values))
    runtime = {"device": "cpu", "threads": str(hardware.threads)}
    return Verdicts(chances.contiguous().numpy(), runtime)


def memory(request: SvmRequest) -> int:
    """Estimate the most bytes that the work holds at once."""
    return _WORKING_BYTES + request.values.nbytes


def warm_up(hardware: Hardware) -> None:
    """Load the weights."""
    judge(SvmRequest(np.zeros((1, FEATURE_COUNT), np.float32)), hardware)
