"""What the local predictor should say of a solved chain."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import MiniBatchKMeans

from contactfold.classification.local.network import TORSION_STATES
from contactfold.folding.backbone import turns_of
from contactfold.folding.packing import BEYOND_A_TURN, neighbour_counts
from contactfold.folding.secondary import assign
from contactfold.folding.sites import sites_of
from contactfold.protein.alphabet import encode
from contactfold.protein.chemistry import FULL_AREAS
from contactfold.protein.geometry import Floats, chain_torsions
from contactfold.protein.local import BURIED_UP_TO
from training.chains import Chain

# ω is scaled down, or clusters would be spent on its noise.
_SCALES = np.array([1, 1, 1, 1, 1, 0.4], np.float32)


class Labels(NamedTuple):
    """The true values of a `LocalStructure`.

    Attributes:
        states: [L].
        traits: [L, 5]; NaN where unknown.
        counts: [L, SHELLS].
        torsions: [L, 3].
    """

    states: NDArray[np.uint8]
    traits: Floats
    counts: Floats
    torsions: Floats


def labels_of(chain: Chain) -> Labels:
    """Measure the structure."""
    sites, length = sites_of(chain.atoms, chain.sequence), len(chain.sequence)
    secondary = assign(sites, chain.sequence)
    far = np.triu(secondary.bonds, BEYOND_A_TURN) | np.tril(secondary.bonds, -3)
    areas = np.full(length, -1) if chain.areas is None else chain.areas
    shares = areas / FULL_AREAS[encode(chain.sequence)]
    traits = [
        np.where(areas < 0, np.nan, shares > BURIED_UP_TO),
        secondary.parallel.any(1),
        secondary.antiparallel.any(1),
        far.any(0),
        far.any(1),
    ]
    return Labels(
        secondary.states,
        np.stack(traits, 1).astype(np.float32),
        neighbour_counts(sites),
        chain_torsions(chain.atoms),
    )


def torsion_clusters(chains: Sequence[Labels]) -> tuple[Floats, Floats]:
    """Return the centres and the spreads of the states: each [TORSION_STATES, 3]."""
    torsions = np.concatenate([labels.torsions for labels in chains])
    clusters = MiniBatchKMeans(TORSION_STATES, batch_size=8192, random_state=0)
    states = clusters.fit_predict(turns_of(torsions) * _SCALES)
    members = [torsions[states == k] for k in range(TORSION_STATES)]
    # A cluster that ends up empty repeats one residue.
    means = np.stack(
        [np.exp(1j * (m if len(m) else torsions[:1])).mean(0) for m in members]
    )
    spreads = np.sqrt(-2 * np.log(np.minimum(np.abs(means), 1)))
    return np.angle(means), spreads


def nearest_states(torsions: Floats, centres: Floats) -> NDArray[np.int64]:
    """Return the cluster of each residue: [L]."""
    turns, targets = turns_of(torsions) * _SCALES, turns_of(centres) * _SCALES
    return np.asarray((2 * turns @ targets.T - (targets**2).sum(1)).argmax(1))
