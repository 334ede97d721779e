"""The result of a search."""

from dataclasses import dataclass, replace
from pathlib import Path

from contactfold.alignment.stage import Hits
from contactfold.files import whole_file
from contactfold.formats.alignments import is_annotation, read_alignment
from contactfold.formats.source import Source
from contactfold.formats.targets import safe_name
from contactfold.limits import MAX_HITS
from contactfold.options import Search
from contactfold.protein.target import Target


@dataclass(frozen=True, eq=False, repr=False)
class Homologues:
    """A query and its hits.

    Attributes:
        target: The query, with the hits as its alignment.
        a3m: The same as A3M text, with the hits' headers and insertions.
        runtime: What found them.
    """

    target: Target
    a3m: bytes
    runtime: dict[str, str]

    @classmethod
    def of(cls, query: Target, search: Search, hits: Hits) -> "Homologues":
        """Read the hits, in place of any alignment that the query came with."""
        file = read_alignment(Source("the hits", hits.a3m), query.sequence)
        warnings = [*query.warnings]
        if query.alignment.depth > 1:
            warnings.append("the search's hits were used, not the input's other rows")
        if file.alignment.depth == 1:
            passed = " that passes the filters" if search.has_filters else ""
            warnings.append(f"{search.database:.200} holds no homologue{passed}")
        if file.alignment.depth > MAX_HITS:
            warnings.append(f"only the best {MAX_HITS:,} hits were kept")
        target = replace(
            query,
            alignment=file.alignment,
            insertions=file.insertions,
            warnings=(*warnings,),
        )
        # Readers would skip a first row called `consensus`, say.
        name = "query" if is_annotation(query.name) else safe_name(query.name)
        header = f">{name}\n".encode()
        return cls(target, header + hits.a3m.partition(b"\n")[2], hits.runtime)

    @property
    def name(self) -> str:
        """The target's name."""
        return self.target.name

    @property
    def depth(self) -> int:
        """The number of rows, the query's included."""
        return self.target.alignment.depth

    @property
    def warnings(self) -> list[str]:
        """What the user should know of the input and the search."""
        return [*self.target.warnings]

    def path(self, output: Path) -> Path:
        """Return the file that `write` makes."""
        name = safe_name(self.name)  # As a stem, it names the target when read again.
        return output / name / f"{name}.a3m"

    def write(self, output: Path) -> None:
        """Write `output/NAME/NAME.a3m`."""
        with whole_file(self.path(output)) as scratch:
            scratch.write_bytes(self.a3m)

    def __repr__(self) -> str:
        return f"<Homologues {self.name}: {self.depth} rows>"
