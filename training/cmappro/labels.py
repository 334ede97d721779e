"""How the predicted elements of a solved chain really meet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from contactfold.classification.cmappro.predictor import Reading
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.elements import ANTIPARALLEL, APART, PARALLEL
from contactfold.protein.geometry import CA, Floats, contact_distances, distances
from training.chains import Chain


@dataclass(frozen=True, eq=False)
class Solved:
    """A chain, and what the local predictor made of one of its profiles."""

    chain: Chain
    reading: Reading

    def distances(self) -> Floats:
        """Return [L, L], between Cβ atoms."""
        return contact_distances(self.chain.atoms, self.chain.sequence)

    @cached_property
    def meetings(self) -> NDArray[np.int64]:
        """[n, n]: a place in `MEETINGS`, by the Cα atoms."""
        alpha, spans = self.chain.atoms[:, CA], self.reading.spans
        positions = np.arange(len(alpha))
        members = ((spans[:, 1:2] <= positions) & (positions < spans[:, 2:])).astype(
            np.float32
        )
        touching = members @ (distances(alpha) < CONTACT_ANGSTROMS) @ members.T > 0
        halves = [np.array_split(np.nan_to_num(alpha[a:b]), 2) for _, a, b in spans]
        axes = np.reshape(
            [last.mean(0) - first.mean(0) for first, last in halves], (-1, 3)
        )
        return np.where(
            touching, np.where(axes @ axes.T > 0, PARALLEL, ANTIPARALLEL), APART
        )
