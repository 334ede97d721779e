"""The knowledge-based energy: a weighted sum of `TERMS`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.lanes import LANES, filled, load, total
from contactfold.folding.packing import (
    BEYOND_A_TURN,
    LEAST_SEPARATION,
    element_packing,
    side_chain_contacts,
    strand_pairing,
)
from contactfold.folding.physics import Room, hydrogen_bonds, sterics
from contactfold.folding.potentials import shipped_potentials
from contactfold.folding.restraints import contact_bonus, contact_ends
from contactfold.folding.sites import CENTROID, centroid_offsets, derive, padded
from contactfold.folding.splines import torsion_density
from contactfold.folding.vectors import plus, points, squared, times
from contactfold.kernels import inlined
from contactfold.protein import local
from contactfold.protein.alphabet import encode
from contactfold.protein.geometry import CA, CB, Floats, O
from contactfold.protein.local import SHELLS, LocalStructure

TERMS = (
    *("torsions", "compactness", "restraints"),
    *("near burial", "wide burial", "near neighbours", "wide neighbours"),
    *("residue pairs", "contact order", "sterics", "hydrogen bonds"),
    *("parallel strands", "antiparallel strands", "strand order", "crossovers"),
    *(
        f"{pair} {aspect}"
        for pair in ("helix-helix", "helix-strand", "strand-strand")
        for aspect in ("contact", "alignment", "twist")
    ),
)
"""In the order in which a move is judged: `measure_shape`, and so on."""
TORSIONS, COMPACTNESS, RESTRAINTS, BURIAL, STERICS = 0, 1, 2, 3, 9
_NEIGHBOURS, _PAIRS, _BONDS, _STRANDS, _ELEMENTS = 5, 7, 10, 11, 15

_CORE_KINDS = ((CA, CA), (CB, CB))
_KINDS = ((CA, CA), (CENTROID, CENTROID), (O, O))
_LEAST_CHANCE = 0.04  # Of a bond or a bridge. Residues below it are skipped.
_TORSION_BLUR, _TORSION_FLOOR = 12.0, 2e-5  # In degrees, and as a share of a bin.
_USUAL_SEPARATION = 20


class Field(NamedTuple):
    """All that the energy knows of one query. Rows are [padded(L)].

    Attributes:
        traits: The root of each chance in `LocalStructure.traits`.
        burial: [SHELLS, 2]: rows of means, and of inverse deviations.
        present: 1 for a residue, and 0 for padding.
        remoteness: The log of each separation, over a usual one.
        torsion_costs: [L, 36, 36]: minus the log density of the fragments.
        core: Fewer sites than `room`, which are known as soon as a chain is built.
        restraints: As from `contact_ends`.
    """

    codes: NDArray[np.uint8]
    offsets: Floats
    states: Floats
    traits: Floats
    burial: Floats
    present: Floats
    affinity: Floats
    remoteness: Floats
    torsion_costs: Floats
    radius: float
    room: Room
    core: Room
    restraints: NDArray[np.int64]


def field_of(
    sequence: str, outlook: LocalStructure, restraints: NDArray[np.int32]
) -> Field:
    """Lay out the tables and the predictions. `restraints` is [n, 2]."""
    tables, codes, length = shipped_potentials(), encode(sequence), len(sequence)
    traits = np.sqrt(outlook.traits * (outlook.traits >= _LEAST_CHANCE))
    density = torsion_density(outlook.torsions.swapaxes(0, 1), _TORSION_BLUR)
    return Field(
        codes,
        centroid_offsets(sequence),
        padded(outlook.states.T),
        padded(traits.T),
        padded((outlook.burial ** np.array([1, -1])).transpose(1, 2, 0)),
        padded(np.ones(length)),
        padded(tables.affinity[:, codes]),
        np.log(np.arange(1, length + LANES + 1) / _USUAL_SEPARATION, dtype=np.float32),
        -np.log(density + _TORSION_FLOOR, dtype=np.float32),
        tables.radius(length),
        tables.room(sequence, _KINDS, LEAST_SEPARATION),
        tables.room(sequence, _CORE_KINDS, LEAST_SEPARATION),
        contact_ends(restraints, sequence),
    )


class Scratch(NamedTuple):
    """Arrays that every evaluation reuses."""

    counts: Floats
    halfway: Floats


@inlined
def scratch_for(length: int) -> Scratch:
    """Make them."""
    return Scratch(
        np.zeros((SHELLS, length + LANES), np.float32),
        np.zeros((1, 3, 2 * (length + LANES)), np.float32),
    )


@inlined
def measure_shape(
    sites: Floats, field: Field, half_width: float, terms: Floats
) -> None:
    """Fill in the compactness and the restraints, which need only the atoms."""
    length, zero = len(field.codes), filled(0)
    sums, squares = (zero, zero, zero), zero
    for j in range(0, length, LANES):
        alpha = times(points(sites, CA, j), load(field.present, (j,)))
        sums, squares = plus(sums, alpha), squares + squared(alpha)
    centre = times((total(sums[0]), total(sums[1]), total(sums[2])), 1 / length)
    radius = np.sqrt(max(total(squares) / length - squared(centre), 0))
    terms[COMPACTNESS] = max(radius - field.radius, 0) * np.sqrt(length / 100)
    terms[RESTRAINTS] = contact_bonus(sites, field.restraints, half_width, None, 0)


@inlined
def measure_burial(
    sites: Floats, field: Field, scratch: Scratch, terms: Floats
) -> None:
    """Place the other sites, and fill in the terms from `BURIAL` up to `STERICS`."""
    length, counts = len(field.codes), scratch.counts
    derive(sites, field.offsets)
    terms[_PAIRS], terms[_PAIRS + 1] = side_chain_contacts(
        sites, field.codes, field.affinity, field.remoteness, counts
    )
    for shell in range(SHELLS):
        misfit, neighbours = filled(0), filled(0)
        for j in range(0, length, LANES):
            count = load(counts, (shell, j))
            error = count - load(field.burial, (shell, 0, j))
            error *= load(field.burial, (shell, 1, j))
            misfit, neighbours = misfit + error * error, neighbours + count
        terms[BURIAL + shell] = total(misfit) / 2
        terms[_NEIGHBOURS + shell] = total(neighbours) / 2


@inlined
def measure_packing(
    sites: Floats, field: Field, scratch: Scratch, terms: Floats
) -> None:
    """Fill in the rest."""
    traits = field.traits
    terms[STERICS] = sterics(sites, field.room, (0, len(field.codes)), 1e30, None, 0)
    terms[_BONDS] = hydrogen_bonds(
        sites, traits[local.DONOR], traits[local.ACCEPTOR], BEYOND_A_TURN, None, 0
    )
    pairing = strand_pairing(
        sites,
        traits[local.PARALLEL],
        traits[local.ANTIPARALLEL],
        field.remoteness,
        scratch.halfway,
    )
    for place, value in enumerate(pairing):
        terms[_STRANDS + place] = value
    helix, strand = field.states[local.HELIX], field.states[local.STRAND]
    element_packing(sites, helix, strand, terms[_ELEMENTS:])
