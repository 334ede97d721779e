"""One chain of a solved or modelled structure."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Structure:
    """The residues that have a Cα, in the order of the file.

    Attributes:
        chain: The author's name for the chain.
        sequence: One letter for each residue; a modified one has its parent's.
        numbers: int64 [n]: the author's numbers, which may repeat or jump.
        atoms: float32 [n, 5, 3] in Å, as in `geometry`.
        b_factors: Each residue's Cα's.
    """

    chain: str
    sequence: str
    numbers: NDArray[np.int64]
    atoms: NDArray[np.float32]
    b_factors: tuple[float, ...] = ()
