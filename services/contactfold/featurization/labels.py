"""One decoy as a graph of residues, with labels on its nodes and edges."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contactfold.featurization.surface import exposure
from contactfold.folding.potentials import shipped_potentials
from contactfold.folding.secondary import Mask, assign
from contactfold.folding.sites import sites_of
from contactfold.options import Graph
from contactfold.protein.alignment import Profile
from contactfold.protein.alphabet import encode
from contactfold.protein.chemistry import CHEMICAL_CLASSES
from contactfold.protein.contacts import MIN_SEPARATION
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.elements import runs_of
from contactfold.protein.geometry import CA, Floats, contact_distances
from contactfold.protein.local import BURIED_UP_TO, HELIX

Labels = dict[str, NDArray[Any]]

_WINDOW = np.ones(7)


@dataclass(frozen=True, eq=False)
class LabelledDecoy:
    """Residues are nodes, and an edge joins two that are in contact.

    Attributes:
        nodes: Labels [L], by name.
        edges: Labels [L, L], by name, for every pair.
        bonds: [L, L]: whether the C=O of i is bonded to the N-H of j.
    """

    nodes: Labels
    edges: Labels
    bonds: Mask

    @classmethod
    def of(
        cls, atoms: Floats, sequence: str, profile: Profile, information: Floats
    ) -> LabelledDecoy:
        """Measure a decoy. `information` is the columns' mutual information [L, L]."""
        sites, codes = sites_of(atoms, sequence), encode(sequence)
        secondary, (accessible, solvation) = (
            assign(sites, sequence),
            exposure(sites, sequence),
        )
        alpha, conservation = atoms[:, CA], profile.conservation
        nodes = {
            "class": CHEMICAL_CLASSES[codes],
            "state": secondary.states,
            "accessibility": accessible,
            "exposed": accessible > BURIED_UP_TO,
            "solvation": solvation,
            "donor": secondary.bonds.any(0),
            "acceptor": secondary.bonds.any(1),
            "from_centre": np.linalg.norm(alpha - alpha.mean(0), axis=1),
            "conservation": conservation,
            "conservation_around": _windowed(conservation),
            **_elements(secondary.states, alpha, accessible > BURIED_UP_TO),
        }
        edges = {
            "distance": contact_distances(atoms, sequence),
            "potential": shipped_potentials().affinity[np.ix_(codes, codes)],
            "information": information,
        }
        return cls(nodes, edges, secondary.bonds)

    @cached_property
    def touching(self) -> Mask:
        """[L, L]: the adjacency matrix."""
        near = self.edges["distance"] < CONTACT_ANGSTROMS
        return np.asarray(near & ~np.eye(len(near), dtype=bool))

    @property
    def contacts(self) -> NDArray[np.int64]:
        """[n, 2]: the edges i < j that the chain itself does not explain."""
        return np.argwhere(np.triu(self.touching, MIN_SEPARATION))

    @cached_property
    def neighbourhoods(self) -> Mask:
        """[L, L]: for each residue, those that face its way, and all they touch."""
        apart = np.abs(np.subtract.outer(*[np.arange(len(self.touching))] * 2))
        is_helix = self.nodes["state"][:, None] == HELIX
        facing = np.where(is_helix, (apart == 0) | (apart == 4), apart <= 2)
        return np.asarray(facing | (facing.astype(np.float32) @ self.touching > 0))

    def members(self, graph: Graph, pairs: NDArray[np.int64]) -> Mask:
        """Return [n, L]: the nodes of one kind of graph, for each of `pairs` [n, 2]."""
        match graph:
            case Graph.NEIGHBOURHOOD:
                return self.neighbourhoods[pairs[:, 0]]
            case Graph.SHARED:
                return np.asarray(self.neighbourhoods[pairs].all(1))
            case Graph.IMMEDIATE:
                return np.asarray(self.touching[pairs].any(1))


def _windowed(values: Floats) -> Floats:
    def sums(of: np.ndarray) -> np.ndarray:
        return np.convolve(of, _WINDOW)[len(_WINDOW) // 2 :][: len(values)]

    return np.asarray(sums(values) / sums(np.ones_like(values)), np.float32)


def _elements(states: NDArray[np.uint8], alpha: Floats, exposed: Mask) -> Labels:
    """Describe the run of equal states that each residue lies in."""
    _, starts, stops = runs_of(states).T
    lengths = stops - starts
    outside = np.add.reduceat(exposed.astype(int), starts)
    described = {
        "element_length": lengths,
        "element_span": np.linalg.norm(alpha[stops - 1] - alpha[starts], axis=1),
        "element_buried": lengths - outside,
        "element_exposed": outside,
    }
    return {name: np.repeat(values, lengths) for name, values in described.items()}
