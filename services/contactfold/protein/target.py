"""One protein to predict."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.alphabet import GAP
from contactfold.protein.chains import ONE_CHAIN, Chains
from contactfold.protein.contacts import ContactMap
from contactfold.protein.decoys import Decoys
from contactfold.protein.geometry import Floats


@dataclass(frozen=True)
class Target:
    """A query, with its homologues if it has any.

    Attributes:
        name: Safe to use as a folder's name.
        alignment: Only one row deep for a bare sequence.
        insertions: Residues of homologues that were dropped, outside the query.
        warnings: What the user should know of how the input was read.
        profile: Given in place of homologues.
        decoys: Made by another program.
        decoy_files: Their names, which stay with the caller.
        contacts: To fold from, in place of a prediction.
        start: float32 [L, 5, 3]: a model to refine.
    """

    name: str
    alignment: Alignment
    insertions: int = 0
    warnings: tuple[str, ...] = ()
    profile: Profile | None = None
    decoys: Decoys | None = None
    decoy_files: tuple[str, ...] = ()
    contacts: ContactMap | None = None
    start: Floats | None = None
    chains: Chains = ONE_CHAIN

    @property
    def sequence(self) -> str:
        """The query's letters."""
        return self.alignment.query

    @property
    def parts(self) -> list[str]:
        """Those of each chain."""
        return [self.sequence[span] for span in self.chains.spans(len(self.sequence))]

    @property
    def is_paired(self) -> NDArray[np.bool_]:
        """[depth]: whether a row has residues in two chains or more."""
        rows, spans = self.alignment.rows, self.chains.spans(len(self.sequence))
        present = np.sum([(rows[:, span] != GAP).any(1) for span in spans], axis=0)
        return np.asarray(present > 1)

    @property
    def paired_rows(self) -> int:
        """How many such rows there are, besides the query."""
        return int(self.is_paired[1:].sum()) if self.chains.breaks else 0
