"""Writes ranked lists and matrices of contacts as text."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from contactfold.protein.contacts import Contact, ContactMap
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from contactfold.protein.elements import StrandPairing

_BOUNDS = f"0 {CONTACT_ANGSTROMS:g}"


def csv_lines(listed: Sequence[Contact], contacts: ContactMap) -> Iterator[str]:
    """Yield the ranked list, under a header."""
    rows = (
        f"{c.i},{c.j},{c.residue_i},{c.residue_j},{c.separation},{c.score:.6g}"
        for c in listed
    )
    return _with_numbering(",".join(Contact._fields), rows, listed, contacts)


def evcouplings_lines(
    listed: Sequence[Contact], contacts: ContactMap, *, is_probability: bool
) -> Iterator[str]:
    """Yield EVcouplings' table, which is ranked by `cn`."""
    rows = (
        f"{c.i},{c.residue_i},{c.j},{c.residue_j},0"
        + f",{c.score:.6g}" * (1 + is_probability)
        for c in listed
    )
    header = "i,A_i,j,A_j,fn,cn" + ",probability" * is_probability
    return _with_numbering(header, rows, listed, contacts)


def psicov_lines(listed: Sequence[Contact]) -> Iterator[str]:
    """Yield PSICOV's five columns."""
    return (f"{c.i} {c.j} {_BOUNDS} {c.score:.6f}" for c in listed)


def rr_lines(
    listed: Sequence[Contact],
    sequence: str,
    *,
    name: str,
    method: str,
    is_probability: bool,
) -> Iterator[str]:
    """Yield CASP's RR format, whose scores must lie between 0 and 1."""
    yield from ("PFRMAT RR", f"TARGET {name}", f"METHOD contactfold {method}")
    scale = 1.0
    if not is_probability and listed and listed[0].score > 0:
        scale = listed[0].score
        yield f"REMARK not probabilities: scores divided by {scale:.6g}"
    yield from ("MODEL 1", *textwrap.wrap(sequence, 50))
    yield from psicov_lines([c._replace(score=max(c.score, 0) / scale) for c in listed])
    yield "END"


def matrix_lines(contacts: ContactMap) -> Iterator[str]:
    """Yield CCMpred's matrix. A pair that a list left out ranks last."""
    known = contacts.score[~np.isnan(contacts.score)]
    lowest = known.min(initial=np.inf)
    absent = 0.0 if lowest > 0 else float(lowest) - 1
    pattern = "\t".join(["%.7g"] * len(contacts.score))
    for position, scores in enumerate(contacts.score):
        row = np.nan_to_num(scores, nan=absent).tolist()
        row[position] = 0
        yield pattern % tuple(row)


def pairings_lines(pairings: Sequence[StrandPairing]) -> Iterator[str]:
    """Yield the strand pairings as CSV."""
    yield "first_start,first_end,second_start,second_end,direction,i,j,probability"
    for p in pairings:
        cells = *p.first, *p.second, p.direction, p.i, p.j, f"{p.probability:.3f}"
        yield ",".join(map(str, cells))


def _with_numbering(
    header: str, rows: Iterable[str], listed: Sequence[Contact], contacts: ContactMap
) -> Iterator[str]:
    """Add the columns that a complex, or a range in the query's name, calls for."""
    columns = contacts.chains.columns(len(contacts.sequence))
    yield header + "".join(f",{name}_{end}" for end in "ij" for name in columns)
    cells = [
        "".join(f",{column[position]}" for column in columns.values())
        for position in range(len(contacts.sequence))
    ]
    for row, contact in zip(rows, listed, strict=True):
        yield row + cells[contact.i - 1] + cells[contact.j - 1]
