"""How often two columns hold each pair of states."""

import numpy as np
from numpy.typing import NDArray

from contactfold.kernels import kernel
from contactfold.protein.alphabet import STATES


@kernel
def pair_frequencies(
    first: NDArray[np.uint8], second: NDArray[np.uint8], shares: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Add up the rows' `shares` [rows] by the states of two columns: [21, 21]."""
    table = np.zeros((STATES, STATES))
    for row in range(len(shares)):
        table[first[row], second[row]] += shares[row]
    return table
