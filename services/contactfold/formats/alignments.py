"""Reads an alignment of any layout onto the positions of its query.

A first pass finds the query and a second keeps only its columns, so memory follows
the result and not the file.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from contactfold.errors import InputError
from contactfold.formats.rows import Layout, Piece, detect_layout, read_pieces
from contactfold.formats.sequences import (
    CHAIN_MARK,
    GAP_MARKS,
    Query,
    clean_query,
    numbered,
    residues_of,
)
from contactfold.formats.source import Source
from contactfold.protein.alignment import Alignment, check_size, max_depth
from contactfold.protein.alphabet import GAP, STAND_INS, encode
from contactfold.protein.chains import Chains

# HH-suite's rows of secondary structure, accessibility and consensus.
_ANNOTATION = re.compile(r"s[sa]_.*|aa_(pred|dssp)|(.*_)?[Cc]onsensus")
_CHAIN_LAYOUT = re.compile(r"#(\d{1,9}(?:,\d{1,9})*)\s+\d+(?:,\d+)*")
_INSERTIONS = (string.ascii_lowercase + ".").encode()
_INVALID = 255
_CODES = bytearray([_INVALID]) * 256
for _letter in string.ascii_letters:
    _CODES[ord(_letter)] = encode(STAND_INS.get(_letter.upper(), _letter.upper()))[0]
for _mark in GAP_MARKS + "*" + CHAIN_MARK:
    _CODES[ord(_mark)] = GAP
# Search tools write X for the rare letters, so all of them match one another.
_RARE_AS_X = str.maketrans(dict.fromkeys(STAND_INS, "X"))


@dataclass(frozen=True)
class AlignmentFile:
    """An alignment, and what was learnt while reading it.

    Attributes:
        query_row: Which of the file's rows is the query, from 0.
        insertions: How many residues of other rows fell outside the query's columns.
        chains: From ColabFold's first line, and the range in the query's name.
    """

    alignment: Alignment
    query_row: int
    insertions: int
    chains: Chains
    warnings: tuple[str, ...]


def read_alignment(source: Source, query: str | None = None) -> AlignmentFile:
    """Read an alignment whose query is the first row, or the row that is `query`.

    A `:` between chains is read as a column in which the query has a gap.
    """
    layout = detect_layout(source)
    own = _find_query(source, layout, query)
    whole = own[0]._replace(text="".join(piece.text for piece in own))
    written = clean_query(source, whole._replace(name=whole.name.partition("/")[0]))
    sequence = query or written.sequence
    blocks = [_Columns(source, piece) for piece in own]
    deepest = max_depth(len(sequence))

    # Each block's codes, row after row.
    tables = [bytearray() for _ in blocks]
    depth = 1
    for piece in _sequence_pieces(source, layout):
        if piece.row != whole.row:
            tables[piece.block] += blocks[piece.block].project(piece)
            depth += piece.block == 0
            if depth > deepest:
                check_size(source.place(piece.line), depth, len(sequence))
    rows = np.empty((depth, len(sequence)), np.uint8)
    rows[0] = encode(sequence)
    np.concatenate(
        [
            np.frombuffer(table, np.uint8).reshape(depth - 1, block.positions)
            for table, block in zip(tables, blocks, strict=True)
        ],
        axis=1,
        out=rows[1:],
    )
    chains, doubts = numbered(whole.name, _chain_lengths(source, written))
    return AlignmentFile(
        alignment=Alignment(rows),
        query_row=whole.row,
        insertions=sum(block.insertions for block in blocks),
        chains=chains,
        warnings=(*written.warnings, *doubts),
    )


def is_annotation(name: str) -> bool:
    """Tell whether a row of this name is no sequence."""
    return bool(_ANNOTATION.fullmatch(name))


def _sequence_pieces(source: Source, layout: Layout) -> Iterator[Piece]:
    pieces = read_pieces(source, layout)
    return (piece for piece in pieces if not is_annotation(piece.name))


def _find_query(source: Source, layout: Layout, query: str | None) -> list[Piece]:
    """Return the query's pieces, holding only the rows that may yet be it."""
    candidates: dict[int, list[Piece]] = defaultdict(list)
    matched: dict[int, int] = {}
    for piece in _sequence_pieces(source, layout):
        if piece.block == 0 and (query or not matched):
            matched[piece.row] = 0
        if piece.row not in matched:
            continue
        letters = residues_of(piece.text).replace(CHAIN_MARK, "").upper()
        start, end = matched[piece.row], matched[piece.row] + len(letters)
        candidates[piece.row].append(piece)
        matched[piece.row] = end
        incomplete = query and not layout.is_interleaved and end < len(query)
        if incomplete or (query and not _same_residues(letters, query[start:end])):
            del candidates[piece.row], matched[piece.row]
        elif not layout.is_interleaved:
            break
    for row, pieces in candidates.items():
        if not query or matched[row] == len(query):
            return pieces
    if query:
        read_alignment(source)  # A damaged file is the better explanation.
        raise source.error(
            None, f"no row is the query ({len(query)} residues, {query[:10]}...)"
        )
    raise source.error(None, "it holds no sequence")


