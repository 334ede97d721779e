"""The parameters of a Potts model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

AXES = (
    "log P(x) = const + sum_i fields[i, x_i] + sum_n couplings[n, x_i, x_j], "
    "where i, j = pairs[n], positions count from 0, and x indexes alphabet"
)


@dataclass(frozen=True, eq=False, repr=False)
class Potts:
    """In nats, as `AXES` says.

    Attributes:
        fields: float32 [L, 21].
        couplings: float16 [L (L - 1) / 2, 21, 21], in the order of `pairs`.
    """

    fields: NDArray[np.float32]
    couplings: NDArray[np.float16]

    @property
    def pairs(self) -> NDArray[np.int32]:
        """Int32 [n, 2]: every i < j, by j and then by i."""
        later, earlier = np.tril_indices(len(self.fields), -1)
        return np.stack([earlier, later], 1).astype(np.int32)
