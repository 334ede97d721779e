"""Reads mutants, such as `K48R`, `K48R:I44A` and, in a complex, `B/K48R`."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from contactfold import limits
from contactfold.errors import InputError
from contactfold.formats.source import Source
from contactfold.formats.tables import MOST_TITLE_LINES, header_delimiter, rows_under
from contactfold.protein.alphabet import AMINO_ACIDS
from contactfold.protein.chains import Chains

_COLUMNS = ("mutant", "mutants", "mutation", "mutations", "variant")
_CHANGE = re.compile(
    rf"(?:([A-Za-z])/)?(?i:([{AMINO_ACIDS}])([0-9]{{1,9}})([{AMINO_ACIDS}]))", re.ASCII
)
_BETWEEN_CHANGES = re.compile(r"\s*[:,+;]\s*")


class Mutant(NamedTuple):
    """`changes` holds each one's position from 0, and its new amino acid's code."""

    name: str
    changes: tuple[tuple[int, int], ...]


def is_mutant(text: str) -> bool:
    """Tell what was typed from the name of a file."""
    return all(map(_CHANGE.fullmatch, _BETWEEN_CHANGES.split(text.strip())))


def read_mutants(source: Source) -> list[str]:
    """Read a table's column `mutant`, or else a mutant from each line."""
    lines = (line for line in source.lines() if not line[1].startswith("#"))
    top = [*islice(lines, MOST_TITLE_LINES)]
    found = ((number, text.strip('"')) for number, text in chain(top, lines))
    for place, (_, header) in enumerate(top):
        if delimiter := header_delimiter(header, set(_COLUMNS).intersection):
            rows = rows_under(source, header, delimiter, chain(top[place + 1 :], lines))
            found = (
                (line[0], next(row[name] for name in _COLUMNS if name in row))
                for line, row in rows
            )
            break
    mutants = []
    for number, text in islice(found, limits.MAX_MUTANTS + 1):
        if not is_mutant(text):
            cause = f"expected a mutant like K48R, not {text!r:.40}"
            raise source.unreadable(number, text, cause)
        mutants.append(text)
    if not mutants:
        raise source.error(None, "empty: it holds no mutant")
    return mutants


def parse_mutants(texts: Sequence[str], sequence: str, chains: Chains) -> list[Mutant]:
    """Place each change by the query's own numbers, and check its wild-type letter."""
    if len(texts) > limits.MAX_MUTANTS:
        raise InputError(f"mutants: the limit is {limits.MAX_MUTANTS:,}")
    length, labels = len(sequence), chains.labels(sequence)
    residues = zip(chains.names(length), chains.numbers(length).tolist(), strict=True)
    places = {residue: position for position, residue in enumerate(residues)}

    def change(text: str) -> tuple[int, int]:
        if not (found := _CHANGE.fullmatch(text)):
            raise InputError(f"mutants: expected one like K48R, not {text!r:.40}")
        if chains.breaks and not found[1]:
            raise InputError(f"mutants: {text} needs its chain, as in B/{text}")
        position = places.get((found[1] or "A", int(found[3])))
        if position is None:
            raise InputError(
                f"mutants: {text} is outside the query, {labels[0]} to {labels[-1]}; "
                "a name like NAME/25-180 sets its numbering"
            )
        if sequence[position] != found[2].upper():
            raise InputError(
                f"mutants: {text}, but the query has {labels[position]}; "
                "a name like NAME/25-180 sets its numbering"
            )
        return position, AMINO_ACIDS.index(found[4].upper())

    mutants: list[Mutant] = []
    for text in texts:
        changes = (*map(change, _BETWEEN_CHANGES.split(text.strip(), length)),)
        if len(dict(changes)) < len(changes):
            raise InputError(f"mutants: {text!r:.40} changes one position twice")
        name = ":".join(labels[i] + AMINO_ACIDS[code] for i, code in changes)
        mutants.append(Mutant(name, changes))
    return mutants
