"""One protein to predict."""

from dataclasses import dataclass

from contactfold.protein.alignment import Alignment


@dataclass(frozen=True)
class Target:
    """A query, with its homologues if it has any.

    Attributes:
        name: Safe to use as a folder's name.
        alignment: Only one row deep for a bare sequence.
        insertions: Residues of homologues that were dropped, outside the query.
        warnings: What the user should know of how the input was read.
    """

    name: str
    alignment: Alignment
    insertions: int = 0
    warnings: tuple[str, ...] = ()

    @property
    def sequence(self) -> str:
        """The query's letters."""
        return self.alignment.query
