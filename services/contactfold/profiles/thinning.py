"""Makes a deep alignment shallower, and loses little of its diversity."""

import numpy as np

from contactfold import progress
from contactfold.protein.alignment import Alignment

# Rows of 80% identity share such a word once in 35 times; of 97%, more often than not.
_WORDS, _WORD_COLUMNS = 8, 16
_ROWS_AT_ONCE = 2**14


def diverse_rows(alignment: Alignment, count: int, seed: int) -> Alignment:
    """Keep the query and `count` - 1 other rows, in order, favouring unusual ones.

    A row's chance falls with its number of near copies, which is estimated in linear
    time: as the mean number of rows that match it in a few random columns.
    """
    rows, rng = alignment.rows, np.random.default_rng(seed)
    if len(rows) <= count:
        return alignment
    copies = np.zeros(len(rows))
    for _ in progress.track("choosing rows", range(_WORDS)):
        columns = rng.integers(rows.shape[1], size=_WORD_COLUMNS)
        multipliers = rng.integers(2**58, size=_WORD_COLUMNS)
        parts = np.array_split(rows, -(-len(rows) // _ROWS_AT_ONCE))
        words = np.concatenate([part[:, columns] @ multipliers for part in parts])
        _, word_of_row, sizes = np.unique(
            words, return_inverse=True, return_counts=True
        )
        copies += sizes[word_of_row]
    turns = rng.exponential(copies)
    turns[0] = -1
    return Alignment(rows[np.sort(np.argpartition(turns, count)[:count])])
