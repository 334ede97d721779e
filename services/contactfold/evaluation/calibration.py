"""Whether probabilities mean what they say."""

import numpy as np
from numpy.typing import NDArray

_EDGES = np.linspace(0.1, 1.0, 10)


def expected_calibration_error(
    probabilities: NDArray[np.float32], touching: NDArray[np.bool_]
) -> float:
    """Return the mean gap between promise and outcome, in bins of 0.1 from 0.1 up.

    Pairs scored lower are left out: they are most pairs, and trivially right.
    """
    counts, _ = np.histogram(probabilities, _EDGES)
    gaps, _ = np.histogram(
        probabilities, _EDGES, weights=probabilities.astype(float) - touching
    )
    return float(np.abs(gaps).sum() / counts.sum())
