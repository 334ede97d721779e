"""Reads contact predictions: ours, CASP RR, PSICOV, CCMpred, plmc and EVcouplings."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.formats.archives import read_arrays, read_chains_of
from contactfold.formats.sequences import parse_sequence
from contactfold.formats.source import Source
from contactfold.formats.tables import (
    MOST_TITLE_LINES,
    Line,
    header_delimiter,
    rows_under,
)
from contactfold.protein.alignment import check_size
from contactfold.protein.alphabet import AMINO_ACIDS, STAND_INS
from contactfold.protein.chains import MAX_NUMBER, Chains
from contactfold.protein.contacts import ContactMap
from contactfold.protein.distogram import CONTACT_BINS, DISTANCE_BINS

CONTACT_SUFFIXES = (".npz", ".csv", ".rr", ".mat", ".psicov", ".con")
_RR_KEYWORD = re.compile(r"(PFRMAT|TARGET|AUTHOR|METHOD|REMARK|MODEL|RMODE)(\s|$)")
_OUT_OF_RANGE = f"positions count from 1 to {limits.MAX_RESIDUES:,}"
_SCORE_COLUMNS = ("score", "cn", "probability")


class _Pair(NamedTuple):
    line: int
    i: int
    j: int
    score: float
    letters: tuple[str, str] = ("X", "X")


def read_contacts(
    source: Source, query: str | None = None, first_number: int = 1
) -> ContactMap:
    """Read a prediction. `query` is its sequence, for a file that does not hold it.

    A list may count from the query's `first_number`, if it shows so.
    """
    if source.suffix == ".npz":
        return _npz(source, query)
    lines = (line for line in source.lines() if not line[1].startswith("#"))
    top = list(islice(lines, MOST_TITLE_LINES))
    if not top:
        raise source.error(None, "empty: it holds no contacts")
    for place, header in enumerate(top):
        if delimiter := header_delimiter(header[1], _is_header):
            rows = _table(source, header[1], delimiter, chain(top[place + 1 :], lines))
            return _from_pairs(
                source, _as_positions([*rows], query, first_number), query
            )
    first, words = top[0], top[0][1].split()
    if source.suffix == ".csv" or ("," in first[1] and not _RR_KEYWORD.match(first[1])):
        raise source.unreadable(*first, "expected a header with i, j and score")
    if len(words) > 6 and not words[0].isalpha():
        matrix = _matrix(source, chain(top, lines), len(words))
        return _from_matrix(source, matrix, None, query)
    sequence, pairs = _pair_list(source, chain(top, lines))
    query = _agreed(source, sequence, query)
    return _from_pairs(source, _as_positions(pairs, query, first_number), query)


def _npz(source: Source, query: str | None) -> ContactMap:
    """Read ours or, failing `score`, trRosetta's."""
    arrays = read_arrays(source, ("score", "sequence"))
    score = arrays.get("score")
    if score is None:
        dist = read_arrays(source, ["dist"]).get("dist", np.zeros(0))
        if dist.shape[2:] == (DISTANCE_BINS,) and dist.dtype.kind == "f":
            score = dist[..., 1 : 1 + CONTACT_BINS].sum(-1)
    if score is None or score.dtype.kind not in "fiub":
        raise source.error(
            None, "expected an L x L array `score`, or trRosetta's `dist`"
        )
    check_size(source.name, 1, max(score.shape, default=0))
    sequence = str(arrays["sequence"]) if "sequence" in arrays else None
    if sequence is not None and not set(sequence) <= {*AMINO_ACIDS, "X"}:
        raise source.error(None, "its sequence is not of amino acids, in capitals")
    contacts = _from_matrix(source, score, sequence, query)
    return replace(contacts, chains=read_chains_of(source, len(contacts.sequence)))


def _matrix(source: Source, lines: Iterator[Line], width: int) -> NDArray[np.float32]:
    check_size(source.name, 1, width)
    rows: list[NDArray[np.float32]] = []
    for number, line in lines:
        try:
            rows.append(np.array(line.split(), np.float32))
        except ValueError:
            raise source.unreadable(number, line, "expected only numbers") from None
        if len(rows[-1]) != width or len(rows) > width:
            raise source.error(number, f"ragged: expected a {width} x {width} matrix")
    return np.array(rows)


def _is_header(names: set[str]) -> bool:
    return {"i", "j"} <= names and not names.isdisjoint(_SCORE_COLUMNS)


def _table(
    source: Source, header: str, delimiter: str, lines: Iterator[Line]
) -> Iterator[_Pair]:
    for line, row in rows_under(source, header, delimiter, lines):
        score = next(name for name in _SCORE_COLUMNS if name in row)
        # Spreadsheets that part cells by `;` write decimal commas.
        i, j, value = (row[name].replace(",", ".") for name in ("i", "j", score))
        letters = [row.get(f"residue_{end}") or row.get(f"a_{end}") for end in "ij"]
        yield _pair(source, line, i, j, value, *filter(None, letters))


