"""Scores for pairs of residues, and how they are ranked."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.chains import ONE_CHAIN, Chains
from contactfold.protein.checks import check_array

MIN_SEPARATION = 6
"""Nearer along the chain than this, residues touch whatever the fold."""
SEPARATIONS: dict[str, tuple[int, int | None]] = {
    "short": (MIN_SEPARATION, 11),
    "medium": (12, 23),
    "long": (24, None),
}
"""The least and greatest j - i of each range."""
BETWEEN = "between"
"""The range of pairs that are in two chains."""
PAIRS_PER_RESIDUE = 5
"""A contact list holds this many times L pairs unless told otherwise."""


class Contact(NamedTuple):
    """One predicted pair, for people: `i` < `j` count from 1."""

    i: int
    j: int
    residue_i: str
    residue_j: str
    separation: int
    score: float


@dataclass(frozen=True, eq=False)
class ContactMap:
    """A score for the pairs of one sequence.

    Attributes:
        sequence: L letters; X where the source does not say.
        score: Symmetric float32 [L, L], higher for likelier contacts. In a map read
            from a list, pairs that are not listed are NaN.
    """

    sequence: str
    score: NDArray[np.float32]
    chains: Chains = ONE_CHAIN

    def check(self, length: int) -> None:
        """Refuse scores that do not fit a query of `length` residues."""
        known = np.nan_to_num(self.score)
        check_array(
            "contacts.score", known, np.float32, (length, length), (-np.inf, np.inf)
        )

    def listable(self) -> NDArray[np.bool_]:
        """Return [L, L], true where i < j are 6 or more apart, or in two chains."""
        length = len(self.sequence)
        return pairs_in_range(length, MIN_SEPARATION) | self.chains.between(length)

    def top(self, count: int | None = None) -> list[Contact]:
        """Return the best `count` pairs (5L if None) that are `listable`."""
        usual = PAIRS_PER_RESIDUE * len(self.sequence)
        return self.best_of(self.listable(), usual if count is None else count)

    def interface(self, count: int | None = None) -> list[Contact]:
        """Return the best `count` pairs (L if None) between chains."""
        length = len(self.sequence)
        return self.best_of(
            self.chains.between(length), length if count is None else count
        )

    def best_of(self, allowed: NDArray[np.bool_], count: int) -> list[Contact]:
        """Return the best `count` pairs of those that a mask [L, L] allows."""
        rows, columns = rank(self.score, allowed, count)
        scores = self.score[rows, columns].tolist()
        return [
            Contact(i + 1, j + 1, self.sequence[i], self.sequence[j], j - i, score)
            for i, j, score in zip(rows.tolist(), columns.tolist(), scores, strict=True)
        ]


def pairs_in_range(
    length: int, least: int, most: int | None = None
) -> NDArray[np.bool_]:
    """Return [L, L], true where `least` ≤ j - i ≤ `most`."""
    within = np.tri(length, k=length if most is None else most, dtype=bool)
    return np.triu(within, least)


def ranges(length: int, chains: Chains) -> dict[str, NDArray[np.bool_]]:
    """Return such a mask for each of `SEPARATIONS` and, in a complex, for `BETWEEN`."""
    between = chains.between(length)
    masks = {
        name: pairs_in_range(length, *bounds) & ~between
        for name, bounds in SEPARATIONS.items()
    }
    return masks | {BETWEEN: between} if chains.breaks else masks


def rank(
    score: NDArray[np.float32], allowed: NDArray[np.bool_], count: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return i and j of the best `count` allowed pairs. Ties go to the lower i, j."""
    places = np.flatnonzero(allowed & ~np.isnan(score))
    costs = -score.ravel()[places]
    if count < len(costs):
        good_enough = costs <= np.partition(costs, count)[count]
        places, costs = places[good_enough], costs[good_enough]
    return np.divmod(places[np.argsort(costs, kind="stable")[:count]], len(score))
