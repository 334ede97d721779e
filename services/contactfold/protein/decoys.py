"""Rough models of one chain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.checks import ANY_NUMBER, check_array, check_backbones
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.geometry import contact_distances

_KEPT_PERCENT, _LEAST_KEPT = 2, 20


@dataclass(frozen=True, eq=False)
class Decoys:
    """Some or all of an ensemble.

    Attributes:
        atoms: float32 [n, L, 5, 3] in Å, as in `geometry`, with none missing.
        numbers: int32 [n]: each one's place in the whole ensemble, from 0.
        energies: float32 [n], lower for better ones; None until they are scored.
    """

    atoms: NDArray[np.float32]
    numbers: NDArray[np.int32]
    energies: NDArray[np.float32] | None

    @classmethod
    def joined(cls, parts: Sequence[Decoys]) -> Decoys:
        """Put scored shards together."""
        columns = zip(*((p.atoms, p.numbers, p.energies) for p in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.atoms)

    def check(self, length: int) -> None:
        """Refuse arrays that do not fit together."""
        check_backbones("decoys.atoms", self.atoms, length)
        check_array("decoys.numbers", self.numbers, np.int32, (len(self),), (0, 2**31))
        if self.energies is not None:
            name, shape = "decoys.energies", (len(self),)
            check_array(name, self.energies, np.float32, shape, ANY_NUMBER)

    def lowest(self, count: int) -> Decoys:
        """Keep those of lowest energy, in that order."""
        assert self.energies is not None
        kept = np.argsort(self.energies, kind="stable")[:count]
        return Decoys(self.atoms[kept], self.numbers[kept], self.energies[kept])

    def contact_frequencies(self, sequence: str) -> NDArray[np.float32]:
        """Return the share of decoys in which each pair touches: [L, L]."""
        each = (
            contact_distances(one, sequence) < CONTACT_ANGSTROMS for one in self.atoms
        )
        return np.asarray(sum(each) / np.float32(len(self)), np.float32)


def usually_kept(count: int) -> int:
    """Return 2% of `count` decoys, as EPC-map keeps, but no fewer than its 20."""
    return min(max(count * _KEPT_PERCENT // 100, _LEAST_KEPT), count)
