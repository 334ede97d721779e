"""The stage's request, its result, and the function between them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.errors import InputError
from contactfold.options import Hardware
from contactfold.protein.alignment import Profile, check_folded_sequence
from contactfold.protein.checks import check_array, check_backbones
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.features import FEATURE_COUNT, ContactFeatures
from contactfold.protein.geometry import Floats, contact_distances
from contactfold.threads import in_threads

# Twice the most in any protein. The graphs' cost grows with the fourth power of it.
_MOST_NEIGHBOURS = 50
_CONTACTS_PER_RESIDUE, _BYTES_PER_PAIR = 4, 120


@dataclass(frozen=True, eq=False)
class FeaturizationRequest:
    """An ensemble, with what the alignment says.

    Attributes:
        atoms: float32 [decoys, L, 5, 3].
        information: float32 [L, L]: mutual information after APC, in nats.
    """

    sequence: str
    atoms: NDArray[np.float32]
    profile: Profile
    information: NDArray[np.float32]

    def __post_init__(self) -> None:
        length = check_folded_sequence(self.sequence)
        check_backbones("atoms", self.atoms, length)
        check_size(len(self.atoms), length)
        self.profile.check(length)
        shape = (length, length)
        check_array("information", self.information, np.float32, shape, (-99, 99))


@dataclass(frozen=True, eq=False)
class Featurization:
    """Every contact of every decoy."""

    features: ContactFeatures
    runtime: dict[str, str] = field(default_factory=dict)


def check_size(decoys: int, length: int) -> None:
    """Refuse an ensemble whose table would be too large."""
    if decoys > (most := limits.MAX_FEATURIZED_RESIDUES // length):
        raise InputError(
            f"keep: at {length} residues, {most:,} decoys get features at most"
        )


def featurize(request: FeaturizationRequest, hardware: Hardware) -> Featurization:
    """Build each decoy's graphs, and measure them."""
    from contactfold.featurization.groups import contact_features
    from contactfold.featurization.labels import LabelledDecoy

    sequence = request.sequence
    moments = distance_moments(request.atoms, sequence)

    def describe(place: int) -> ContactFeatures:
        decoy = LabelledDecoy.of(
            request.atoms[place], sequence, request.profile, request.information
        )
        return contact_features(decoy, sequence, moments)

    decoys = range(len(request.atoms))
    parts = [*in_threads("contact graphs", describe, decoys, hardware.threads)]
    runtime = {"device": "cpu", "threads": str(hardware.threads)}
    return Featurization(ContactFeatures.joined(parts), runtime)


def distance_moments(decoys: Floats, sequence: str) -> tuple[Floats, Floats]:
    """Return the mean and the deviation of each distance: both [L, L], in Å."""
    sums = np.zeros((2, len(sequence), len(sequence)))
    for atoms in decoys:
        distances = contact_distances(atoms, sequence)
        if (distances < CONTACT_ANGSTROMS).sum(1).max() > _MOST_NEIGHBOURS:
            raise InputError("decoys: in one, residues lie on top of each other")
        sums += distances, distances**2
    mean, square = sums / len(decoys)
    return mean, np.sqrt(np.maximum(square - mean**2, 0))


def memory(request: FeaturizationRequest) -> int:
    """Estimate the most bytes that the work holds at once."""
    decoys, length = request.atoms.shape[:2]
    table = decoys * length * _CONTACTS_PER_RESIDUE * FEATURE_COUNT * 4
    return int(2 * table + 2 * _BYTES_PER_PAIR * length**2)


def warm_up(hardware: Hardware) -> None:
    """Compile, or load, every kernel."""
    from contactfold.folding.backbone import built

    sequence = "ACDEFGHIKL"
    atoms = built(np.ones((len(sequence), 3), np.float32))[None]
    nothing = np.zeros((len(sequence),) * 2, np.float32)
    profile = Profile.of_query(sequence)
    featurize(FeaturizationRequest(sequence, atoms, profile, nothing), hardware)