def _pair_list(source: Source, lines: Iterator[Line]) -> tuple[str | None, list[_Pair]]:
    """Read `i j [0 8] score` or plmc's `i A j B 0 score`, and RR's other lines."""
    pairs: list[_Pair] = []
    letters, is_open, number, width = "", False, 0, 0
    for number, line in lines:
        words = line.split()
        if line == "END" and pairs:
            is_open = False
            break
        if _RR_KEYWORD.match(line):
            is_open |= words[0] == "PFRMAT"
        elif line.isalpha() and not pairs:
            letters += line
        elif pairs and len(words) < width:
            raise source.error(number, f"cut off: expected {width} columns")
        elif len(words) == 6 and words[1].isalpha():
            i, first, j, second, _, score = words
            pairs.append(_pair(source, (number, line), i, j, score, first, second))
        elif len(words) in (3, 5):
            pairs.append(_pair(source, (number, line), words[0], words[1], words[-1]))
        else:
            raise source.unreadable(number, line, "expected `i j 0 8 score`")
        width = len(words)
    if is_open and pairs:
        raise source.error(number, "cut off: an RR file ends with END")
    return parse_sequence(letters, source.name)[0] if letters and pairs else None, pairs


def _pair(
    source: Source, line: Line, i: str, j: str, score: str, *letters: str
) -> _Pair:
    try:
        first, second, value = float(i), float(j), float(score)
    except ValueError:
        first = second = value = math.nan
    is_whole = first.is_integer() and second.is_integer()
    if not (is_whole and abs(value) <= float(np.finfo(np.float32).max)):
        found = f"{i!r:.20}, {j!r:.20} and {score!r:.20}"
        raise source.unreadable(
            *line, f"expected two positions and a score, not {found}"
        )
    if not 1 <= min(first, second) <= max(first, second) <= MAX_NUMBER:
        raise source.error(line[0], _OUT_OF_RANGE)
    pair = _Pair(line[0], int(first), int(second), value)
    if len(letters) == 2 and all(
        len(one) == 1 and one.isascii() and one.isalpha() for one in letters
    ):
        ours, theirs = (STAND_INS.get(one.upper(), one.upper()) for one in letters)
        return pair._replace(letters=(ours, theirs))
    return pair


def _as_positions(pairs: list[_Pair], query: str | None, first: int) -> list[_Pair]:
    """Shift a list whose numbers or letters fit the query only by its own numbering."""

    def fits(shift: int) -> bool:
        return query is not None and all(
            0 < number - shift <= len(query)
            and letter in ("X", query[number - shift - 1])
            for pair in pairs
            for number, letter in zip((pair.i, pair.j), pair.letters, strict=True)
        )

    if first == 1 or fits(0) or not fits(shift := first - 1):
        return pairs
    return [pair._replace(i=pair.i - shift, j=pair.j - shift) for pair in pairs]


def _from_pairs(source: Source, pairs: list[_Pair], query: str | None) -> ContactMap:
    if not pairs:
        raise source.error(None, "it holds no contacts")
    last = max(pairs, key=lambda pair: max(pair.i, pair.j))
    if max(last.i, last.j) > limits.MAX_RESIDUES:
        raise source.error(last.line, _OUT_OF_RANGE)
    letters = list(query or "X" * max(last.i, last.j))
    score = np.full((len(letters), len(letters)), np.nan, np.float32)
    for pair in pairs:
        for position, letter in zip((pair.i, pair.j), pair.letters, strict=True):
            if position > len(letters):
                cause = f"position {position} is past the query's end, {len(letters)}"
                raise source.error(pair.line, cause)
            known = letters[position - 1]
            if "X" not in (letter, known) and letter != known:
                cause = f"position {position} is {letter}, but {known} in the query"
                raise source.error(pair.line, cause)
            letters[position - 1] = letter if known == "X" else known
        score[pair.i - 1, pair.j - 1] = score[pair.j - 1, pair.i - 1] = pair.score
    # A list of a domain may count from the whole protein's start, which is not L.
    start = 0 if query else min(min(pair.i, pair.j) for pair in pairs) - 1
    if not "".join(letters).strip("X"):
        start = 0
    chains = Chains.of([len(letters) - start], [start + 1])
    return ContactMap("".join(letters[start:]), score[start:, start:], chains)


def _from_matrix(
    source: Source, score: NDArray[np.float32], sequence: str | None, query: str | None
) -> ContactMap:
    if score.ndim != 2 or len(score) != score.shape[1] or not score.size:
        raise source.error(None, f"cut off, or not square: its shape is {score.shape}")
    sequence = _agreed(source, sequence, query) or "X" * len(score)
    if len(sequence) != len(score):
        cause = f"it has {len(score)} rows, and the query {len(sequence)} residues"
        raise source.error(None, cause)
    with np.errstate(over="ignore"):
        score = score.astype(np.float32)
    if np.isinf(score).any():
        raise source.error(None, "it holds an infinite score")
    # Some programs fill one triangle only.
    is_lower = not np.triu(np.nan_to_num(score), 1).any()
    upper = np.triu(score.T if is_lower else score)
    return ContactMap(sequence, upper + np.triu(upper, 1).T)


def _agreed(source: Source, sequence: str | None, query: str | None) -> str | None:
    if sequence and query and sequence != query:
        raise source.error(None, "its sequence is not the query")
    return sequence or query
