"""The A3M text that searches write, as records with their headers and insertions."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from contactfold.formats.alignments import is_annotation
from contactfold.formats.source import Source


class Record(NamedTuple):
    """One sequence: capitals and `-` at the query's positions, lower case between."""

    header: str
    row: str


def read_records(source: Source) -> Iterator[Record]:
    """Yield the sequences, without comments and rows of annotation."""
    lines = (line for _, line in source.lines() if not line.startswith("#"))
    header = ""
    for is_header, group in groupby(lines, lambda line: line.startswith(">")):
        if is_header:
            header = [*group][-1][1:].strip()
        elif header and not is_annotation(header.split()[0]):
            yield Record(header, "".join(group))


def a3m_text(records: Iterable[Record]) -> bytes:
    """Write each record on two lines."""
    return b"".join(f">{header}\n{row}\n".encode() for header, row in records)
