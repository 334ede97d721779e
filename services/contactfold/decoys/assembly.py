"""Monte Carlo annealing by fragment insertion.

A conformation is float32 [L, 10]: its `turns`, then φ, ψ and ω, then their cost.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.decoys.energy import (
    BURIAL,
    STERICS,
    TERMS,
    TORSIONS,
    Field,
    measure_burial,
    measure_packing,
    measure_shape,
    scratch_for,
)
from contactfold.folding.backbone import build, carry, frame_at, grow, turns_of
from contactfold.folding.lanes import LANES
from contactfold.folding.physics import sterics
from contactfold.folding.sites import ATOMS
from contactfold.folding.splines import torsion_cost
from contactfold.folding.vectors import points, set_points
from contactfold.kernels import inlined, kernel
from contactfold.protein.geometry import Floats

_PHI, _PSI, _COST = 6, 7, 9
_TERM_COUNT = len(TERMS)
_NUDGE, _NUDGED = np.radians(7.0), 2
_LEAST_DOUBT, _STARTS_PER_RESIDUE = 0.02, 16
# The dear terms seldom gain more than this many temperatures in one move. So a move
# that loses more, on the cheap terms or by a clash, is dropped without them.
_SLACK = 4.0


class Phase(NamedTuple):
    """One leg of the annealing.

    Attributes:
        size: The residues in a fragment; 0 for small moves of single torsions.
        sweeps: The moves that are tried, over L.
        hot: The first temperature.
        cold: The last.
        half_width: Of the restraints' bonus, in Å.
    """

    size: int
    sweeps: float
    hot: float
    cold: float
    half_width: float


def conformations(torsions: Floats, field: Field) -> Floats:
    """Lay out φ, ψ and ω [n, L, 3] as conformations."""
    costs = np.zeros_like(torsions[..., :1])
    laid_out = np.concatenate([turns_of(torsions), torsions, costs], -1)
    _fill_costs(laid_out, field.torsion_costs)
    return laid_out


def move_starts(fragments: Floats, size: int) -> NDArray[np.int64]:
    """List where moves begin, repeating places where the fragments disagree.

    Inside a sure helix, an insertion costs as much as any and changes nothing.
    """
    length = fragments.shape[1]
    doubt = fragments[..., :4].var(0).sum(1) / 2 + _LEAST_DOUBT
    shares = np.convolve(doubt, np.ones(min(size or _NUDGED, length)), "valid").cumsum()
    evenly = np.linspace(0, shares[-1], _STARTS_PER_RESIDUE * length, endpoint=False)
    return np.searchsorted(shares, evenly)


@kernel
def _fill_costs(chains: Floats, costs: Floats) -> None:
    for chain in chains:
        for i, own in enumerate(chain):
            own[_COST] = torsion_cost(costs, i, own[_PHI], own[_PSI])[0]


@kernel
def measure(chain: Floats, sites: Floats, field: Field, half_width: float) -> Floats:
    """Return the `TERMS` of a conformation whose atoms are in place."""
    terms = np.zeros(_TERM_COUNT, np.float32)
    terms[TORSIONS] = chain[:, _COST].sum()
    measure_shape(sites, field, half_width, terms)
    scratch = scratch_for(len(chain))
    measure_burial(sites, field, scratch, terms)
    measure_packing(sites, field, scratch, terms)
    return terms


@kernel
def anneal(
    chain: Floats,
    sites: Floats,
    fragments: Floats,
    starts: NDArray[np.int64],
    field: Field,
    weights: Floats,
    phase: Phase,
    rng: np.random.Generator,
) -> None:
    """Leave `chain` and its `sites` in the lowest state that the phase meets.

    Each move begins at one of `starts`, which come from `move_starts`.
    """
    length, scratch = len(chain), scratch_for(len(chain))
    build(chain, sites)
    terms = measure(chain, sites, field, phase.half_width)
    tried, tried_sites, tried_terms = chain.copy(), sites.copy(), terms.copy()
    best, above_best = chain.copy(), 0.0
    steps, size = int(phase.sweeps * length), min(phase.size or _NUDGED, length)
    temperature, cooling = phase.hot, (phase.cold / phase.hot) ** (1 / max(steps, 1))
    for _ in range(steps):
        temperature *= cooling
        start = starts[int(rng.random() * len(starts))]
        stop = start + size
        if phase.size:
            _copy(fragments[int(rng.random() * len(fragments))], tried, start, stop)
        else:
            _nudge(tried, start, stop, field.torsion_costs, rng)
        _rebuild(tried, start, stop, sites, tried_sites)
        tried_terms[TORSIONS] = terms[TORSIONS]
        for i in range(start, stop):
            tried_terms[TORSIONS] += tried[i, _COST] - chain[i, _COST]
        allowed = -temperature * np.log(1 - rng.random())
        measure_shape(tried_sites, field, phase.half_width, tried_terms)
        # What the terms that are still to come could make up for.
        hope = allowed + _SLACK * temperature + weights[STERICS] * terms[STERICS]
        room = (hope - _change(terms, tried_terms, weights, BURIAL)) / weights[STERICS]
        clashes = sterics(tried_sites, field.core, (start, stop), room, None, 0)
        rise = allowed
        if clashes < room:
            measure_burial(tried_sites, field, scratch, tried_terms)
            so_far = _change(terms, tried_terms, weights, STERICS)
            if so_far + weights[STERICS] * clashes < hope - _SLACK * temperature / 2:
                measure_packing(tried_sites, field, scratch, tried_terms)
                rise = _change(terms, tried_terms, weights, _TERM_COUNT)
        if rise < allowed:
            _copy(tried, chain, start, stop)
            _copy_atoms(tried_sites, sites, length)
            terms[:], above_best = tried_terms, above_best + rise
            if above_best < 0:
                _copy(chain, best, 0, length)
                above_best = 0.0
        _copy(chain, tried, start, stop)
    _copy(best, chain, 0, length)
    build(chain, sites)


@inlined
def _copy(source: Floats, target: Floats, start: int, stop: int) -> None:
    for i in range(start, stop):
        for column in range(_COST + 1):
            target[i, column] = source[i, column]


@inlined
def _copy_atoms(source: Floats, target: Floats, residues: int) -> None:
    for j in range(0, residues, LANES):
        for atom in range(ATOMS):
            set_points(target, atom, j, points(source, atom, j))


@inlined
def _change(before: Floats, after: Floats, weights: Floats, terms: int) -> float:
    change = 0.0
    for term in range(terms):
        change += weights[term] * (after[term] - before[term])
    return change


@inlined
def _rebuild(
    chain: Floats, start: int, stop: int, before: Floats, after: Floats
) -> None:
    """Place the atoms of a chain that differs from `before` only in one span."""
    _copy_atoms(before, after, start)
    frame = grow(chain, after, start, stop, frame_at(before, start))
    if stop < len(chain):
        carry(before, after, stop, frame)


@inlined
def _nudge(
    chain: Floats, start: int, stop: int, costs: Floats, rng: np.random.Generator
) -> None:
    """Turn one ψ and the next φ, mostly against each other, which moves least."""
    shear = rng.normal() * _NUDGE
    for i, angle, sign in ((start, _PSI, 1), (stop - 1, _PHI, -1)):
        chain[i, angle] += sign * shear + rng.normal() * _NUDGE / 2
        turn = 2 * (angle - _PHI)
        chain[i, turn] = np.cos(chain[i, angle])
        chain[i, turn + 1] = np.sin(chain[i, angle])
        chain[i, _COST] = torsion_cost(costs, i, chain[i, _PHI], chain[i, _PSI])[0]
