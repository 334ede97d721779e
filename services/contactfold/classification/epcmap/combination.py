"""EPC-map's score: β (α SVM + (1 - α) frequency) + (1 - β) GREMLIN, calibrated."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.contacts import MIN_SEPARATION, SEPARATIONS, pairs_in_range

WEIGHTS = Path(__file__).parents[1] / "weights" / "epcmap.json"
DEEP_ROWS_PER_RESIDUE = 5


class Sources(NamedTuple):
    """What is known of each pair; arrays are symmetric float32 [L, L].

    Attributes:
        svms: [machines, L, L]: each one's mean over the decoys that hold the contact.
        frequency: The share of decoys that hold it.
        gremlin: Zero if there are no homologues.
        depth: The rows of the alignment.
    """

    svms: NDArray[np.float32]
    frequency: NDArray[np.float32]
    gremlin: NDArray[np.float32]
    depth: int

    @property
    def is_deep(self) -> bool:
        """Whether GREMLIN has rows enough to be trusted."""
        return self.depth >= DEEP_ROWS_PER_RESIDUE * len(self.frequency)

    def mixed(self, alpha: float, beta: float) -> NDArray[np.float32]:
        """Return the paper's score."""
        decoys = alpha * self.svms.mean(0) + (1 - alpha) * self.frequency
        return np.asarray(beta * decoys + (1 - beta) * self.gremlin, np.float32)


class Mix(NamedTuple):
    """The weights for one class of depth.

    Attributes:
        beta_without_svm: The best β when α is 0, which shows what the SVMs add.
        curves: For each range of separation, rising scores and their probabilities.
    """

    alpha: float
    beta: float
    beta_without_svm: float
    curves: dict[str, list[list[float]]]


@dataclass(frozen=True)
class Combination:
    """One mix for alignments under 5L rows, and one for the rest."""

    shallow: Mix
    deep: Mix

    def mix_for(self, sources: Sources) -> Mix:
        """Choose by depth."""
        return self.deep if sources.is_deep else self.shallow

    def probability(self, sources: Sources) -> NDArray[np.float32]:
        """Return symmetric [L, L]. Near the diagonal, it is the decoys' frequency."""
        mix = self.mix_for(sources)
        score = sources.mixed(mix.alpha, mix.beta)
        upper = np.triu(np.tril(sources.frequency, MIN_SEPARATION - 1))
        for name, bounds in SEPARATIONS.items():
            pairs = pairs_in_range(len(score), *bounds)
            knots, chances = mix.curves[name]
            upper[pairs] = np.interp(score[pairs], knots, chances)
        return np.asarray(upper + np.triu(upper, 1).T)


@cache
def shipped_combination() -> Combination:
    """Load the package's own weights."""
    mixes = json.loads(WEIGHTS.read_bytes())
    return Combination(**{name: Mix(**mix) for name, mix in mixes.items()})
