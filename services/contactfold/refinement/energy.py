"""The energy of a chain's torsions, with its gradient."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.evaluation.superposition import superposed
from contactfold.folding.backbone import build, torsion_gradient, turns_of
from contactfold.folding.lanes import LANES
from contactfold.folding.physics import Room, hydrogen_bonds, sterics
from contactfold.folding.potentials import shipped_potentials
from contactfold.folding.restraints import HALF_WIDTH, contact_bonus, contact_ends
from contactfold.folding.sites import (
    ATOMS,
    POINTS,
    centroid_offsets,
    derive,
    empty_sites,
    padded,
)
from contactfold.kernels import kernel
from contactfold.protein.alphabet import encode
from contactfold.protein.distogram import Distogram
from contactfold.protein.geometry import CB, C, Floats, N, O
from contactfold.refinement.tables import bearings_of, distance_table, torsion_table
from contactfold.refinement.terms import (
    Bearings,
    bearing_costs,
    distance_costs,
    torsion_costs,
)

_LEAST_SEPARATION = 3
# Residues two apart always come nearer than others do, but no nearer than this, in Å.
_TURN = {(C, N): 3.0, (O, N): 2.7}


class Weights(NamedTuple):
    """Of each term. One whose weight is 0 is not computed."""

    torsions: float = 0.0
    distances: float = 0.0
    bearings: float = 0.0
    contacts: float = 0.0
    sterics: float = 0.0
    bonds: float = 0.0
    tether: float = 0.0


class Tables(NamedTuple):
    """What the terms in space read. `ends` are as from `contact_ends`."""

    offsets: Floats
    rooms: tuple[Room, Room]
    donors: Floats
    acceptors: Floats
    distance_ends: NDArray[np.int64]
    distances: Floats
    bearings: Bearings
    contact_ends: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Energy:
    """One query's. Safe to share between threads."""

    tables: Tables
    torsion_table: Floats

    @classmethod
    def of(
        cls,
        sequence: str,
        distogram: Distogram | None,
        restraints: NDArray[np.int32] | None,
    ) -> Energy:
        """Lay out a distogram, or the pairs [n, 2] of a contact list."""
        near = distogram or Distogram.empty(len(sequence))
        kinds = [*product(range(ATOMS), range(ATOMS))]
        room = shipped_potentials().room(sequence, kinds, _LEAST_SEPARATION)
        tight = Room(
            np.array([*_TURN]), np.array([*_TURN.values()], np.float32), room.swell, 2
        )
        tables = Tables(
            centroid_offsets(sequence),
            (room, tight),
            padded(encode(sequence) != encode("P")),
            padded(np.ones(len(sequence))),
            contact_ends(near.pairs, sequence),
            distance_table(near),
            bearings_of(near),
            contact_ends(
                near.pairs[:0] if restraints is None else restraints, sequence
            ),
        )
        return cls(tables, torsion_table(sequence, distogram))

    def __call__(
        self, torsions: Floats, weights: Weights, anchors: Floats | None = None
    ) -> tuple[float, Floats]:
        """Return the value and its slopes [L, 3].

        The tether draws each Cβ to its one of `anchors` [L, 3], once superposed.
        """
        sites = self._far.copy()
        gradient = np.zeros_like(sites[:POINTS])
        build(turns_of(torsions), sites)
        value = _in_space(sites, self.tables, weights, gradient)
        if anchors is not None and weights.tether:
            beta = sites[CB, :, :-LANES].T
            offsets = beta - superposed(anchors, beta, np.ones((1, len(beta))))[0]
            value += weights.tether * float(np.vdot(offsets, offsets))
            gradient[CB, :, :-LANES] += 2 * weights.tether * offsets.T
        slopes = torsion_gradient(sites, gradient)
        own = torsion_costs(torsions, self.torsion_table, slopes, weights.torsions)
        return value + weights.torsions * own, slopes

    @cached_property
    def _far(self) -> Floats:
        return empty_sites(len(self.torsion_table))


@kernel
def _in_space(
    sites: Floats, tables: Tables, weights: Weights, gradient: Floats
) -> float:
    derive(sites, tables.offsets)
    value, whole = 0.0, (0, sites.shape[2] - LANES)
    if weights.distances:
        value += weights.distances * distance_costs(
            sites, tables.distance_ends, tables.distances, gradient, weights.distances
        )
    if weights.bearings:
        value += weights.bearings * bearing_costs(
            sites, tables.bearings, gradient, weights.bearings
        )
    if weights.contacts:
        value -= weights.contacts * contact_bonus(
            sites, tables.contact_ends, HALF_WIDTH, gradient, -weights.contacts
        )
    if weights.sterics:
        for room in tables.rooms:
            value += weights.sterics * sterics(
                sites, room, whole, 1e30, gradient, weights.sterics
            )
    if weights.bonds:
        value -= weights.bonds * hydrogen_bonds(
            sites,
            tables.donors,
            tables.acceptors,
            _LEAST_SEPARATION,
            gradient,
            -weights.bonds,
        )
    return value
