"""The average product correction (Dunn et al. 2008)."""

import numpy as np
from numpy.typing import NDArray


def without_average_product(raw: NDArray[np.float32]) -> NDArray[np.float32]:
    """Remove what each position scores with all others from symmetric [L, L].

    The diagonal is ignored, and zero in the result.
    """
    length = len(raw)
    totals = raw.sum(1, dtype=float) - raw.diagonal()
    if totals.sum() <= 0:
        return np.zeros_like(raw)
    expected = np.outer(totals, totals) * (length / (length - 1) / totals.sum())
    corrected = np.asarray(raw - expected, np.float32)
    np.fill_diagonal(corrected, 0)
    return corrected
