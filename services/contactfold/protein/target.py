"""One protein to predict."""

from dataclasses import dataclass

from contactfold.protein.alignment import Alignment, Profile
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

    @property
    def sequence(self) -> str:
        """The query's letters."""
        return self.alignment.query
