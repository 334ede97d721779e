"""The sizes past which input is refused or thinned. `docs/formats.md` lists them."""

from contactfold.errors import InputError

MAX_RESIDUES = 5_000
MAX_PSICOV_RESIDUES = 1_000
"""It holds three matrices of (21 L)² numbers."""
MAX_CMAPPRO_RESIDUES = 2_000
MAX_FOLDED_RESIDUES = 1_000
"""For decoys and models."""
MAX_DENSE_RESIDUES = 2_000
"""For the formats with hundreds of numbers for every pair: 2 GB at this length."""
MAX_MODELS, MAX_ROUNDS = 100, 10
MAX_MUTANTS = 2_000_000
MAX_DECOYS = 100_000
MAX_DECOY_RESIDUES = 10_000_000
"""Decoys times residues."""
MAX_FEATURIZED_RESIDUES = 200_000
"""Likewise, for those that are kept."""
MAX_ROWS = 2_000_000
MAX_ALIGNMENT_CELLS = 1_000_000_000
"""Rows times query residues."""
MAX_HITS = 100_000
"""A search keeps the best so many."""
MAX_WEIGHED_ROWS = 50_000
"""Comparing all rows is quadratic, so a deeper alignment is thinned to this."""
MAX_WEIGHED_CELLS = 125_000_000
"""And a long one further, which bounds the Potts model's memory."""
MAX_FUSED_ROWS = 4_096
"""The network of `fusion` reads this many rows at most, as it did in training."""
MAX_LINE_CHARACTERS = 4_000_000
"""Also the most that one wrapped row may hold."""
MAX_TABLE_CHARACTERS = 2**30
"""For a structure or a contact file, after decompression."""


def weighed_rows(length: int) -> int:
    """Return the most rows that are weighed, for a query of `length` residues."""
    return min(MAX_WEIGHED_ROWS, MAX_WEIGHED_CELLS // length)


def check_dense(format: str, length: int) -> None:
    """Refuse a format that would be too large."""
    if length > MAX_DENSE_RESIDUES:
        raise InputError(
            f"format: {format} takes at most {MAX_DENSE_RESIDUES:,} residues"
        )


def check_decoys(count: int, length: int) -> None:
    """Refuse an ensemble that is past the limits."""
    if count > (most := min(MAX_DECOYS, MAX_DECOY_RESIDUES // length)):
        raise InputError(f"decoys: the limit at {length} residues is {most:,}")
