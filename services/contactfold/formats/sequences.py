"""From letters as people write them to a query."""

import re
from collections import Counter

from contactfold.errors import InputError
from contactfold.formats.rows import Piece, without_spacing
from contactfold.formats.source import Source
from contactfold.protein.alignment import check_size
from contactfold.protein.alphabet import STAND_INS

GAP_MARKS = "-.~"
_WITHOUT_GAPS = str.maketrans("", "", GAP_MARKS)
_WITH_STAND_INS = str.maketrans(STAND_INS)
_NOT_A_LETTER = re.compile("[^A-Za-z]")
_SHORTEST_NUCLEOTIDE = 10
_NUCLEOTIDE_SHARE = 0.95


def residues_of(text: str) -> str:
    """Drop a row's gaps and its final stop."""
    return text.translate(_WITHOUT_GAPS).removesuffix("*")


def clean_query(source: Source, piece: Piece) -> tuple[str, list[str]]:
    """Return a record's sequence in the 20 amino acids and X, and any warning."""
    written = residues_of(piece.text)
    record = f"{piece.name!r:.60} " if piece.name else ""

    def refuse(cause: str) -> InputError:
        return source.unreadable(piece.line, written, record + cause)

    if not written:
        raise refuse("has no sequence; is the file cut off?")
    if odd := _NOT_A_LETTER.search(written):
        hint = "; give one chain at a time" if odd[0] in ":/" else ""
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


def parse_sequence(text: str, place: str = "sequence") -> tuple[str, list[str]]:
    """Clean a sequence that was typed, and may be wrapped or numbered."""
    return clean_query(Source(place, b""), Piece(0, 0, "", without_spacing(text), 0))


def _is_nucleotide(letters: Counter[str]) -> bool:
    bases = [letters["A"], letters["C"], letters["G"], letters["T"] + letters["U"]]
    # Designed proteins such as poly-(GA) use one or two of these letters only.
    return (
        letters.total() >= _SHORTEST_NUCLEOTIDE
        and sum(bases) + letters["N"] >= _NUCLEOTIDE_SHARE * letters.total()
        and bases.count(0) <= 1
    )
