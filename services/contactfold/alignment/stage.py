"""The stage's request, its result, and the function between them."""

from dataclasses import dataclass, field
from itertools import compress, islice
from typing import TYPE_CHECKING

from contactfold import limits
from contactfold.errors import InputError
from contactfold.formats.a3m import Record, a3m_text, read_records
from contactfold.formats.alignments import read_alignment
from contactfold.formats.source import Source
from contactfold.options import Hardware, Search
from contactfold.protein.alignment import check_sequence

if TYPE_CHECKING:
    from contactfold.alignment.databases import Database

_QUERY_HEADER = "query"
_SEARCH_BYTES, _BYTES_PER_RESIDUE = 2**30, 4 * limits.MAX_HITS


@dataclass(frozen=True)
class AlignmentRequest:
    """A sequence of the 20 amino acids and X, and where to look for its homologues."""

    sequence: str
    search: Search

    def __post_init__(self) -> None:
        check_sequence(self.sequence)


@dataclass(frozen=True, eq=False)
class Hits:
    """What a search found.

    Attributes:
        a3m: The query and then the hits, best first, as A3M text.
        runtime: What found them, for the record.
    """

    a3m: bytes
    runtime: dict[str, str] = field(default_factory=dict)


def align(request: AlignmentRequest, hardware: Hardware) -> Hits:
    """Search a database that this process offers, and filter what is found."""
    from contactfold.alignment.cache import cached
    from contactfold.alignment.databases import open_database

    search = request.search
    if search.database not in hardware.databases:
        offered = ", ".join(sorted(hardware.databases)) or "no database"
        raise InputError(
            f"search.database: this server offers {offered}, "
            f"not {search.database!r:.40}"
        )
    database = open_database(hardware.databases[search.database])
    # Filters are quick, so one stored search serves all of their settings.
    key = (request.sequence, database.identity(), search.iterations, search.evalue)
    found = cached(hardware.cache, key, lambda: _search(database, request, hardware))
    runtime = {"program": database.program, "threads": str(hardware.threads)}
    return Hits(_filtered(found, search), runtime)


def memory(request: AlignmentRequest) -> int:
    """Estimate the most bytes that the work holds at once, other programs aside."""
    return _SEARCH_BYTES + _BYTES_PER_RESIDUE * len(request.sequence)


def warm_up(hardware: Hardware) -> None:
    """Make sure that every database on offer can be searched."""
    from contactfold.alignment.databases import open_database

    for location in hardware.databases.values():
        open_database(location)


def _search(database: Database, request: AlignmentRequest, hardware: Hardware) -> bytes:
    hits = database.search(request.sequence, request.search, hardware.threads)
    query = Record(_QUERY_HEADER, request.sequence)
    text = a3m_text([query, *islice(hits, limits.MAX_HITS)])
    read_alignment(Source(f"the answer of {database.program}", text))
    return text


def _filtered(text: bytes, search: Search) -> bytes:
    if not search.has_filters:
        return text
    from contactfold.profiles.filters import passing

    source = Source("the hits", text)
    kept = passing(read_alignment(source).alignment, search)
    return a3m_text(compress(read_records(source), kept))
