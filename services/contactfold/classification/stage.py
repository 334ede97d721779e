"""The stage's request, its result, and the function between them."""

from dataclasses import dataclass, field
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from contactfold.classification.windows import WINDOW, reach
from contactfold.errors import InputError
from contactfold.language_model.checkpoints import CHECKPOINTS
from contactfold.limits import MAX_FUSED_ROWS
from contactfold.options import Device, Hardware, Model, NumberType
from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.alphabet import AMINO_ACIDS, encode
from contactfold.protein.chains import Chains
from contactfold.protein.distogram import Distogram

if TYPE_CHECKING:
    from contactfold.classification.fusion import Fusion

ROWS_READ = "rows_read"
"""The runtime's entry for how many rows of alignment the network read."""

_BYTES_PER_FAMILY_CELL, _BYTES_PER_ROW_PAIR = 260, 14
_BYTES_PER_WINDOW_PAIR = 2_000
_BYTES_PER_EXAMINED_PAIR = 900
_loading = Lock()


@dataclass(frozen=True)
class ClassificationRequest:
    """A query with a few thousand of its homologues at most, or with none.

    Attributes:
        breaks: As in `Chains`.
    """

    alignment: Alignment
    model: Model = Model.LARGE
    breaks: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        Chains(self.breaks).check(len(self.alignment.query))
        if self.alignment.depth > MAX_FUSED_ROWS:
            raise InputError(f"array: more than {MAX_FUSED_ROWS:,} rows")


@dataclass(frozen=True, eq=False)
class Classification:
    """What the network predicts.

    Attributes:
        score: Symmetric float32 [L, L]: the probability of each contact.
        profile: None for a single sequence, or for a chain longer than a window.
        runtime: What computed it, for the record.
    """

    score: NDArray[np.float32]
    distogram: Distogram
    profile: Profile | None
    runtime: dict[str, str] = field(default_factory=dict)


def classify(request: ClassificationRequest, hardware: Hardware) -> Classification:
    """Run `fusion`. Its models load on first use, and stay."""
    from contactfold.devices import torch_threads

    with _loading:
        fusion = _fusion(request.model, hardware.device, hardware.number_type)
    with torch_threads(hardware.threads):
        score, distogram, profile = fusion.predict(
            request.alignment, Chains(request.breaks)
        )
    runtime = {
        "device": str(fusion.device),
        "threads": str(hardware.threads),
        "number_type": str(fusion.number_type),
        "language_model": CHECKPOINTS[request.model].name,
        ROWS_READ: str(request.alignment.depth),
    }
    return Classification(score, distogram, profile, runtime)


def memory(request: ClassificationRequest) -> int:
    """Estimate the most bytes that the work holds at once, the models aside."""
    rows, length = request.alignment.depth, len(request.alignment.query)
    window = _BYTES_PER_WINDOW_PAIR * min(length, WINDOW) ** 2
    window += rows * (
        _BYTES_PER_FAMILY_CELL * min(length, WINDOW) + _BYTES_PER_ROW_PAIR * rows
    )
    return window + _BYTES_PER_EXAMINED_PAIR * length * reach(length)


def warm_up(hardware: Hardware) -> None:
    """Load the models and touch all their weights. `large` may consult `small`."""
    query = Alignment(encode(AMINO_ACIDS)[None])
    for model in {hardware.model, Model.SMALL}:
        classify(ClassificationRequest(query, model), hardware)


@cache
def _fusion(model: Model, device: Device, number_type: NumberType) -> Fusion:
    from contactfold.classification.fusion import Fusion

    return Fusion.load(model, device, number_type)
