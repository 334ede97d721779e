"""Predicted helices and strands, and how they meet."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.local import HELIX, STRAND

MEETINGS = ("parallel", "antiparallel", "none")
PARALLEL, ANTIPARALLEL, APART = range(len(MEETINGS))
_SHORTEST = {HELIX: 6, STRAND: 3}


class StrandPairing(NamedTuple):
    """Two strands that touch, for people: positions count from 1.

    Attributes:
        first: The first and last position of one strand.
        second: Of the other.
        direction: `parallel` or `antiparallel`.
        i: A position in the first.
        j: The one in the second that it most likely faces.
        probability: That they touch in this direction.
    """

    first: tuple[int, int]
    second: tuple[int, int]
    direction: str
    i: int
    j: int
    probability: float


@dataclass(frozen=True, eq=False)
class Elements:
    """The coarse map.

    Attributes:
        states: float32 [L, 3]: the chances of helix, strand and coil.
        spans: int32 [n, 3]: each element's state, its start from 0, and its stop.
        coarse: Symmetric float32 [n, n, 3]: probabilities, over `MEETINGS`.
        pairings: int32 [m, 5]: two strands, their direction, and a position in each.
        pairing_chances: float32 [m], falling.
    """

    states: NDArray[np.float32]
    spans: NDArray[np.int32]
    coarse: NDArray[np.float32]
    pairings: NDArray[np.int32]
    pairing_chances: NDArray[np.float32]

    def strand_pairings(self) -> list[StrandPairing]:
        """List the pairings, likeliest first."""
        ends = [(start + 1, stop) for _, start, stop in self.spans.tolist()]
        rows = zip(self.pairings.tolist(), self.pairing_chances.tolist(), strict=True)
        return [
            StrandPairing(ends[n], ends[m], MEETINGS[direction], i + 1, j + 1, chance)
            for (n, m, direction, i, j), chance in rows
        ]


def runs_of(states: NDArray[np.integer]) -> NDArray[np.int32]:
    """Return the state, start and stop of each run of equal states: [n, 3]."""
    starts = np.flatnonzero(np.diff(states.astype(int), prepend=-1))
    stops = np.append(starts[1:], len(states))
    return np.stack([states[starts], starts, stops], 1).astype(np.int32)


def spans_of(states: NDArray[np.integer]) -> NDArray[np.int32]:
    """Keep the runs that are helices or strands, and not too short."""
    runs = runs_of(states)
    least = [_SHORTEST.get(state, len(states) + 1) for state in runs[:, 0]]
    return np.asarray(runs[runs[:, 2] - runs[:, 1] >= least])
