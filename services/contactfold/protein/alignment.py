"""A query with its homologues, and what they say about each position."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.errors import InputError
from contactfold.protein.alphabet import (
    AMINO_ACIDS,
    GAP,
    LETTERS,
    STATES,
    decode,
    encode,
)
from contactfold.protein.checks import SHARE, check_array

_NEIGHBOUR_PERCENT = 80
_TABLE_NEFF = 200.0


@dataclass(frozen=True, eq=False)
class Alignment:
    """Homologues, cut down to the positions of the query.

    Attributes:
        rows: uint8 [depth, L] codes of `LETTERS`. Row 0 is the query, with no gap.
    """

    rows: NDArray[np.uint8]

    @classmethod
    def checked(cls, place: str, rows: NDArray[np.uint8]) -> Alignment:
        """Accept an array from outside; `place` names it in errors."""
        if rows.ndim != 2 or rows.dtype != np.uint8 or not rows.size:
            raise InputError(f"{place}: expected uint8 [depth, L], not empty")
        check_size(place, *rows.shape)
        if rows.max() >= len(LETTERS):
            raise InputError(f"{place}: codes must be below {len(LETTERS)}")
        if GAP in rows[0]:
            raise InputError(f"{place}: the first row is the query, and has a gap")
        return cls(rows)

    @property
    def query(self) -> str:
        """The first row's letters."""
        return decode(self.rows[0])

    @property
    def depth(self) -> int:
        """The number of rows, with the query and any duplicates."""
        return len(self.rows)

    def within(self, span: slice) -> Alignment:
        """Keep some columns, and the rows that have a residue in them."""
        rows = self.rows[:, span]
        return Alignment(rows[(rows != GAP).any(1)])


@dataclass(frozen=True, eq=False)
class Profile:
    """An alignment's columns, with near-duplicate rows sharing one vote.

    Attributes:
        neff: The effective number of sequences: the sum of the rows' weights.
        frequencies: float32 [L, 21], over `AMINO_ACIDS` and then the gap.
    """

    neff: float
    frequencies: NDArray[np.float32]

    @classmethod
    def of_query(cls, sequence: str) -> Profile:
        """Return the profile of a sequence that has no homologues."""
        states = np.minimum(encode(sequence), GAP)
        return cls(1.0, np.eye(STATES, dtype=np.float32)[states])

    @classmethod
    def of_table(cls, shares: NDArray[np.number]) -> Profile:
        """Take [L, 20] from a program that kept no depth, and count it as deep."""
        totals = np.maximum(shares.sum(1, keepdims=True, dtype=float), 1e-9)
        frequencies = np.pad(shares / totals, [(0, 0), (0, 1)])
        return cls(_TABLE_NEFF, frequencies.astype(np.float32))

    def check(self, length: int) -> None:
        """Refuse a profile that does not fit a query of `length` residues."""
        shape = (length, STATES)
        check_array("profile.frequencies", self.frequencies, np.float32, shape, SHARE)
        if not 0.999 <= self.neff <= limits.MAX_ROWS:
            raise InputError(f"neff: not from 1 to {limits.MAX_ROWS:,}")

    @property
    def conservation(self) -> NDArray[np.float32]:
        """Float32 [L]: 1 - entropy / log 20 of the amino acids; 0 if there is none."""
        residues = self.frequencies[:, :GAP]
        totals = residues.sum(1, keepdims=True)
        shares = np.divide(
            residues, totals, out=np.full_like(residues, 1 / GAP), where=totals > 0
        )
        entropy = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(1)
        return np.asarray(np.clip(1 - entropy / np.log(GAP), 0, 1), np.float32)


def neighbour_matches(length: int) -> int:
    """Count the columns, gaps included, in which rows agree if they share a vote."""
    return -(-length * _NEIGHBOUR_PERCENT // 100)


def check_sequence(sequence: str) -> None:
    """Refuse a stage's query unless it is already clean."""
    check_size("sequence", 1, len(sequence))
    if not sequence or not set(sequence) <= {*AMINO_ACIDS, "X"}:
        raise InputError("sequence: expected the 20 amino acids or X, in capitals")


def check_folded_sequence(sequence: str) -> int:
    """Likewise for a chain that is to be built in space. Return its length."""
    check_sequence(sequence)
    if len(sequence) > limits.MAX_FOLDED_RESIDUES:
        raise InputError(
            f"sequence: {len(sequence):,} residues, and decoys and models take at most "
            f"{limits.MAX_FOLDED_RESIDUES:,}; split the protein into domains"
        )
    return len(sequence)


def check_size(place: str, depth: int, length: int) -> None:
    """Refuse a sequence or alignment that is past the limits."""
    if length > limits.MAX_RESIDUES:
        raise InputError(
            f"{place}: {length:,} residues, and the limit is {limits.MAX_RESIDUES:,}; "
            "split the protein into domains"
        )
    if depth > (most := max_depth(length)):
        raise InputError(
            f"{place}: more than {most:,} rows, the limit at {length:,} residues; "
            "filter the alignment first"
        )


def max_depth(length: int) -> int:
    """Return the most rows that an alignment of `length` residues may have."""
    return min(limits.MAX_ROWS, limits.MAX_ALIGNMENT_CELLS // max(length, 1))
