"""Which of a search's hits to keep."""

import numpy as np
from numpy.typing import NDArray

from contactfold import progress
from contactfold.kernels import kernel
from contactfold.options import Search
from contactfold.protein.alignment import Alignment
from contactfold.protein.alphabet import GAP

_ROWS_PER_REPORT = 256


def passing(alignment: Alignment, search: Search) -> NDArray[np.bool_]:
    """Return [depth], true for the query and for the rows that pass the filters.

    Identities count among a row's own residues, so a fragment is not penalised.
    """
    rows = alignment.rows
    residues = (rows != GAP).sum(1)
    kept: NDArray[np.bool_] = residues / rows.shape[1] >= search.min_coverage
    kept &= (rows == rows[0]).sum(1) / residues.clip(1) >= search.min_identity
    if search.max_identity < 1:
        most_matches = search.max_identity * residues + 1e-9
        for start in progress.track("filtering", range(1, len(rows), _ROWS_PER_REPORT)):
            end = min(start + _ROWS_PER_REPORT, len(rows))
            _drop_redundant(rows, most_matches, start, end, kept)
    return kept


@kernel
def _drop_redundant(
    rows: NDArray[np.uint8],
    most_matches: NDArray[np.float64],
    start: int,
    end: int,
    kept: NDArray[np.bool_],
) -> None:
    """Drop each row from `start` to `end` that is too like an earlier, kept one."""
    for row in range(start, end):
        own = rows[row].copy()
        own[own == GAP] = 255
        for other in range(row if kept[row] else 0):
            if kept[other]:
                matches = np.int16(0)
                for column in range(len(own)):
                    matches = np.int16(matches + (own[column] == rows[other, column]))
                if matches > most_matches[row]:
                    kept[row] = False
                    break
