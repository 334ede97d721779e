"""The tables that were counted in the training chains."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from contactfold.folding.physics import Room
from contactfold.folding.sites import padded
from contactfold.protein.alphabet import encode
from contactfold.protein.geometry import Floats

TABLES = Path(__file__).parent / "weights" / "potentials.safetensors"
RAMACHANDRAN_CLASSES = ("general", "glycine", "proline", "before proline", "branched")


@dataclass(frozen=True, eq=False)
class Potentials:
    """What real proteins are like. Sites are the atoms and the centroid.

    Attributes:
        closest: [6, 6] in Å: how near two sites come, in all but the rarest cases.
        swell: [6, codes]: what each amino acid adds to that.
        affinity: [codes, codes]: minus the log odds that two side chains are near,
            given how buried each is.
        ramachandran: [classes, 36, 36]: the share of residues at each φ and ψ.
        gyration: [2]: a radius of gyration in Å is the first times L to the second.
    """

    closest: Floats
    swell: Floats
    affinity: Floats
    ramachandran: Floats
    gyration: Floats

    def room(
        self, sequence: str, kinds: Sequence[tuple[int, int]], separation: int
    ) -> Room:
        """Size a chain, for some pairs of sites."""
        pairs, swell = np.array(kinds), padded(self.swell[:, encode(sequence)])
        return Room(pairs, self.closest[*pairs.T], swell, separation)

    def radius(self, length: int) -> float:
        """Return the usual radius of gyration, in Å."""
        return float(self.gyration[0] * length ** self.gyration[1])


@cache
def shipped_potentials() -> Potentials:
    """Load the package's own tables."""
    return Potentials(**load_file(TABLES))


def ramachandran_classes(sequence: str) -> NDArray[np.int64]:
    """Return each residue's place in `RAMACHANDRAN_CLASSES`: [L]."""
    own, following = np.array([*sequence]), np.array([*sequence[1:], ""])
    tests = [own == "G", own == "P", following == "P", np.isin(own, ["I", "V"])]
    return np.select(tests, range(1, len(RAMACHANDRAN_CLASSES)))
