"""The stage's requests, its result, and the functions between them."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from contactfold import limits, progress
from contactfold.options import Hardware, check_range
from contactfold.protein.alignment import check_folded_sequence
from contactfold.protein.checks import check_backbones, check_pairs
from contactfold.protein.decoys import Decoys
from contactfold.protein.local import LocalStructure

_MOST_IN_A_SHARD = 16
# A shard is about a second's work, which is little to lose or to wait for.
_PAIRS_IN_A_SHARD = 80_000
_BYTES_PER_RESIDUE = 400_000


@dataclass(frozen=True, eq=False)
class DecoyRequest:
    """One shard: decoy number k depends on `seed` and k alone.

    Attributes:
        restraints: int32 [n, 2]: pairs that earn a bonus when they touch.
    """

    sequence: str
    local: LocalStructure
    seed: int
    first: int
    count: int
    restraints: NDArray[np.int32] | None = None

    def __post_init__(self) -> None:
        check_folded_sequence(self.sequence)
        self.local.check(len(self.sequence))
        check_range("count", self.count, 1, _MOST_IN_A_SHARD)
        check_range("first", self.first, 0, limits.MAX_DECOYS - self.count)
        if self.restraints is not None:
            check_pairs("restraints", self.restraints, len(self.sequence))


@dataclass(frozen=True, eq=False)
class RescoringRequest:
    """Models from elsewhere, float32 [n, L, 5, 3], to be given our energy."""

    sequence: str
    local: LocalStructure
    atoms: NDArray[np.float32]

    def __post_init__(self) -> None:
        check_folded_sequence(self.sequence)
        self.local.check(len(self.sequence))
        check_backbones("atoms", self.atoms, len(self.sequence))


@dataclass(frozen=True, eq=False)
class Shard:
    """The decoys that one request asked for."""

    decoys: Decoys
    runtime: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Rescoring:
    """The energy of each model: float32 [n]."""

    energies: NDArray[np.float32]
    runtime: dict[str, str] = field(default_factory=dict)


def shard_size(length: int) -> int:
    """Return how many decoys of a chain go in one request."""
    return min(max(_PAIRS_IN_A_SHARD // length**2, 1), _MOST_IN_A_SHARD)


def assemble(request: DecoyRequest, hardware: Hardware) -> Shard:
    """Fold each decoy, on one core: shards are what runs side by side."""
    from contactfold.decoys.protocol import RESTRAINED_HEAT, Assembler, shipped_weights

    assembler = Assembler.of(request.sequence, request.local, request.restraints)
    numbers = range(request.first, request.first + request.count)
    weights = shipped_weights()
    heat = 1.0 if request.restraints is None else RESTRAINED_HEAT
    made = [
        assembler.fold([request.seed, number], weights.sampling / heat)
        for number in progress.track("assembling", numbers)
    ]
    atoms = np.array([one for one, _ in made])
    energies = np.array([weights.energy(terms) for _, terms in made], np.float32)
    return Shard(
        Decoys(atoms, np.array(numbers, np.int32), energies), {"device": "cpu"}
    )


def rescore(request: RescoringRequest, hardware: Hardware) -> Rescoring:
    """Score models as our own decoys are."""
    from contactfold.decoys.protocol import Assembler, shipped_weights

    assembler, weights = (
        Assembler.of(request.sequence, request.local),
        shipped_weights(),
    )
    energies = [
        weights.energy(assembler.measure(request.atoms[place]))
        for place in progress.track("rescoring", range(len(request.atoms)))
    ]
    return Rescoring(np.array(energies, np.float32), {"device": "cpu"})


def memory(request: DecoyRequest | RescoringRequest) -> int:
    """Estimate the most bytes that the work holds at once."""
    return _BYTES_PER_RESIDUE * len(request.sequence)


def warm_up(hardware: Hardware) -> None:
    """Compile, or load, every kernel."""
    sequence = "ACDEFGHIKL"
    local = LocalStructure.unknown(len(sequence))
    shard = assemble(DecoyRequest(sequence, local, 0, 0, 1), hardware)
    rescore(RescoringRequest(sequence, local, shard.decoys.atoms), hardware)
