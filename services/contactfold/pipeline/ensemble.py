"""The decoys behind a prediction."""

# So that `inspect.signature` needs none of the names that load late.
from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from contactfold.errors import InputError
from contactfold.options import Graph, check_range, choose
from contactfold.protein.alignment import Profile
from contactfold.protein.decoys import Decoys
from contactfold.protein.features import ContactFeatures

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """The decoys that were kept, lowest energy first.

    Attributes:
        information: float32 [L, L]: mutual information after APC, if it was needed.
    """

    sequence: str
    decoys: Decoys
    profile: Profile
    features: ContactFeatures | None = None
    information: NDArray[np.float32] | None = None

    def graph(
        self, i: int, j: int | None = None, *, decoy: int = 0, kind: str | None = None
    ) -> networkx.Graph[int]:
        """Return a labelled graph, whose nodes are positions that count from 1.

        Args:
            i: A position. Alone, it gives its `neighbourhood` graph.
            j: Another, which touches it in this decoy.
            decoy: A place in `decoys`; 0 has the lowest energy.
            kind: `shared`, which is the default for a pair, or `immediate`.
        """
        from contactfold.featurization.graphs import as_networkx
        from contactfold.featurization.labels import LabelledDecoy

        length = len(self.sequence)
        usual = Graph.NEIGHBOURHOOD if j is None else Graph.SHARED
        chosen, j = choose("kind", Graph, kind or usual), i if j is None else j
        check_range("decoy", decoy, 0, len(self.decoys) - 1)
        check_range("i", i, 1, length)
        check_range("j", j, 1, length)
        nothing = np.zeros((length, length), np.float32)
        labelled = LabelledDecoy.of(
            self.decoys.atoms[decoy],
            self.sequence,
            self.profile,
            nothing if self.information is None else self.information,
        )
        if chosen is not Graph.NEIGHBOURHOOD and not labelled.touching[i - 1, j - 1]:
            raise InputError(f"residues {i} and {j} do not touch in decoy {decoy}")
        if self.information is None:
            del labelled.edges["information"]
        return as_networkx(labelled, self.sequence, chosen, i - 1, j - 1)

    def __repr__(self) -> str:
        return f"<Ensemble: {len(self.decoys)} decoys of {len(self.sequence)} residues>"
