"""The stage's request, its result, and the function between them."""

from dataclasses import dataclass, field
from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.errors import InputError
from contactfold.options import Hardware, check_range
from contactfold.protein.alignment import check_folded_sequence
from contactfold.protein.checks import check_backbones, check_pairs
from contactfold.protein.distogram import Distogram
from contactfold.protein.models import Models

LEAST_RIVALS = 5
"""A model is judged against those from other starts, so there are at least 5."""
_BYTES_PER_PAIR = 900


@dataclass(frozen=True, eq=False)
class RefinementRequest:
    """A distogram, with or without one model to start from; or restraints and decoys.

    Attributes:
        count: How many models to return, if there are so many starts.
        restraints: int32 [n, 2]: the contacts that the decoys were folded with.
        starts: float32 [n, L, 5, 3].
    """

    sequence: str
    count: int
    seed: int = 0
    relax: bool = False
    distogram: Distogram | None = None
    restraints: NDArray[np.int32] | None = None
    starts: NDArray[np.float32] | None = None

    def __post_init__(self) -> None:
        length = check_folded_sequence(self.sequence)
        check_range("count", self.count, 1, limits.MAX_MODELS)
        if (self.distogram is None) == (self.restraints is None):
            raise InputError("array: expected either a distogram or restraints")
        if self.starts is not None:
            check_backbones("starts", self.starts, length)
        starts = 0 if self.starts is None else len(self.starts)
        if self.distogram:
            self.distogram.check(length)
            check_range("starts", starts, 0, 1)
        if self.restraints is not None:
            check_pairs("restraints", self.restraints, length)
            check_range("starts", starts, 2, limits.MAX_MODELS)
        if self.relax:
            check_relaxable(self.sequence)


@dataclass(frozen=True, eq=False)
class Refinement:
    """The best models.

    Attributes:
        consensus: float32 [L, L]: how surely each pair touches, over the best few.
    """

    models: Models
    consensus: NDArray[np.float32]
    runtime: dict[str, str] = field(default_factory=dict)


def check_relaxable(sequence: str) -> None:
    """Refuse a chain whose side chains cannot be built."""
    if "X" in sequence or len(sequence) < 2:
        raise InputError("relax: takes two or more residues, and no unknown one (X)")


def check_can_relax() -> None:
    """Refuse at once in a process that lacks the extra."""
    if not (find_spec("openmm") and find_spec("pdbfixer")):
        raise InputError("relax: needs OpenMM; install contactfold[relax]")


def refine(request: RefinementRequest, hardware: Hardware) -> Refinement:
    """Minimise from each start, rank the results, and judge them."""
    from contactfold.refinement.ranking import candidates, consensus_of, judged

    if request.relax:
        check_can_relax()
    found = candidates(request, hardware.threads)
    models = judged(request, found)
    if request.relax:
        from contactfold.refinement.relaxing import relaxed

        models = relaxed(request.sequence, models, request.seed, hardware.threads)
    runtime = {"device": "cpu", "threads": str(hardware.threads)}
    return Refinement(models, consensus_of(request.sequence, found), runtime)


def memory(request: RefinementRequest) -> int:
    """Estimate the most bytes that the work holds at once."""
    return _BYTES_PER_PAIR * len(request.sequence) ** 2


def warm_up(hardware: Hardware) -> None:
    """Compile, or load, every kernel."""
    refine(RefinementRequest("ACDEF", 1, distogram=Distogram.empty(5)), hardware)
