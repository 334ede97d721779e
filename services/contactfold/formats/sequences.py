"""From letters as people write them to a query."""

import re
from collections import Counter
from typing import NamedTuple

from contactfold.errors import InputError
from contactfold.formats.rows import Piece, without_spacing
from contactfold.formats.source import Source
from contactfold.protein.alignment import check_size
from contactfold.protein.alphabet import STAND_INS
from contactfold.protein.chains import CHAIN_NAMES, ONE_CHAIN, Chains

CHAIN_MARK = ":"
GAP_MARKS = "-.~"
_WITHOUT_GAPS = str.maketrans("", "", GAP_MARKS)
_WITH_STAND_INS = str.maketrans(STAND_INS)
_NOT_A_LETTER = re.compile("[^A-Za-z]")
_RANGE = re.compile(r"/(\d{1,8})-(\d{1,8})(?=$|[:_|])")
_SHORTEST_NUCLEOTIDE = 10
_NUCLEOTIDE_SHARE = 0.95


class Query(NamedTuple):
    """A clean sequence, what the user should know of its reading, and its chains."""

    sequence: str
    warnings: list[str]
    chains: Chains = ONE_CHAIN


def residues_of(text: str) -> str:
    """Drop a row's gaps and its final stop."""
    return text.translate(_WITHOUT_GAPS).removesuffix("*")


def clean_query(source: Source, piece: Piece) -> Query:
    """Read a record, whose chains are joined by `:`, as the 20 amino acids and X."""
    texts = piece.text.split(CHAIN_MARK, len(CHAIN_NAMES))
    if len(texts) > len(CHAIN_NAMES):
        raise source.error(piece.line, f"the limit is {len(CHAIN_NAMES)} chains")
    if len(texts) > 1 and not all(texts):
        raise source.error(piece.line, f"a {CHAIN_MARK} needs a chain on each side")
    parts = [_clean_chain(source, piece._replace(text=text)) for text in texts]
    lengths = [len(sequence) for sequence, _ in parts]
    check_size(source.place(piece.line), 1, sum(lengths))
    chains, doubts = numbered(piece.name, lengths)
    warnings = dict.fromkeys(warning for _, own in parts for warning in own)
    return Query(
        "".join(sequence for sequence, _ in parts), [*warnings, *doubts], chains
    )


def numbered(name: str, lengths: list[int]) -> tuple[Chains, list[str]]:
    """Number chains by the ranges in a name like `NAME/25-180`, or say why not."""
    ranges = [(int(first), int(last)) for first, last in _RANGE.findall(name)]
    if [last - first + 1 for first, last in ranges] == lengths:
        return Chains.of(lengths, [first for first, _ in ranges]), []
    size = " + ".join(map(str, lengths))
    doubt = f"the range in {name!r:.60} is not of {size} residues, so they count from 1"
    return Chains.of(lengths), [doubt] if ranges else []


def _clean_chain(source: Source, piece: Piece) -> tuple[str, list[str]]:
    written = residues_of(piece.text)
    record = f"{piece.name!r:.60} " if piece.name else ""

    def refuse(cause: str) -> InputError:
        return source.unreadable(piece.line, written, record + cause)

    if not written:
        raise refuse("has no sequence; is the file cut off?")
    if odd := _NOT_A_LETTER.search(written):
        hint = f"; join chains with {CHAIN_MARK}" if odd[0] == "/" else ""
        raise refuse(
            f"has {odd[0]!r} at position {odd.start() + 1}, not a residue{hint}"
        )
    check_size(source.place(piece.line), 1, len(written))
    letters = Counter(written.upper())
    if _is_nucleotide(letters):
        kind = "RNA" if letters["U"] > letters["T"] else "DNA"
        raise refuse(
            f"looks like {kind} (letters {', '.join(sorted(letters))}); "
            "translate it to protein"
        )
    sequence = written.upper().translate(_WITH_STAND_INS)
    if not sequence.strip("X"):
        raise refuse("has no known amino acid")
    changes = [
        f"{letters[letter]} {letter} as {stand_in}"
        for letter, stand_in in (STAND_INS | {"X": "unknown"}).items()
        if letters[letter]
    ]
    return sequence, [f"in the query, read {', '.join(changes)}"] if changes else []


def parse_sequence(text: str, place: str = "sequence", name: str = "") -> Query:
    """Clean a sequence that was typed, and may be wrapped or numbered."""
    return clean_query(Source(place, b""), Piece(0, 0, name, without_spacing(text), 0))


def _is_nucleotide(letters: Counter[str]) -> bool:
    bases = [letters["A"], letters["C"], letters["G"], letters["T"] + letters["U"]]
    # Designed proteins such as poly-(GA) use one or two of these letters only.
    return (
        letters.total() >= _SHORTEST_NUCLEOTIDE
        and sum(bases) + letters["N"] >= _NUCLEOTIDE_SHARE * letters.total()
        and bases.count(0) <= 1
    )
