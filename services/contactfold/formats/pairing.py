"""Joins the alignments of a complex's chains, row to row by taxon."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from contactfold.errors import InputError
from contactfold.formats.alignments import AlignmentFile, is_annotation
from contactfold.formats.rows import Layout, detect_layout, read_pieces
from contactfold.formats.source import Source
from contactfold.formats.tables import named_rows
from contactfold.protein.alignment import Alignment, check_size
from contactfold.protein.alphabet import GAP
from contactfold.protein.chains import Chains

Taxa = Mapping[str, str]
"""A taxon by the name of a row, or by its accession."""

_TAXON_ID = re.compile(r"\b(?:OX=(?:NCBI_TaxID=)?|TaxID=)(\d+)")
# UniProt's code for a species, as in HIS6_THEMA. One with a leading 9 is for a group.
_SPECIES_CODE = re.compile(r"(?:^|\|)[A-Z0-9]{1,10}_([A-Z][A-Z0-9]{2,4})(?:/|$)")
_STOCKHOLM_NOTE = re.compile(r"#=GS\s+(\S+)\s+(.*)")


def read_taxa(source: Source) -> Taxa:
    """Read a table with the columns `name` and `taxon`."""
    taxa: dict[str, str] = {}
    for number, row in named_rows(source, ("name", "taxon")):
        name, taxon = row["name"].removeprefix(">"), row["taxon"]
        if not (name and taxon):
            raise source.error(number, "expected a name and a taxon")
        if taxa.setdefault(name, taxon) != taxon:
            raise source.error(number, f"{name!r:.60} already has another taxon")
    return taxa


def paired(parts: Sequence[tuple[Source, AlignmentFile]], taxa: Taxa) -> AlignmentFile:
    """Give each taxon one row, of its homologues that are most like the queries.

    The homologues that are left follow, each with gaps for the other chains.
    """
    files = [file for _, file in parts]
    for source, file in parts:
        if file.chains.breaks:
            raise source.error(None, "it is paired already; give it alone")
    lengths = [file.alignment.rows.shape[1] for file in files]
    best = [_best_by_taxon(source, file, taxa) for source, file in parts]
    every = dict.fromkeys(taxon for own in best for taxon in own)
    shared = [taxon for taxon in every if sum(taxon in own for own in best) > 1]
    chosen = [{own[taxon] for taxon in shared if taxon in own} for own in best]
    left = [
        sorted(set(range(1, file.alignment.depth)) - taken)
        for file, taken in zip(files, chosen, strict=True)
    ]
    depth = 1 + len(shared) + sum(map(len, left))
    check_size("the paired alignment", depth, sum(lengths))

    chains = Chains.of(lengths, [(*file.chains.firsts, 1)[0] for file in files])
    rows, free = np.full((depth, sum(lengths)), GAP, np.uint8), 1 + len(shared)
    for file, span, own, rest in zip(
        files, chains.spans(sum(lengths)), best, left, strict=True
    ):
        places = [0, *(k for k, taxon in enumerate(shared, 1) if taxon in own)]
        sources = [0, *(own[taxon] for taxon in shared if taxon in own)]
        rows[[*places, *range(free, free + len(rest))], span] = file.alignment.rows[
            sources + rest
        ]
        free += len(rest)
    warnings = [warning for file in files for warning in file.warnings]
    return AlignmentFile(
        Alignment(rows), 0, sum(file.insertions for file in files), chains, (*warnings,)
    )


def check_can_pair(parts: Sequence[tuple[Source, AlignmentFile]], taxa: Taxa) -> None:
    """Refuse an alignment in which no homologue has a taxon."""
    for source, file in parts:
        if file.alignment.depth > 1 and not any(_taxa_of(source, file, taxa)):
            raise InputError(
                f"{source.name}: no row has a taxon to pair by; headers need OX=, "
                "TaxID= or a UniProt name, or else a table of name and taxon (--taxa)"
            )


def _best_by_taxon(source: Source, file: AlignmentFile, taxa: Taxa) -> dict[str, int]:
    rows, own = file.alignment.rows, [None, *_taxa_of(source, file, taxa)]
    best: dict[str, int] = {}
    for row in np.argsort(-(rows == rows[0]).sum(1), kind="stable").tolist():
        if taxon := own[row]:
            best.setdefault(taxon, row)
    return best


def _taxa_of(source: Source, file: AlignmentFile, taxa: Taxa) -> list[str | None]:
    """Return the taxon of each row but the query."""
    layout, notes = detect_layout(source), {}
    for _, line in source.lines() if layout is Layout.STOCKHOLM else ():
        if (note := _STOCKHOLM_NOTE.match(line)) and _TAXON_ID.search(line):
            notes[note[1]] = note[2]
    return [
        _taxon(piece.name, notes.get(piece.name, piece.description), taxa)
        for piece in read_pieces(source, layout)
        if piece.block == 0
        and piece.row != file.query_row
        and not is_annotation(piece.name)
    ]


def _taxon(name: str, description: str, taxa: Taxa) -> str | None:
    whole = name.rpartition("/")[0] or name
    for key in (name, whole, *whole.split("|")):
        if key in taxa:
            return taxa[key]
    found = _TAXON_ID.search(description) or _SPECIES_CODE.search(name)
    return found[1] if found else None
