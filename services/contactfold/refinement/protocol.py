"""The ways from a start to a fold."""

import numpy as np

from contactfold.protein.distogram import Distogram
from contactfold.protein.geometry import Floats, chain_torsions, ideal_beta_carbons
from contactfold.refinement.energy import Energy, Weights
from contactfold.refinement.minimiser import Descent, Fold, minimised
from contactfold.refinement.starts import embedded_points, likely_torsions

_HARD = 60.0  # The weight of sterics at the end, which leaves no clash.
_MIRROR = np.array([1, 1, -1], np.float32)

# The chain is laid along the points first, while it may still pass through itself.
_THREADING = [
    Descent(Weights(torsions=1.0, tether=0.02), 25),
    Descent(Weights(torsions=1.0, tether=0.1), 25),
]
_SETTLING = [Descent(Weights(torsions=1.0, distances=0.6, bearings=0.7), 30)]
_FULL = Weights(torsions=1.0, distances=0.6, bearings=0.7, sterics=4.0, bonds=3.0)
_FINISHING = [
    Descent(_FULL._replace(sterics=0.3), 50),
    Descent(_FULL, 50),
    Descent(_FULL._replace(sterics=_HARD), 50),
]
# A model that is followed keeps its place, as its bonds and angles become ideal.
_IDEALISING = [Descent(Weights(torsions=0.1, tether=1.0), 30)] * 2
_CONTACTS = Weights(torsions=1.0, contacts=3.0, sterics=3.0, bonds=2.0, tether=0.01)
_POLISHING = [
    Descent(_CONTACTS._replace(sterics=0.5), 50),
    Descent(_CONTACTS, 50),
    Descent(_CONTACTS._replace(sterics=_HARD), 50),
]


def from_distances(energy: Energy, distogram: Distogram, seed: list[int]) -> Fold:
    """Thread the chain through both mirror images, and finish the better.

    Only one lets helices and orientations keep their hand, so its energy is lower.
    """
    rng = np.random.default_rng(seed)
    points = embedded_points(distogram, rng)
    torsions = likely_torsions(energy.torsion_table, rng)
    hands = [
        minimised(energy, torsions, _THREADING + _SETTLING, anchors)
        for anchors in (points, points * _MIRROR)
    ]
    return minimised(
        energy, min(hands, key=lambda fold: fold.energy).torsions, _FINISHING
    )


def from_model(energy: Energy, atoms: Floats) -> Fold:
    """Draw any model [L, 5, 3] toward the distogram."""
    return minimised(energy, _idealised(energy, atoms), _SETTLING + _FINISHING)


def from_decoy(energy: Energy, atoms: Floats) -> Fold:
    """Rid a decoy of its clashes, and close its bonds and contacts."""
    anchors = ideal_beta_carbons(atoms)
    return minimised(energy, _idealised(energy, atoms), _POLISHING, anchors)


def _idealised(energy: Energy, atoms: Floats) -> Floats:
    torsions = chain_torsions(atoms)
    return minimised(energy, torsions, _IDEALISING, ideal_beta_carbons(atoms)).torsions
