"""Crops of chains with their evidence and true geometry, and the loss on one."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from contactfold.classification.covariation import covariation
from contactfold.classification.network import Evidence, PairNetwork, contact_log_odds
from contactfold.devices import mixed_precision
from contactfold.options import Model
from contactfold.protein import distogram, geometry
from contactfold.protein.alphabet import encode
from contactfold.protein.contacts import MIN_SEPARATION, pairs_in_range
from training.chains import Chain, homologues
from training.fusion.feature_cache import FeatureCache
from training.fusion.simulation import simulate

_IGNORED = -100
_ORIENTED_PAIRS = 768
_CONTACT_WEIGHT, _ORIENTATION_WEIGHT, _TORSION_WEIGHT = 3.0, 0.1, 0.1


@dataclass(frozen=True, eq=False)
class Crop:
    """Some residues of a chain: `positions` is int64 [n], ascending."""

    chain: Chain
    positions: NDArray[np.int64]

    @classmethod
    def whole(cls, chain: Chain) -> Crop:
        """Take every residue."""
        return cls(chain, np.arange(len(chain.sequence)))

    @classmethod
    def random(cls, chain: Chain, size: int, rng: np.random.Generator) -> Crop:
        """Take one stretch, or as often two, so that distant pairs are seen too."""
        spare = len(chain.sequence) - size
        if spare <= 0:
            return cls.whole(chain)
        starts = np.sort(rng.integers(0, spare + 1, rng.integers(1, 3)))
        return cls(chain, np.arange(size) + np.repeat(starts, size // len(starts)))

    def distances(self) -> NDArray[np.float32]:
        """Return the true distances: [n, n] in Å."""
        letters = "".join(self.chain.sequence[place] for place in self.positions)
        return geometry.contact_distances(self.chain.atoms[self.positions], letters)


@dataclass(frozen=True, eq=False)
class Example:
    """A crop, and the evidence that the network is given for it.

    Attributes:
        depth: The most rows of alignment. They are simulated if the chain has none.
    """

    crop: Crop
    model: Model = Model.LARGE
    depth: int = 1

    def evidence(self, cache: FeatureCache, rng: np.random.Generator) -> Evidence:
        """Gather the network's input."""
        chain, positions = self.crop.chain, self.crop.positions
        codes = encode(chain.sequence)[positions]
        return Evidence(
            self.model,
            cache.crop(chain, positions, self.model),
            torch.from_numpy(codes).long(),
            torch.from_numpy(positions),
            covariation(self._rows(codes, rng), torch.device("cpu")),
        )

    def _rows(
        self, query: NDArray[np.uint8], rng: np.random.Generator
    ) -> NDArray[np.uint8]:
        chain, positions = self.crop.chain, self.crop.positions
        if self.depth > 1 and chain.alignment:
            rows = homologues(chain.alignment)
            others = 1 + rng.permutation(len(rows) - 1)[: self.depth - 1]
            return rows.take(np.append(0, others), 0).take(positions, 1)
        if self.depth > 1 and chain.profile is not None:
            profile, distances = chain.profile[positions], self.crop.distances()
            return simulate(query, profile, distances, self.depth, rng)
        return query[None]


def crop_loss(
    network: PairNetwork, crop: Crop, evidence: Evidence, rng: np.random.Generator
) -> Tensor:
    """Return the weighted cross-entropies of everything that the network predicts."""
    distances = crop.distances()
    near = distances < distogram.DISTANCE_EDGES[-2]
    i, j = rng.permutation(np.argwhere(np.triu(near, 1)))[:_ORIENTED_PAIRS].T
    with mixed_precision(torch.device("cpu")):
        pairs, torsions = network(evidence)
        distance = network.distance_logits(pairs, pairs.transpose(0, 1))
        omega, theta, phi = network.orientation_logits(pairs[i, j], pairs[j, i])

    both_ways = crop.positions[np.stack([i, j], axis=1)]
    angles = geometry.orientations(crop.chain.atoms, both_ways, both_ways[:, ::-1])
    orientation_loss = (
        _cross_entropy(omega, angles.omega[:, 0], distogram.DIHEDRAL_EDGES)
        + _cross_entropy(theta, angles.theta, distogram.DIHEDRAL_EDGES)
        + _cross_entropy(phi, angles.phi, distogram.ANGLE_EDGES)
    )
    true_torsions = geometry.backbone_torsions(crop.chain.atoms)[crop.positions]
    ranked = pairs_in_range(len(distances), MIN_SEPARATION) & ~np.isnan(distances)
    contact_loss = functional.binary_cross_entropy_with_logits(
        contact_log_odds(distance),
        torch.from_numpy(distances < distogram.CONTACT_ANGSTROMS).float(),
        weight=torch.from_numpy(ranked),
        reduction="sum",
    ) / max(int(ranked.sum()), 1)
    loss: Tensor = (
        _cross_entropy(distance, distances, distogram.DISTANCE_EDGES)
        + _CONTACT_WEIGHT * contact_loss
        + _ORIENTATION_WEIGHT * orientation_loss
        + _TORSION_WEIGHT
        * _cross_entropy(torsions, true_torsions, distogram.TORSION_EDGES)
    )
    return loss


def _cross_entropy(
    logits: Tensor, values: NDArray[np.float32], edges: NDArray[np.float64]
) -> Tensor:
    """Average over the values [...] that are not NaN; `logits` is [..., bins]."""
    known = ~np.isnan(values)
    bins = np.where(known, np.digitize(values, edges[1:-1]), _IGNORED)
    total = functional.cross_entropy(
        logits.flatten(0, -2),
        torch.from_numpy(bins).flatten(),
        ignore_index=_IGNORED,
        reduction="sum",
    )
    return total / max(int(known.sum()), 1)
