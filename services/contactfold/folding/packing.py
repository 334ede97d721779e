"""Terms for how side chains, helices and strands pack. They need no gradient."""

import numpy as np
from numpy.typing import NDArray

from contactfold.folding.lanes import (
    LANES,
    Lanes,
    any_below,
    filled,
    load,
    store,
    total,
)
from contactfold.folding.sites import ALONG, CARBONYL, CENTROID, SIDE, padded
from contactfold.folding.vectors import (
    cross,
    dot,
    minus,
    mixed,
    plus,
    point,
    points,
    set_point,
    squared,
    times,
)
from contactfold.kernels import inlined, kernel
from contactfold.protein.geometry import CA, Floats
from contactfold.protein.local import SHELLS

NEAR_SHELL, WIDE_SHELL = (5.0, 9.0), (8.0, 14.0)
"""In Å: a neighbour counts in full up to the first distance, and not past the other."""
LEAST_SEPARATION, BEYOND_A_TURN = 3, 5

_ELEMENT_SHELL, _ELEMENT_SEPARATION = (8.0, 13.0), 8
_LADDER_WIDTH = 4.9  # Between the Cα atoms of paired strands, in Å.
_LADDER_SLACK = 26.0  # In the square of that, in Å².
_OUT_OF_SHEET = 3.5  # How far, in Å, a partner may stand out of a residue's sheet.
_SHORT_CROSSOVER = 60  # In residues. A longer connection has no one hand.


@inlined
def fade(square: Lanes, shell: tuple[float, float]) -> Lanes:
    """Fall from 1 to 0 as a squared distance crosses the shell."""
    inner, outer = shell[0] ** 2, shell[1] ** 2
    share = min(max((outer - square) * (1 / (outer - inner)), 0), 1)
    return share * share


def neighbour_counts(sites: Floats) -> Floats:
    """Return [L, SHELLS]: how many side chains surround each."""
    length = sites.shape[2] - LANES
    counts, nothing = padded(np.zeros((SHELLS, length))), padded(np.zeros((1, length)))
    side_chain_contacts(sites, np.zeros(length, np.uint8), nothing, nothing[0], counts)
    return counts[:, :length].T


@kernel
def side_chain_contacts(
    sites: Floats,
    codes: NDArray[np.uint8],
    affinity: Floats,
    remoteness: Floats,
    counts: Floats,
) -> tuple[float, float]:
    """Fill `counts` [SHELLS, padded(L)], and sum two values over near pairs.

    Those are `affinity` [codes, padded(L)] at one's code and the other's position,
    and `remoteness` [padded(L)] at their separation.
    """
    counts[:] = 0
    liking, reach = filled(0), filled(0)
    for i in range(len(codes)):
        own, all_near, all_wide = point(sites, CENTROID, i), filled(0), filled(0)
        for j in range(i + LEAST_SEPARATION, len(codes), LANES):
            square = squared(minus(points(sites, CENTROID, j), own))
            near, wide = fade(square, NEAR_SHELL), fade(square, WIDE_SHELL)
            all_near, all_wide = all_near + near, all_wide + wide
            store(counts, (0, j), load(counts, (0, j)) + near)
            store(counts, (1, j), load(counts, (1, j)) + wide)
            liking += near * load(affinity, (codes[i], j))
            reach += near * load(remoteness, (j - i,))
        counts[0, i] += total(all_near)
        counts[1, i] += total(all_wide)
    return total(liking), total(reach)


@inlined
def strand_pairing(
    sites: Floats,
    parallel: Floats,
    antiparallel: Floats,
    remoteness: Floats,
    halfway: Floats,
) -> tuple[float, float, float, float]:
    """Count residues that lie side by side, as in a sheet.

    `parallel` and `antiparallel` [padded(L)] weigh the residues; `halfway`
    [1, 3, 2 padded(L)] is scratch.

    Returns:
        The parallel pairs; the antiparallel ones; the sum of `remoteness` over the
        latter; and left-handed crossovers less right-handed ones.
    """
    length = sites.shape[2] - LANES
    for both in range(2 * length):
        set_point(halfway, 0, both, point(sites, CA, both // 2))
    same, opposite, reach, hand = filled(0), filled(0), filled(0), filled(0)
    for i in range(length):
        alpha, side = point(sites, CA, i), point(sites, SIDE, i)
        along, can_pair = point(sites, ALONG, i), parallel[i] + antiparallel[i]
        for j in range(i + BEYOND_A_TURN, length if can_pair else 0, LANES):
            offset = minus(points(sites, CA, j), alpha)
            excess = squared(offset) - _LADDER_WIDTH**2
            if not any_below(excess, _LADDER_SLACK):
                continue
            theirs = points(sites, SIDE, j)
            rise, fall = dot(offset, side), dot(offset, theirs)
            fit = max(1 - excess * excess * _LADDER_SLACK**-2, 0)
            fit *= max(1 - (rise * rise + fall * fall) * (_OUT_OF_SHEET**-2 / 2), 0)
            cosine = dot(points(sites, ALONG, j), along)
            fit *= max(dot(theirs, side), 0) * cosine
            forward = fit * max(cosine, 0) * load(parallel, (j,)) * parallel[i]
            back = fit * min(cosine, 0) * load(antiparallel, (j,)) * antiparallel[i]
            same, opposite = same + forward, opposite + back
            reach += back * load(remoteness, (j - i,))
            if j - i < _SHORT_CROSSOVER:
                over = minus(points(halfway, 0, i + j), alpha)
                hand += forward * min(
                    max(dot(cross(along, offset), over) * 0.05, -1), 1
                )
    return total(same), total(opposite), total(reach), total(hand)


@inlined
def element_packing(sites: Floats, helix: Floats, strand: Floats, sums: Floats) -> None:
    """Describe how near elements cross, given each residue's shares [padded(L)].

    `sums` is [9]: for helix with helix, helix with strand and strand with strand,
    how much they touch, how aligned they lie, and to which hand they twist.
    """
    length, zero = sites.shape[2] - LANES, filled(0)
    helices = mixes = strands = (zero, zero, zero)
    # A helix lies along its carbonyls. Every third residue shows an element's course.
    for i in range(0, length, 3):
        alpha = point(sites, CA, i)
        axis = mixed(
            point(sites, CARBONYL, i), helix[i], point(sites, ALONG, i), strand[i]
        )
        for j in range(i + _ELEMENT_SEPARATION, length, LANES):
            offset = minus(points(sites, CA, j), alpha)
            if not any_below(squared(offset), _ELEMENT_SHELL[1] ** 2):
                continue
            near = fade(squared(offset), _ELEMENT_SHELL)
            helical, extended = load(helix, (j,)), load(strand, (j,))
            theirs = mixed(
                points(sites, CARBONYL, j), helical, points(sites, ALONG, j), extended
            )
            cosine = dot(theirs, axis)
            twist = cosine * dot(cross(axis, theirs), offset) * 0.2
            seen = (near, near * cosine * cosine, near * twist)
            helices = plus(helices, times(seen, helical * helix[i]))
            mixes = plus(mixes, times(seen, helical * strand[i] + extended * helix[i]))
            strands = plus(strands, times(seen, extended * strand[i]))
    for place, value in enumerate(helices + mixes + strands):
        sums[place] = total(value)
