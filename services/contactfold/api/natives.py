"""Finds and reads the native of a target."""

from collections.abc import Collection
from pathlib import Path

from contactfold.errors import InputError
from contactfold.evaluation.summary import Evaluation, evaluation_of
from contactfold.files import PathLike
from contactfold.formats.source import Source, split_name
from contactfold.formats.structures import STRUCTURE_SUFFIXES, read_chains
from contactfold.formats.targets import safe_name
from contactfold.protein.contacts import ContactMap
from contactfold.protein.geometry import Floats
from contactfold.protein.structure import Structure


class Natives:
    """One structure file, or a folder of them named after their targets."""

    def __init__(self, path: PathLike, chain: str | None = None) -> None:
        self.path, self._chain = Path(path), chain
        self._file = None if self.path.is_dir() else Source.open(self.path)
        self._files = files_by_name(self.path, STRUCTURE_SUFFIXES)

    def chains(self, name: str) -> tuple[list[Structure], str]:
        """Return the candidate chains for the target `name`, and their file's name."""
        if self._file is None and name not in self._files:
            raise InputError(f"{self.path}: holds no {name}.pdb or {name}.cif")
        source = self._file or Source.open(self._files[name])
        chains = read_chains(source)
        chosen = [
            one
            for one in chains
            if self._chain is None or one.chain in self._chain.split(",")
        ]
        if not chosen:
            present = ", ".join(repr(one.chain) for one in chains)
            raise source.error(None, f"has no chain {self._chain!r}, only {present}")
        return chosen, source.name

    def evaluate(
        self, name: str, contacts: ContactMap, model: Floats | None
    ) -> Evaluation:
        """Score the contacts, and any model, of the target `name`."""
        return evaluation_of(name, contacts, model, *self.chains(name))


def files_by_name(folder: Path, suffixes: Collection[str]) -> dict[str, Path]:
    """Index a folder's files by target name. Of one stem, the first suffix wins."""
    paths = sorted(folder.glob("[!.]*")) if folder.is_dir() else []
    files: dict[str, Path] = {}
    for suffix in suffixes:
        for path in paths:
            stem, own_suffix = split_name(path.name)
            if own_suffix == suffix:
                files.setdefault(safe_name(stem), path)
    return files
