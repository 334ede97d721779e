"""The local predictor as a step of a recipe."""

from dataclasses import dataclass, field

from contactfold.options import Hardware, Model
from contactfold.protein.alignment import Profile, check_folded_sequence
from contactfold.protein.local import LocalStructure

_BYTES_PER_PAIR, _BYTES_PER_RESIDUE = 300, 50_000


@dataclass(frozen=True, eq=False)
class LocalRequest:
    """A query and its profile. `seed` decides the torsions that are drawn."""

    sequence: str
    profile: Profile
    seed: int = 0

    def __post_init__(self) -> None:
        self.profile.check(check_folded_sequence(self.sequence))


@dataclass(frozen=True, eq=False)
class LocalPrediction:
    """What the decoy stage needs to know."""

    local: LocalStructure
    runtime: dict[str, str] = field(default_factory=dict)


def predict_local(request: LocalRequest, hardware: Hardware) -> LocalPrediction:
    """Run ESM-2 35M, and the weights that read it."""
    import torch

    from contactfold.classification.local.predictor import (
        local_structure,
        residues_of,
        shipped_network,
    )
    from contactfold.devices import choose_device, torch_threads
    from contactfold.language_model.loading import shared

    esm = shared(Model.SMALL, choose_device(hardware.device), hardware.number_type)
    with torch_threads(hardware.threads), torch.inference_mode():
        [embedding] = esm.embed([request.sequence], None)
        residues = residues_of(request.sequence, request.profile, embedding)
        local = local_structure(shipped_network(True), residues, request.seed)
    runtime = {"threads": str(hardware.threads), "language_model": esm.checkpoint.name}
    return LocalPrediction(local, runtime)


def memory(request: LocalRequest) -> int:
    """Estimate the most bytes that the work holds at once, the models aside."""
    length = len(request.sequence)
    return length * (_BYTES_PER_PAIR * length + _BYTES_PER_RESIDUE)


def warm_up(hardware: Hardware) -> None:
    """Load the models."""
    predict_local(LocalRequest("ACDEF", Profile.of_query("ACDEF")), hardware)
