"""Predicted distributions of distances and angles, in trRosetta's bins."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.checks import SHARE, check_array, check_pairs

CONTACT_ANGSTROMS = 8.0
CONTACT_DEFINITION = f"CB-CB (CA for glycine) under {CONTACT_ANGSTROMS:g} angstroms"

DISTANCE_EDGES = np.append(np.linspace(2.0, 20.0, 37), np.inf)
"""In Å. The last bin holds everything beyond 20 Å."""
DIHEDRAL_EDGES = np.linspace(-np.pi, np.pi, 25)
"""In radians, for the orientations ω and θ."""
ANGLE_EDGES = np.linspace(0.0, np.pi, 13)
"""In radians, for the orientation φ."""
TORSION_EDGES = np.linspace(-np.pi, np.pi, 37)
"""In radians, for the backbone's φ and ψ."""

DISTANCE_BINS = len(DISTANCE_EDGES) - 1
DIHEDRAL_BINS = len(DIHEDRAL_EDGES) - 1
ANGLE_BINS = len(ANGLE_EDGES) - 1
TORSION_BINS = len(TORSION_EDGES) - 1
CONTACT_BINS = int(np.searchsorted(DISTANCE_EDGES, CONTACT_ANGSTROMS))
"""How many of the first distance bins make a contact."""

Probabilities = NDArray[np.float16]
_ROW_SHAPES = {
    "distance": (DISTANCE_BINS,),
    "omega": (DIHEDRAL_BINS,),
    "theta": (2, DIHEDRAL_BINS),
    "phi": (2, ANGLE_BINS),
    "torsions": (2, TORSION_BINS),
}


@dataclass(frozen=True, eq=False)
class Distogram:
    """The geometry of a chain, kept only for the pairs that may be within 20 Å.

    Orientations are conditional on the pair being that near. Where a pair has two
    rows, the first is for (i, j) and the second for (j, i).

    Attributes:
        pairs: int32 [n, 2]: zero-based positions, with i < j.
        distance: [n, 37], over `DISTANCE_EDGES`.
        omega: [n, 24], over `DIHEDRAL_EDGES`.
        theta: [n, 2, 24], over `DIHEDRAL_EDGES`.
        phi: [n, 2, 12], over `ANGLE_EDGES`.
        torsions: [L, 2, 36]: the backbone's φ and ψ, over `TORSION_EDGES`.
    """

    pairs: NDArray[np.int32]
    distance: Probabilities
    omega: Probabilities
    theta: Probabilities
    phi: Probabilities
    torsions: Probabilities

    @classmethod
    def empty(cls, length: int) -> Distogram:
        """Keep no pair."""
        arrays = {
            name: np.zeros((length if name == "torsions" else 0, *shape), np.float16)
            for name, shape in _ROW_SHAPES.items()
        }
        return cls(np.zeros((0, 2), np.int32), **arrays)

    def check(self, length: int) -> None:
        """Refuse arrays that do not fit a query of `length` residues."""
        check_pairs("distogram.pairs", self.pairs, length)
        for name, shape in _ROW_SHAPES.items():
            whole = (length if name == "torsions" else len(self.pairs), *shape)
            check_array(
                f"distogram.{name}", getattr(self, name), np.float16, whole, SHARE
            )

    def with_part(self, span: slice, part: Distogram) -> Distogram:
        """Return a copy in which `part` speaks for the residues of `span`."""
        outside = (self.pairs[:, 0] < span.start) | (self.pairs[:, 1] >= span.stop)
        moved = replace(part, pairs=part.pairs + span.start)
        arrays = {
            name: np.concatenate([getattr(self, name)[outside], getattr(moved, name)])
            for name in ("pairs", "distance", "omega", "theta", "phi")
        }
        torsions = self.torsions.copy()
        torsions[span] = part.torsions
        return Distogram(**arrays, torsions=torsions)

    def dense(self) -> Probabilities:
        """Return every pair's distance distribution: symmetric [L, L, 37].

        A pair that is not kept lies wholly in the last bin, and the diagonal in
        the first.
        """
        length = len(self.torsions)
        dense = np.zeros((length, length, DISTANCE_BINS), np.float16)
        diagonal = np.eye(length, dtype=bool)
        dense[..., 0], dense[..., -1] = diagonal, ~diagonal
        i, j = self.pairs.T
        dense[i, j] = dense[j, i] = self.distance
        return dense
