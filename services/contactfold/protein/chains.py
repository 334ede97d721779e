"""Where a query's chains meet, and how its user numbers them."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from string import ascii_lowercase, ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from contactfold.errors import InputError

CHAIN_NAMES = ascii_uppercase + ascii_lowercase
MAX_NUMBER = 10**8


@dataclass(frozen=True)
class Chains:
    """By default, one chain that counts from 1. A complex's are joined end to end.

    Attributes:
        breaks: Where each chain but the first begins, from 0.
        firsts: The user's number for each chain's first residue; none if all are 1.
    """

    breaks: tuple[int, ...] = ()
    firsts: tuple[int, ...] = ()

    @classmethod
    def of(cls, lengths: list[int], firsts: list[int] | None = None) -> Chains:
        """Lay out chains of these lengths."""
        is_shifted = firsts and set(firsts) != {1}
        return cls(
            (*accumulate(lengths[:-1]),), (*firsts,) if firsts and is_shifted else ()
        )

    def __len__(self) -> int:
        return len(self.breaks) + 1

    def check(self, length: int) -> None:
        """Refuse a layout that does not fit a query of `length` residues."""
        if len(self) > len(CHAIN_NAMES):
            raise InputError(f"breaks: the limit is {len(CHAIN_NAMES)} chains")
        if any(span.start >= span.stop for span in self.spans(length)):
            raise InputError(f"breaks: expected rising places from 1 to {length - 1}")
        if len(self.firsts) not in (0, len(self)) or not all(
            0 <= first <= MAX_NUMBER for first in self.firsts
        ):
            raise InputError(
                f"firsts: expected one for each chain, up to {MAX_NUMBER:,}"
            )

    def spans(self, length: int) -> list[slice]:
        """Return each chain's part of the query."""
        return [slice(*ends) for ends in pairwise((0, *self.breaks, length))]

    def indices(self, length: int) -> NDArray[np.int64]:
        """Return [L]: each residue's chain, from 0."""
        return np.searchsorted(self.breaks, np.arange(length), side="right")

    def between(self, length: int) -> NDArray[np.bool_]:
        """Return [L, L], true where i's chain comes before j's."""
        indices = self.indices(length)
        return indices[:, None] < indices

    def names(self, length: int) -> list[str]:
        """Return each residue's chain, as a letter."""
        return [CHAIN_NAMES[index] for index in self.indices(length)]

    def positions(self, length: int) -> NDArray[np.int64]:
        """Return [L]: each residue's position in its own chain, from 1."""
        starts = np.array((0, *self.breaks))[self.indices(length)]
        return np.asarray(np.arange(1, length + 1) - starts)

    def numbers(self, length: int) -> NDArray[np.int64]:
        """Return [L]: each residue's number, as its user has it."""
        firsts = np.array(self.firsts or (1,) * len(self))
        return np.asarray(self.positions(length) + firsts[self.indices(length)] - 1)

    def columns(self, length: int) -> dict[str, list[str] | list[int]]:
        """Return what a table must add to say which residue a position is."""
        columns: dict[str, list[str] | list[int]] = {}
        if self.breaks:
            columns["chain"] = self.names(length)
            columns["position"] = self.positions(length).tolist()
        if self.firsts:
            columns["number"] = self.numbers(length).tolist()
        return columns

    def labels(self, sequence: str) -> list[str]:
        """Name each residue for people: `K48`, or `B/K48` in a complex."""
        length = len(sequence)
        residues = zip(self.names(length), sequence, self.numbers(length), strict=True)
        return [
            f"{chain}/{letter}{number}" if self.breaks else f"{letter}{number}"
            for chain, letter, number in residues
        ]


ONE_CHAIN = Chains()
