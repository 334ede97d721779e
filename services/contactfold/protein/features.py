"""The contacts of an ensemble, as a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FEATURE_COUNT = 228


@dataclass(frozen=True, eq=False)
class ContactFeatures:
    """One row for each contact of each decoy.

    Attributes:
        places: int32 [rows, 3]: the decoy's place, and i < j, all from 0.
        values: float32 [rows, FEATURE_COUNT].
        names: The columns of `values`.
    """

    places: NDArray[np.int32]
    values: NDArray[np.float32]
    names: tuple[str, ...]

    @classmethod
    def joined(cls, decoys: Sequence[ContactFeatures]) -> ContactFeatures:
        """Put the tables of single decoys together, and give each its place."""
        places = np.concatenate([one.places for one in decoys])
        places[:, 0] = np.repeat(
            range(len(decoys)), [len(one.places) for one in decoys]
        )
        return cls(
            places, np.concatenate([one.values for one in decoys]), decoys[0].names
        )

    def mean_by_pair(
        self, values: NDArray[np.floating], length: int
    ) -> NDArray[np.float32]:
        """Average [rows] over the decoys that hold each pair: [L, L], else 0."""
        cells = self.places[:, 1] * length + self.places[:, 2]
        counts = np.maximum(np.bincount(cells, minlength=length**2), 1)
        upper = (np.bincount(cells, values, length**2) / counts).reshape(length, length)
        return np.asarray(upper + upper.T, np.float32)
