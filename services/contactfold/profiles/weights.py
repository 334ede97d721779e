"""Weights that stop many near-identical rows from outvoting the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from contactfold.kernels import kernel
from contactfold.limits import weighed_rows
from contactfold.profiles.thinning import diverse_rows
from contactfold.protein.alignment import Alignment, Profile, neighbour_matches
from contactfold.protein.alphabet import GAP, STATES
from contactfold.threads import in_threads

_ROWS_PER_TILE = 1024
# Matches are counted in bytes, which fill the widest vectors but stop at 255.
_COLUMNS_PER_COUNT = 252


@dataclass(frozen=True, eq=False)
class WeightedRows:
    """An alignment as the statistical models see it.

    Attributes:
        states: uint8 [rows, L], below `STATES`.
        weights: float32 [rows].
    """

    states: NDArray[np.uint8]
    weights: NDArray[np.float32]

    @cached_property
    def profile(self) -> Profile:
        """Neff and the weighted frequencies."""
        weights = self.weights.astype(float)
        counts = [np.bincount(column, weights, STATES) for column in self.states.T]
        neff = float(weights.sum())
        return Profile(neff, (np.array(counts) / neff).astype(np.float32))


def weigh(
    alignment: Alignment, *, seed: int = 0, threads: int = 1, matches: int | None = None
) -> WeightedRows:
    """Give each row the weight 1 / (its neighbours, itself included).

    Neighbours agree in `matches` columns; by default, in 80% of them.
    """
    rows = diverse_rows(alignment, weighed_rows(len(alignment.query)), seed).rows
    states = np.minimum(rows, np.uint8(GAP))
    depth, length = states.shape
    # The kernel takes four columns at a time; the added ones match in every row.
    padding = -length % 4
    columns = np.ascontiguousarray(np.pad(states, [(0, 0), (0, padding)]).T)
    least_matches = (matches or neighbour_matches(length)) + padding

    def count_tile(start: int) -> NDArray[np.int32]:
        tile = np.ascontiguousarray(columns[:, start : start + _ROWS_PER_TILE])
        counts = np.zeros(depth, np.int32)
        _count_neighbours(columns, tile, start, least_matches, counts)
        return counts

    neighbours = np.ones(depth, np.float32)
    starts = range(0, depth, _ROWS_PER_TILE)
    for counts in in_threads("sequence weights", count_tile, starts, threads):
        neighbours += counts
    return WeightedRows(states, np.reciprocal(neighbours))


@kernel
def _count_neighbours(
    columns: NDArray[np.uint8],
    tile: NDArray[np.uint8],
    start: int,
    least_matches: int,
    counts: NDArray[np.int32],
) -> None:
    """Compare the rows of `tile` [L, n], from `start` on, with every later row."""
    length, width = tile.shape
    partial, matches = np.empty(width, np.uint8), np.empty(width, np.int16)
    in_tile = counts[start:]
    for row in range(start + 1, columns.shape[1]):
        earlier = min(width, row - start)
        for other in range(width):
            partial[other] = matches[other] = 0
        for c in range(0, length, 4):
            first, second = columns[c, row], columns[c + 1, row]
            third, fourth = columns[c + 2, row], columns[c + 3, row]
            for other in range(width):
                partial[other] += (
                    (tile[c, other] == first)
                    + (tile[c + 1, other] == second)
                    + (tile[c + 2, other] == third)
                    + (tile[c + 3, other] == fourth)
                )
            if (c + 4) % _COLUMNS_PER_COUNT == 0 or c + 4 == length:
                for other in range(width):
                    matches[other] += partial[other]
                    partial[other] = 0
        found = 0
        for other in range(earlier):
            is_neighbour = matches[other] >= least_matches
            in_tile[other] += is_neighbour
            found += is_neighbour
        counts[row] += found
