"""Finds and reads predictions that are on disk: contacts, or models."""

from pathlib import Path

import numpy as np

from contactfold import limits
from contactfold.api.natives import files_by_name
from contactfold.errors import InputError
from contactfold.evaluation.native import match_chains
from contactfold.files import PathLike
from contactfold.formats.contact_readers import CONTACT_SUFFIXES
from contactfold.formats.sequences import Query
from contactfold.formats.source import Source
from contactfold.formats.structures import STRUCTURE_SUFFIXES, read_chains
from contactfold.formats.targets import PendingTarget, find_targets, safe_name
from contactfold.pipeline.exports import FILES
from contactfold.pipeline.loading import contacts_from
from contactfold.pipeline.run_records import read_record
from contactfold.protein.alignment import check_size
from contactfold.protein.contacts import ContactMap
from contactfold.protein.geometry import Floats
from contactfold.protein.structure import Structure
from contactfold.protein.target import Target

_OUR_STEMS = {"contacts": CONTACT_SUFFIXES, "model": STRUCTURE_SUFFIXES}


class Queries:
    """The sequences that the user gave: one for all targets, or one for each name."""

    def __init__(self, given: PathLike | None) -> None:
        self._given = given
        found = find_targets([given]) if given else []
        self._targets: dict[str, PendingTarget] = {one.name: one for one in found}

    def of(self, name: str) -> Query | None:
        """Return the query of the target `name`, if any was given."""
        if not self._targets:
            return None
        if len(self._targets) == 1:
            [name] = self._targets
        if name not in self._targets:
            raise InputError(f"{self._given}: holds no query named {name!r}")
        return query_of(self._targets[name].load(use_alignment=False))


def query_of(known: Target | ContactMap) -> Query:
    """Return its sequence and its chains."""
    return Query(known.sequence, [], known.chains)


def one_file(path: Path) -> tuple[str, Path]:
    """Return the name and the file of the only prediction at `path`."""
    first, *others = prediction_files(path).items()
    if others:
        raise InputError(f"{path}: holds several predictions; name one")
    return first


def prediction_files(path: Path) -> dict[str, Path]:
    """Find each target's file: `NAME/contacts.*`, `NAME/model.*` or `NAME.*`."""
    if not path.is_dir():
        stem = Source(path.name, path).stem
        is_export = path.name in FILES.values() and read_record(path.parent)
        return {
            safe_name(
                path.resolve().parent.name if stem in _OUR_STEMS or is_export else stem
            ): path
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


def read_prediction(
    path: Path, query: Query | None
) -> tuple[ContactMap, Floats | None]:
    """Return contacts and, if the file is a model, its atoms [L, 5, 3].

    A model's pairs are ranked by how near they are.
    """
    source = Source.open(path)
    if source.suffix in STRUCTURE_SUFFIXES:
        chains = read_chains(source)
        longest = max(chains, key=lambda one: len(one.sequence))
        sequence, _, layout = query or Query(_numbered_sequence(longest), [])
        check_size(source.name, 1, len(sequence))
        model = match_chains(sequence, layout, chains, source.name)
        return ContactMap(sequence, -model.distances, layout), model.atoms
    return contacts_from(source, query), None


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
