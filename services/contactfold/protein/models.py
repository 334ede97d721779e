"""Finished models of one chain."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class HeavyAtoms:
    """Every atom but hydrogen, the same in each model.

    Attributes:
        names: uint8 [atoms, 4]: ASCII, padded with spaces.
        residues: int32 [atoms]: positions from 0.
        places: float32 [models, atoms, 3] in Å.
    """

    names: NDArray[np.uint8]
    residues: NDArray[np.int32]
    places: NDArray[np.float32]


@dataclass(frozen=True, eq=False, repr=False)
class Models:
    """Ranked without the native, best first.

    Attributes:
        atoms: float32 [models, L, 5, 3] in Å: N, CA, C, O and CB. Glycine's is made up.
        confidence: float32 [models, L]: each residue's estimated lDDT, from 0 to 100.
        estimated_tm: float32 [models]: the TM-score that each is expected to have.
        energies: float32 [models]: what ranked them.
        heavy_atoms: With side chains, if the models were relaxed.
    """

    atoms: NDArray[np.float32]
    confidence: NDArray[np.float32]
    estimated_tm: NDArray[np.float32]
    energies: NDArray[np.float32]
    heavy_atoms: HeavyAtoms | None = None

    def __len__(self) -> int:
        return len(self.atoms)

    def __repr__(self) -> str:
        return f"<Models: {len(self)}, estimated TM-score {self.estimated_tm[0]:.2f}>"
