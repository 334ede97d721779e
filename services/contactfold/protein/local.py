"""What each residue is predicted to look like, with no word on its partners."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contactfold.errors import InputError
from contactfold.protein.checks import SHARE, check_array

STATE_NAMES = ("helix", "strand", "coil")
HELIX, STRAND, COIL = range(len(STATE_NAMES))
TRAIT_NAMES = ("exposed", "parallel", "antiparallel", "donor", "acceptor")
EXPOSED, PARALLEL, ANTIPARALLEL, DONOR, ACCEPTOR = range(len(TRAIT_NAMES))
"""Over a quarter accessible; in a bridge of either kind; with a hydrogen bond
from its N-H, or its C=O, that reaches beyond a helix's turn."""
BURIED_UP_TO = 0.25
SHELLS, LEAST_BURIAL = 2, 2**-7
FRAGMENTS = 200
"""How many chains of torsions are drawn."""


@dataclass(frozen=True, eq=False)
class LocalStructure:
    """Secondary structure, accessibility and torsions.

    Attributes:
        states: float32 [L, 3]: probabilities, over `STATE_NAMES`.
        traits: float32 [L, 5]: the probability of each of `TRAIT_NAMES`.
        burial: float32 [L, SHELLS, 2]: the mean and the standard deviation of the
            number of side chains in a near and in a wide shell.
        torsions: float32 [draws, L, 3]: φ, ψ and ω in radians. Every stretch of a
            draw is a fragment.
    """

    states: NDArray[np.float32]
    traits: NDArray[np.float32]
    burial: NDArray[np.float32]
    torsions: NDArray[np.float32]

    @classmethod
    def unknown(cls, length: int) -> LocalStructure:
        """Say nothing of any residue, and offer one fragment."""
        return cls(
            np.full((length, len(STATE_NAMES)), 1 / len(STATE_NAMES), np.float32),
            np.full((length, len(TRAIT_NAMES)), 0.5, np.float32),
            np.full((length, SHELLS, 2), 10, np.float32),
            np.full((1, length, 3), np.pi, np.float32),
        )

    def check(self, length: int) -> None:
        """Refuse arrays that do not fit a query of `length` residues."""
        for name, shape, bounds in (
            ("states", (length, len(STATE_NAMES)), SHARE),
            ("traits", (length, len(TRAIT_NAMES)), SHARE),
            ("burial", (length, SHELLS, 2), (LEAST_BURIAL, 1e3)),
            ("torsions", (None, length, 3), (-4 * np.pi, 4 * np.pi)),
        ):
            check_array(f"local.{name}", getattr(self, name), np.float32, shape, bounds)
        if not 1 <= len(self.torsions) <= FRAGMENTS:
            raise InputError(f"local.torsions: expected 1 to {FRAGMENTS} draws")
