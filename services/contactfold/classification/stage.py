"""The stage's request, its result, and the function between them."""

from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from contactfold.classification.windows import WINDOW, reach
from contactfold.errors import InputError
from contactfold.options import Device, Hardware, Model, NumberType
from contactfold.protein.alignment import check_size
from contactfold.protein.alphabet import AMINO_ACIDS
from contactfold.protein.distogram import Distogram

if TYPE_CHECKING:
    from contactfold.classification.fusion import Fusion

_BYTES_PER_WINDOW_PAIR = 2_000
_BYTES_PER_EXAMINED_PAIR = 900
_loading = Lock()


@dataclass(frozen=True)
class ClassificationRequest:
    """A sequence of the 20 amino acids and X."""

    sequence: str
    model: Model = Model.LARGE

    def __post_init__(self) -> None:
        check_size("sequence", 1, len(self.sequence))
        if not self.sequence or not set(self.sequence) <= {*AMINO_ACIDS, "X"}:
            raise InputError("sequence: expected the 20 amino acids or X, in capitals")


@dataclass(frozen=True, eq=False)
class Classification:
    """What the network predicts.

    Attributes:
        score: Symmetric float32 [L, L]: the probability of each contact.
        runtime: What computed it, for the record.
    """

    score: NDArray[np.float32]
    distogram: Distogram
    runtime: dict[str, str] = field(default_factory=dict)


def classify(request: ClassificationRequest, hardware: Hardware) -> Classification:
    """Run `fusion`. Its models load on first use, and stay."""
    from contactfold.devices import torch_threads

    with _loading:
        fusion = _fusion(hardware.device, hardware.number_type)
    with torch_threads(hardware.threads):
        score, distogram = fusion.predict(request.sequence)
    checkpoint = fusion.language_model.checkpoint
    runtime = {
        "device": str(fusion.device),
        "threads": str(hardware.threads),
        "number_type": str(fusion.number_type),
        "language_model": f"{checkpoint.repository}@{checkpoint.revision}",
    }
    return Classification(score, distogram, runtime)


def memory(request: ClassificationRequest) -> int:
    """Estimate the most bytes that the work holds at once, the models aside."""
    length = len(request.sequence)
    window = _BYTES_PER_WINDOW_PAIR * min(length, WINDOW) ** 2
    return window + _BYTES_PER_EXAMINED_PAIR * length * reach(length)


def warm_up(hardware: Hardware) -> None:
    """Load the models and touch all their weights."""
    classify(ClassificationRequest(AMINO_ACIDS), hardware)


@cache
def _fusion(device: Device, number_type: NumberType) -> "Fusion":
    from contactfold.classification.fusion import Fusion

    return Fusion.load(device, number_type)
