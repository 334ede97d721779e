"""The layouts of sequence files, each reduced to a stream of pieces of rows."""

import re
from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

from contactfold import limits
from contactfold.formats.source import Source

_CLUSTAL_TITLE = re.compile(r"CLUSTAL\b|.*\bmultiple sequence alignment", re.IGNORECASE)
_CLUSTAL_CONSERVATION = re.compile(r"[*:.\s]+")
_COMMENT_MARKS = ("#", ";")


class Layout(Enum):
    """How a file sets out its rows. `FASTA` covers A2M and A3M."""

    FASTA = "FASTA"
    STOCKHOLM = "Stockholm"
    CLUSTAL = "Clustal"
    FLAT = "PSICOV flat"

    @property
    def is_interleaved(self) -> bool:
        """Whether a row may come in several pieces, one in each block."""
        return self in (Layout.STOCKHOLM, Layout.CLUSTAL)


class Piece(NamedTuple):
    """A row, or its part in one block. `row` and `block` count from 0."""

    row: int
    block: int
    name: str
    text: str
    line: int
    description: str = ""


def detect_layout(source: Source) -> Layout:
    """Tell the layout from the first line that is not a comment."""
    for _, line in source.lines():
        if line.upper().startswith("# STOCKHOLM"):
            return Layout.STOCKHOLM
        if line.startswith(">"):
            return Layout.FASTA
        if not line.startswith(_COMMENT_MARKS):
            return Layout.CLUSTAL if _CLUSTAL_TITLE.match(line) else Layout.FLAT
    raise source.error(None, "empty: it holds no sequence")


def read_pieces(source: Source, layout: Layout) -> Iterator[Piece]:
    """Stream the pieces in the order of the file."""
    return _READERS[layout](source)


def without_spacing(line: str) -> str:
    """Drop the spaces and position numbers of a sequence copied from a web page."""
    words = line.split()
    return line if len(words) == 1 else "".join(w for w in words if not w.isdigit())


def _fasta(source: Source) -> Iterator[Piece]:
    row, name, description, start, size = -1, "", "", 0, 0
    parts: list[str] = []
    for number, line in source.lines():
        if line[0] == ">":
            if row >= 0:
                yield Piece(row, 0, name, "".join(parts), start, description)
            name, description, *_ = *line[1:].split(maxsplit=1), "", ""
            row, start, parts, size = row + 1, number, [], 0
        elif not line.startswith(_COMMENT_MARKS):
            parts.append(without_spacing(line))
            size += len(line)
            if size > limits.MAX_LINE_CHARACTERS:
                raise source.error(start, "far too long a record to be a protein")
    yield Piece(row, 0, name, "".join(parts), start, description)


def _flat(source: Source) -> Iterator[Piece]:
    rows = (line for line in source.lines() if not line[1].startswith(_COMMENT_MARKS))
    for row, (number, line) in enumerate(rows):
        if line[0] == ">":
            raise source.error(number, "a > header, but text stands before the first")
        yield Piece(row, 0, f"row {row + 1}", without_spacing(line), number)


def _stockholm(source: Source) -> Iterator[Piece]:
    return _blocks(source, _stockholm_lines(source))


def _stockholm_lines(source: Source) -> Iterator[tuple[int, str]]:
    lines, number = source.lines(), 0
    for number, line in lines:
        if line == "//":
            if extra := next(lines, None):
                raise source.error(extra[0], "more follows //; give one alignment")
            return
        if not line.startswith("#"):
            yield number, line
    raise source.error(number, "cut off: a Stockholm file ends with //")


def _clustal(source: Source) -> Iterator[Piece]:
    lines = (line for line in source.lines() if not line[1].startswith("#"))
    next(lines)
    rows = (line for line in lines if not _CLUSTAL_CONSERVATION.fullmatch(line[1]))
    return _blocks(source, rows)


def _blocks(source: Source, lines: Iterator[tuple[int, str]]) -> Iterator[Piece]:
    """Read `name letters` lines. Names may repeat, as Clustal shortens them."""
    names: list[str] = []
    row = block = number = 0
    for count, (current, line) in enumerate(lines):
        name, *letters = line.split(maxsplit=1)
        if block == 0 and names and name == names[0] and current > number + 1:
            block = 1
        elif block == 0:
            names.append(name)
        number = current
        block, row = divmod(count, len(names)) if block else (0, count)
        if name != names[row]:
            raise source.unreadable(
                number, line, f"expected row {names[row]!r:.60}, found {name!r:.60}"
            )
        yield Piece(row, block, name, without_spacing("".join(letters)), number)
    if row < len(names) - 1:
        raise source.error(number, f"cut off: row {names[row + 1]!r:.60} ends early")


_READERS: dict[Layout, Callable[[Source], Iterator[Piece]]] = {
    Layout.FASTA: _fasta,
    Layout.FLAT: _flat,
    Layout.STOCKHOLM: _stockholm,
    Layout.CLUSTAL: _clustal,
}
