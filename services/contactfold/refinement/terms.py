"""The terms that follow a distogram. `gradient` and `weight` are as in `physics`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.splines import taps, torsion_cost
from contactfold.folding.vectors import (
    add_to_point,
    dot,
    minus,
    mixed,
    plus,
    point,
    squared,
    times,
)
from contactfold.kernels import inlined, kernel
from contactfold.protein.geometry import CA, CB, C, Floats, N

FIRST_KNOT, KNOT_STEP = 1.75, 0.5
"""In Å: the distances at which `distance_costs` has its table."""
_OMEGA_STIFFNESS = 1 / np.radians(6.0) ** 2


class Bearings(NamedTuple):
    """In which direction each residue expects its neighbours.

    Attributes:
        pairs: [n, 2]: who looks, and at whom.
        directions: [n, 3]: unit vectors, as shares of the bonds of Cα: to N, C, Cβ.
        sharpness: [n]: its concentration, as in a von Mises-Fisher distribution.
        depths: [n]: the energy that looking the right way earns.
    """

    pairs: NDArray[np.int64]
    directions: Floats
    sharpness: Floats
    depths: Floats


@inlined
def distance_costs(
    sites: Floats,
    ends: NDArray[np.int64],
    costs: Floats,
    gradient: Floats,
    weight: float,
) -> float:
    """Read each pair's row of `costs` [n, knots], which is level past its ends."""
    value, last = 0.0, costs.shape[1] - 2.001
    for pair in range(len(ends)):
        a, i = ends[pair, 0, 0], ends[pair, 0, 1]
        b, j = ends[pair, 1, 0], ends[pair, 1, 1]
        offset = minus(point(sites, b, j), point(sites, a, i))
        distance = np.sqrt(squared(offset))
        place = (distance - FIRST_KNOT) / KNOT_STEP
        first, shares, slopes = taps(min(max(place, 1.0), last))
        slope = 0.0
        for tap in range(4):
            value += costs[pair, first + tap] * shares[tap]
            slope += costs[pair, first + tap] * slopes[tap]
        if 1 < place < last:
            pull = times(offset, weight * slope / (KNOT_STEP * distance))
            add_to_point(gradient, b, j, pull)
            add_to_point(gradient, a, i, times(pull, -1))
    return value


@inlined
def bearing_costs(
    sites: Floats, bearings: Bearings, gradient: Floats, weight: float
) -> float:
    """Reward each Cβ that lies where the orientations θ and φ expect it."""
    value = 0.0
    for pair in range(len(bearings.pairs)):
        i, j = bearings.pairs[pair, 0], bearings.pairs[pair, 1]
        of_n, of_c, of_beta = bearings.directions[pair]
        alpha, beta = point(sites, CA, i), point(sites, CB, i)
        to_n, to_c = minus(point(sites, N, i), alpha), minus(point(sites, C, i), alpha)
        wanted = plus(mixed(to_n, of_n, to_c, of_c), times(minus(beta, alpha), of_beta))
        offset = minus(point(sites, CB, j), beta)
        nearness = 1 / np.sqrt(squared(offset) + 1e-6)
        cosine = dot(wanted, offset) * nearness
        fit = 1 / (1 + bearings.sharpness[pair] * (1 - cosine))
        value -= bearings.depths[pair] * fit
        slope = -weight * bearings.depths[pair] * bearings.sharpness[pair] * fit * fit
        turn = times(offset, slope * nearness)
        shift = mixed(wanted, slope * nearness, turn, -cosine * nearness)
        add_to_point(gradient, N, i, times(turn, of_n))
        add_to_point(gradient, C, i, times(turn, of_c))
        add_to_point(gradient, CA, i, times(turn, -of_n - of_c - of_beta))
        add_to_point(gradient, CB, i, minus(times(turn, of_beta), shift))
        add_to_point(gradient, CB, j, shift)
    return value


@kernel
def torsion_costs(
    torsions: Floats, costs: Floats, slopes: Floats, weight: float
) -> float:
    """Read φ and ψ from `costs` [L, 36, 36], and keep each peptide flat.

    The weighted slopes are added to `slopes` [L, 3].
    """
    value = 0.0
    for i in range(len(torsions)):
        cost, by_phi, by_psi = torsion_cost(costs, i, torsions[i, 0], torsions[i, 1])
        twist = 2 * torsions[i, 2]
        value += cost + _OMEGA_STIFFNESS / 4 * (1 - np.cos(twist))
        slopes[i, 0] += weight * by_phi
        slopes[i, 1] += weight * by_psi
        slopes[i, 2] += weight * _OMEGA_STIFFNESS / 2 * np.sin(twist)
    return value
