"""Finds and reads predictions that are on disk: contacts, or models."""

from pathlib import Path

import numpy as np

from contactfold import limits
from contactfold.api.natives import files_by_name
from contactfold.errors import InputError
from contactfold.evaluation.native import match_native
from contactfold.formats.contact_readers import CONTACT_SUFFIXES, read_contacts
from contactfold.formats.source import Source
from contactfold.formats.structures import STRUCTURE_SUFFIXES, read_chains
from contactfold.formats.targets import safe_name
from contactfold.pipeline.outputs import read_record
from contactfold.protein.alignment import check_size
from contactfold.protein.contacts import ContactMap
from contactfold.protein.geometry import Floats
from contactfold.protein.structure import Structure

_OUR_STEMS = {"contacts": CONTACT_SUFFIXES, "model": STRUCTURE_SUFFIXES}


def prediction_files(path: Path) -> dict[str, Path]:
    """Find each target's file: `NAME/contacts.*`, `NAME/model.*` or `NAME.*`."""
    if not path.is_dir():
        stem = Source(path.name, path).stem
        return {
            safe_name(path.resolve().parent.name if stem in _OUR_STEMS else stem): path
        }
    if own := _our_file(path):
        return prediction_files(own)
    folders = {
        one.name: own for one in sorted(path.iterdir()) if (own := _our_file(one))
    }
    found = (
        folders
        or files_by_name(path, CONTACT_SUFFIXES)
        or files_by_name(path, STRUCTURE_SUFFIXES)
    )
    if not found:
        raise InputError(
            f"{path}: holds no prediction ({', '.join(CONTACT_SUFFIXES)}) or model"
        )
    return found


def read_prediction(path: Path, query: str | None) -> tuple[ContactMap, Floats | None]:
    """Return contacts and, if the file is a model, its atoms [L, 5, 3].

    A model's pairs are ranked by how near they are.
    """
    source = Source.open(path)
    if source.suffix in STRUCTURE_SUFFIXES:
        chains = read_chains(source)
        sequence = query or _numbered_sequence(
            max(chains, key=lambda one: len(one.sequence))
        )
        check_size(source.name, 1, len(sequence))
        model = match_native(sequence, chains, source.name)
        return ContactMap(sequence, -model.distances), model.atoms
    if source.stem == "contacts":
        query = query or read_record(path.parent).get("sequence")
    return read_contacts(source, query), None


def _our_file(folder: Path) -> Path | None:
    found = (files_by_name(folder, ends).get(stem) for stem, ends in _OUR_STEMS.items())
    return next(filter(None, found), None)


def _numbered_sequence(chain: Structure) -> str:
    """Put an X wherever the numbers show that a residue is left out."""
    places = chain.numbers - chain.numbers[0]
    if (np.diff(places) <= 0).any() or places[-1] >= limits.MAX_RESIDUES:
        return chain.sequence
    letters = np.full(places[-1] + 1, "X")
    letters[places] = [*chain.sequence]
    return "".join(letters)
