"""The result of a search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from contactfold.alignment.stage import Hits
from contactfold.files import whole_file
from contactfold.formats.a3m import Record, a3m_text
from contactfold.formats.alignments import is_annotation, read_alignment
from contactfold.formats.pairing import paired
from contactfold.formats.source import Source
from contactfold.formats.targets import safe_name
from contactfold.limits import MAX_HITS
from contactfold.options import Search
from contactfold.protein.alphabet import decode
from contactfold.protein.target import Target


@dataclass(frozen=True, eq=False, repr=False)
class Homologues:
    """A query and its hits.

    Attributes:
        target: The query, with the hits as its alignment.
        a3m: The same as A3M text, for one chain with its hits' headers and insertions.
        runtime: What found them.
    """

    target: Target
    a3m: bytes
    runtime: dict[str, str]

    @classmethod
    def of(cls, query: Target, search: Search, hits: Sequence[Hits]) -> Homologues:
        """Read each chain's hits, in place of any alignment that came with it."""
        sources = [Source("the hits", one.a3m) for one in hits]
        parts = [
            (source, read_alignment(source, sequence))
            for source, sequence in zip(sources, query.parts, strict=True)
        ]
        file = paired(parts, {}) if query.chains.breaks else parts[0][1]
        warnings = [*query.warnings]
        if query.alignment.depth > 1:
            warnings.append("the search's hits were used, not the input's other rows")
        if file.alignment.depth == 1:
            passed = " that passes the filters" if search.has_filters else ""
            warnings.append(f"{search.database:.200} holds no homologue{passed}")
        if any(own.alignment.depth > MAX_HITS for _, own in parts):
            warnings.append(f"only the best {MAX_HITS:,} hits were kept")
        target = replace(
            query,
            alignment=file.alignment,
            insertions=file.insertions,
            warnings=(*warnings,),
        )
        if query.chains.breaks:
            return cls(target, _paired_text(target), hits[0].runtime)
        header = f">{_query_name(query)}\n".encode()
        return cls(target, header + hits[0].a3m.partition(b"\n")[2], hits[0].runtime)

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


def _query_name(query: Target) -> str:
    """Name the first row so that readers find it, and its numbering."""
    name = "query" if is_annotation(query.name) else safe_name(query.name)
    ranges = zip(query.chains.firsts, query.parts, strict=False)
    return name + ":".join(
        f"/{first}-{first + len(part) - 1}" for first, part in ranges
    )


def _paired_text(target: Target) -> bytes:
    """Write a complex as ColabFold does."""
    lengths = [str(len(part)) for part in target.parts]
    layout = f"#{','.join(lengths)}\t{','.join('1' * len(lengths))}\n"
    return layout.encode() + a3m_text(
        Record(str(number) if number else _query_name(target), decode(row))
        for number, row in enumerate(target.alignment.rows)
    )