def _same_residues(written: str, query: str) -> bool:
    return len(written) == len(query) and all(
        wanted in (letter, STAND_INS.get(letter), letter.translate(_RARE_AS_X))
        or (letter == "X" and wanted in STAND_INS.values())
        for letter, wanted in zip(written, query, strict=True)
    )


class _Columns:
    """Projects rows on the query's residues, within one block.

    A row as wide as the query's lines up with it, whatever the case of its letters.
    Any other must be A3M, and line up once lower case and dots are dropped. A file
    that needs both readings is ragged.
    """

    def __init__(self, source: Source, query: Piece) -> None:
        self._source = source
        self._query = query.text.upper() if query.text.islower() else query.text
        written = np.frombuffer(self._query.encode(), np.uint8)
        is_residue = np.frombuffer(_CODES, np.uint8)[written] != GAP
        is_match = ~np.isin(written, list(_INSERTIONS))
        self.positions = int(is_residue.sum())
        self.insertions = 0
        self._width, self._matches = len(written), int(is_match.sum())
        self._kept = np.flatnonzero(is_residue)
        # A query residue that is itself an insertion takes a gap from past the end.
        self._kept_matches = np.where(is_match, is_match.cumsum() - 1, -1)[is_residue]
        self._is_plain = self.positions == self._width == self._matches
        self._may_be_columns = self._may_be_a3m = True

    def project(self, piece: Piece) -> bytes:
        """Return the codes of `piece` at the query's residues."""
        written = piece.text.encode()
        codes = written.translate(_CODES)
        if _INVALID in codes:
            odd = next(
                c for c in piece.text if _INVALID in c.encode().translate(_CODES)
            )
            cause = f"{piece.name!r:.60} has {odd!r}, which is no residue or gap"
            raise self._source.unreadable(piece.line, piece.text, cause)
        matches = written.translate(_CODES, _INSERTIONS)
        fits_columns = self._may_be_columns and len(codes) == self._width
        fits_a3m = self._may_be_a3m and len(matches) == self._matches
        if not (fits_columns or fits_a3m):
            return self._project_without_stop(piece, len(matches))
        self._may_be_columns, self._may_be_a3m = fits_columns, fits_a3m
        kept = codes if fits_columns else matches
        if not self._is_plain:
            places = self._kept if fits_columns else self._kept_matches
            kept = np.frombuffer(kept + bytes([GAP]), np.uint8)[places].tobytes()
        if kept is not codes:
            self.insertions += (
                len(codes) - codes.count(GAP) - len(kept) + kept.count(GAP)
            )
        return kept

    def _project_without_stop(self, piece: Piece, matches: int) -> bytes:
        """Allow for a final `*` that only one of the row and the query has."""
        stops = piece.text.endswith("*"), self._query.endswith("*")
        if stops == (True, False):
            return self.project(piece._replace(text=piece.text.rstrip("*")))
        if stops == (False, True) and matches == self._matches - 1:
            return self.project(piece._replace(text=piece.text + "*"))
        raise self._ragged(piece, matches)

    def _ragged(self, piece: Piece, matches: int) -> InputError:
        found, expected = len(piece.text), self._width
        if self._may_be_a3m and (matches != found or not self._may_be_columns):
            found, expected = matches, self._matches
        cause = (
            f"{piece.name!r:.60} has {found} aligned columns where the query has "
            f"{expected}; the alignment is ragged or cut off"
        )
        return self._source.error(piece.line, cause)


def _chain_lengths(source: Source, query: Query) -> list[int]:
    (number, line), length = next(source.lines()), len(query.sequence)
    layout = _CHAIN_LAYOUT.fullmatch(line)
    if not layout:
        return [span.stop - span.start for span in query.chains.spans(length)]
    lengths = [*map(int, layout[1].split(","))]
    if sum(lengths) != length or 0 in lengths:
        cause = f"chains of {sum(lengths)} residues in all, but the query has {length}"
        raise source.error(number, cause)
    return lengths
