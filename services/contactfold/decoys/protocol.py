"""From fragments to one decoy, and from any model to its energy."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.decoys.assembly import (
    Phase,
    anneal,
    conformations,
    measure,
    move_starts,
)
from contactfold.decoys.energy import STERICS, TERMS, Field, field_of
from contactfold.folding.restraints import HALF_WIDTH
from contactfold.folding.sites import atoms_of, empty_sites, sites_of
from contactfold.protein.geometry import Floats, chain_torsions
from contactfold.protein.local import LocalStructure

WEIGHTS = Path(__file__).parent / "weights" / "energy.json"


class Leg(NamedTuple):
    """A phase, and the share of their weight that clashes have in it."""

    phase: Phase
    hardness: float


# Early on, the chain may pass through itself, and far contacts already pull.
SCHEDULE = (
    Leg(Phase(9, 13, 7.0, 3.5, 8.0), 0.15),
    Leg(Phase(9, 58, 3.5, 1.8, 4.0), 0.35),
    Leg(Phase(3, 52, 2.0, 0.9, 3.0), 0.7),
    Leg(Phase(0, 7, 0.6, 0.2, 2.0), 1.0),
)


RESTRAINED_HEAT = 1.2
"""Restraints deepen every basin, the wrong ones too, so their decoys are run hotter."""


class Weights(NamedTuple):
    """Each float32 [TERMS]: what annealing follows, and what ranks its results."""

    sampling: Floats
    ranking: Floats

    def energy(self, terms: Floats) -> float:
        """Return what a decoy is ranked by."""
        return float((terms.astype(float) * self.ranking).sum())


@cache
def shipped_weights() -> Weights:
    """Load the package's own."""
    by_term = json.loads(WEIGHTS.read_bytes())
    return Weights(*np.array([by_term[term] for term in TERMS], np.float32).T.copy())


@dataclass(frozen=True, eq=False)
class Assembler:
    """One query, ready to fold. Safe to share between threads.

    Attributes:
        fragments: [draws, L, 10]: conformations.
        starts: By the size of a move.
    """

    sequence: str
    field: Field
    fragments: Floats
    starts: dict[int, NDArray[np.int64]]

    @classmethod
    def of(
        cls,
        sequence: str,
        outlook: LocalStructure,
        restraints: NDArray[np.int32] | None = None,
    ) -> Assembler:
        """Prepare. `restraints` is int32 [n, 2]: pairs that earn a bonus in contact."""
        pairs = np.zeros((0, 2), np.int32) if restraints is None else restraints
        field = field_of(sequence, outlook, pairs)
        fragments = conformations(outlook.torsions, field)
        sizes = {leg.phase.size for leg in SCHEDULE}
        starts = {size: move_starts(fragments, size) for size in sizes}
        return cls(sequence, field, fragments, starts)

    def fold(
        self, seed: Sequence[int], weights: Floats, schedule: Sequence[Leg] = SCHEDULE
    ) -> tuple[Floats, Floats]:
        """Return a decoy's atoms [L, 5, 3] and its `TERMS`."""
        rng, sites = np.random.default_rng(seed), empty_sites(len(self.sequence))
        chain = self.fragments[rng.integers(len(self.fragments))].copy()
        for leg in schedule:
            softened = weights.copy()
            softened[STERICS] *= leg.hardness
            starts = self.starts[leg.phase.size]
            anneal(
                chain,
                sites,
                self.fragments,
                starts,
                self.field,
                softened,
                leg.phase,
                rng,
            )
        return atoms_of(sites), measure(chain, sites, self.field, HALF_WIDTH)

    def measure(self, atoms: Floats) -> Floats:
        """Return the `TERMS` of a model from anywhere: [L, 5, 3]."""
        [chain] = conformations(chain_torsions(atoms)[None], self.field)
        return measure(chain, sites_of(atoms, self.sequence), self.field, HALF_WIDTH)
