"""Sterics and hydrogen bonds.

Each term returns its value, and adds `weight` times its slope to `gradient`
[POINTS, 3, padded(L)] unless that is None.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.lanes import LANES, any_below, filled, load, total
from contactfold.folding.sites import NITROGEN_SEAT, OXYGEN_SEAT
from contactfold.folding.vectors import (
    Vector,
    add_to_point,
    minus,
    plus,
    point,
    points,
    set_points,
    squared,
    times,
)
from contactfold.kernels import inlined
from contactfold.protein.geometry import CA, Floats, N, O

_CLASH_REACH = 7.5  # Residues whose Cα atoms are further apart, in Å, barely clash.
_OVERLAP_SCALE = 1 / 64  # Makes it the square of the overlap in Å, for a 4 Å limit.
_SEAT_RADIUS = 2.6  # A bond is gone once the atoms are this far from their seats.
_NITROGEN_SLACK = 0.5  # The angle at O varies more than that at N.
# The earlier and the later residue's sites that meet at the bond's O, then at its N.
_DONATING = (OXYGEN_SEAT, O, N, NITROGEN_SEAT)
_ACCEPTING = (O, OXYGEN_SEAT, NITROGEN_SEAT, N)


class Room(NamedTuple):
    """How much space the sites of a chain take.

    Attributes:
        kinds: [n, 2]: the pairs of sites that are compared.
        closest: [n] in Å: how near each pair usually gets.
        swell: [sites, padded(L)]: what each residue adds to that.
        separation: The least j - i that is looked at.
    """

    kinds: NDArray[np.int64]
    closest: Floats
    swell: Floats
    separation: int


@inlined
def sterics(
    sites: Floats,
    room: Room,
    moved: tuple[int, int],
    limit: float,
    gradient: Floats | None,
    weight: float,
) -> float:
    """Add up the overlaps that changing the span `moved` can alter, up to `limit`."""
    length, overlaps = sites.shape[2] - LANES, filled(0)
    for i in range(moved[1] - 1, -1, -1):
        alpha = point(sites, CA, i)
        for j in range(max(i + room.separation, moved[0]), length, LANES):
            apart = squared(minus(points(sites, CA, j), alpha))
            if not any_below(apart, _CLASH_REACH**2):
                continue
            for kind in range(len(room.kinds)):
                a, b = room.kinds[kind, 0], room.kinds[kind, 1]
                offset = minus(points(sites, b, j), point(sites, a, i))
                least = load(room.swell, (b, j)) + (
                    room.closest[kind] + room.swell[a, i]
                )
                overlap = max(least * least - squared(offset), 0)
                overlaps += overlap * overlap
                if gradient is not None and any_below(0 - overlap, 0):
                    slope = overlap * (-4 * _OVERLAP_SCALE * weight)
                    _pull(gradient, a, i, b, j, times(offset, slope))
        if i % 4 == 0 and total(overlaps) * _OVERLAP_SCALE > limit:
            break
    return float(total(overlaps) * _OVERLAP_SCALE)


@inlined
def hydrogen_bonds(
    sites: Floats,
    donors: Floats,
    acceptors: Floats,
    separation: int,
    gradient: Floats | None,
    weight: float,
) -> float:
    """Count bonds, each by its quality and by its two ends' shares [padded(L)]."""
    return _bonds_ahead(
        sites, _DONATING, donors, acceptors, separation, gradient, weight
    ) + _bonds_ahead(sites, _ACCEPTING, acceptors, donors, separation, gradient, weight)


@inlined
def _bonds_ahead(
    sites: Floats,
    roles: tuple[int, int, int, int],
    shares: Floats,
    partners: Floats,
    separation: int,
    gradient: Floats | None,
    weight: float,
) -> float:
    length, bonds = sites.shape[2] - LANES, filled(0)
    own_o, their_o, own_n, their_n = roles
    for i in range(length):
        for j in range(i + separation, length if shares[i] else 0, LANES):
            at_o = minus(points(sites, their_o, j), point(sites, own_o, i))
            if not any_below(squared(at_o), _SEAT_RADIUS**2):
                continue
            at_n = minus(points(sites, their_n, j), point(sites, own_n, i))
            misfit = squared(at_o) + squared(at_n) * _NITROGEN_SLACK
            fit = max(1 - misfit * _SEAT_RADIUS**-2, 0)
            shared = fit * load(partners, (j,)) * shares[i]
            bonds += shared * fit
            if gradient is not None:
                slope = shared * (-4 * _SEAT_RADIUS**-2 * weight)
                _pull(gradient, own_o, i, their_o, j, times(at_o, slope))
                slope *= _NITROGEN_SLACK
                _pull(gradient, own_n, i, their_n, j, times(at_n, slope))
    return float(total(bonds))


@inlined
def _pull(gradient: Floats, a: int, i: int, b: int, j: int, slope: Vector) -> None:
    """Add a slope along the offsets from one site to a lane's worth of others."""
    set_points(gradient, b, j, plus(points(gradient, b, j), slope))
    sums = (-total(slope[0]), -total(slope[1]), -total(slope[2]))
    add_to_point(gradient, a, i, sums)
