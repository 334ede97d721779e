"""Reads a profile: PSI-BLAST's PSSM, HH-suite's HHM, HMMER's HMM, or a plain table."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from contactfold import limits
from contactfold.formats.source import Source
from contactfold.protein.alignment import Profile
from contactfold.protein.alphabet import AMINO_ACIDS, GAP, STAND_INS

PROFILE_SUFFIXES = (".hhm", ".hmm", ".pssm", ".profile", ".csv", ".tsv", ".txt")

Words = tuple[int, list[str]]
Position = tuple[int, str, list[float]]
"""A line's number, its residue or X, and its 20 shares in the header's order."""

_MOST_LINES = 4 * limits.MAX_RESIDUES + 10_000
_HHM_STEP = np.log(2) / 1000


def read_profile(source: Source, query: str) -> Profile:
    """Read one row for each residue of `query`."""
    lines = [
        (number, _words(line)) for number, line in islice(source.lines(), _MOST_LINES)
    ]
    lines = [line for line in lines if line[1] and not line[1][0].startswith("#")]
    if not lines:
        raise source.error(None, "empty: it holds no profile")
    header = next((k for k, (_, words) in enumerate(lines) if _order(words)), -1)
    order = _order(lines[header][1]) if header >= 0 else AMINO_ACIDS
    body, first = lines[header + 1 :], lines[0][1][0]
    if first.startswith(("HHSEARCH", "HMMER3")):
        rows = [*_hidden_markov(source, body, is_hmmer=first.startswith("HMMER3"))]
    elif header >= 0 and len(lines[header][1]) >= 2 * GAP:
        rows = [*_psi_blast(source, body)]
    else:
        rows = [*_plain(source, body, lines[header][1] if header >= 0 else [*order])]
    if len(rows) != len(query):
        cause = (
            f"it has {len(rows)} positions, and the query {len(query)}; is it cut off?"
        )
        raise source.error(None, cause)
    for position, (line, letter, _) in enumerate(rows, 1):
        own = query[position - 1]
        if STAND_INS.get(letter, letter) not in ("X", own) and own != "X":
            raise source.error(
                line, f"position {position} is {letter}, but {own} in the query"
            )
    columns = [*map(order.index, AMINO_ACIDS)]
    shares = np.array([values for *_, values in rows])[:, columns]
    return Profile.of_table(_or_the_query(shares, query))


def _words(line: str) -> list[str]:
    # Spreadsheets that part cells by `;` write decimal commas.
    spaced = line.replace(",", ".") if ";" in line or "\t" in line else line
    return re.findall(r'[^\s,;|"]+', spaced.upper())


def _order(words: list[str]) -> str:
    """Return the amino acids in the order of a header; nothing for any other line."""
    letters = "".join(word for word in words if len(word) == 1 and word in AMINO_ACIDS)
    return letters[:GAP] if set(letters[:GAP]) == set(AMINO_ACIDS) else ""


def _hidden_markov(
    source: Source, body: list[Words], *, is_hmmer: bool
) -> Iterator[Position]:
    step = 1 if is_hmmer else _HHM_STEP
    for line, words in body:
        if words == ["//"]:
            return
        # HMMER names the consensus at a line's end, which need not be the query.
        letter, number, *costs = ["X"] * is_hmmer + words + [""]
        if len(letter) == 1 and letter.isalpha() and number.isdecimal():
            shares = _numbers(
                source, line, costs[:GAP], lambda x: np.exp(-abs(x) * step)
            )
            yield line, letter, shares
    raise source.error(None, "cut off: a profile HMM ends with //")


def _psi_blast(source: Source, body: list[Words]) -> Iterator[Position]:
    """Take the weighted percentages, which follow the scores."""
    for line, words in body:
        if words[0].isdecimal() and len(words) > 1:
            # A score of -10 or less runs into the one before it.
            numbers = re.findall(r"-?[\d.]+", " ".join(words[2:]))
            yield line, words[1], _numbers(source, line, numbers[GAP : 2 * GAP])


def _plain(source: Source, body: list[Words], names: list[str]) -> Iterator[Position]:
    for position, (line, words) in enumerate(body, 1):
        if not 0 <= len(words) - len(names) <= 2:
            raise source.unreadable(
                line, " ".join(words), "expected 20 shares, one for each amino acid"
            )
        labels, cells = words[: len(words) - len(names)], words[-len(names) :]
        own = [
            cell
            for name, cell in zip(names, cells, strict=True)
            if name in set(AMINO_ACIDS)
        ]
        letters = [word for word in labels + cells if len(word) == 1 and word.isalpha()]
        if any(not label.isalpha() and label != str(position) for label in labels):
            raise source.error(
                line, "more than 20 shares: name the columns in a header"
            )
        yield line, next(iter(letters), "X"), _numbers(source, line, own)


def _numbers(
    source: Source,
    line: int,
    words: list[str],
    convert: Callable[[float], float] = float,
) -> list[float]:
    try:
        shares = [0.0 if word == "*" else convert(float(word)) for word in words]
    except ValueError:
        shares = []
    if len(shares) != GAP or not np.isfinite(shares).all():
        raise source.unreadable(line, " ".join(words), "cut off, or not 20 numbers")
    if min(shares) < 0:
        raise source.error(line, "a negative number: expected frequencies, not scores")
    return shares


def _or_the_query(shares: NDArray[np.float64], query: str) -> NDArray[np.float64]:
    """PSI-BLAST leaves a position empty if no homologue covers it."""
    own = Profile.of_query(query).frequencies[:, :GAP]
    return np.where(shares.any(1, keepdims=True), shares, own)
