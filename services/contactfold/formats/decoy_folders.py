"""A folder of decoys, from Rosetta or any other program, and their energies."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from contactfold import limits
from contactfold.errors import InputError
from contactfold.formats.source import Source, split_name
from contactfold.formats.structures import STRUCTURE_SUFFIXES, read_models
from contactfold.formats.tables import named_rows
from contactfold.protein.structure import Structure

ENERGIES_FILE = "energies.csv"
_SCORE_SUFFIXES = (".sc", ".fsc", ".fasc")
_TOTALS = ("total_score", "score")
# Rosetta's table of energies, whose last column is the total; then a plain remark.
_ENERGY_LINES = (
    re.compile(r"^pose\s.*\s(\S+)\s*$", re.MULTILINE),
    re.compile(
        r"^(?:REMARK[\s\d]*)?(?:total[_ ])?(?:score|energy)[:=\s]+(\S+)\s*$",
        re.MULTILINE | re.IGNORECASE,
    ),
)


class DecoyFile(NamedTuple):
    """One model.

    Attributes:
        name: Its file's; with `#N` after it, for the Nth of several models.
        energy: From a score file, or else from its own.
    """

    name: str
    chains: list[Structure]
    energy: float | None


def structure_files(folder: Path) -> list[Path]:
    """List a folder's PDB and mmCIF files, by name."""
    paths = sorted(folder.glob("[!.]*"))
    return [path for path in paths if split_name(path.name)[1] in STRUCTURE_SUFFIXES]


def read_decoys(folder: Path) -> Iterator[DecoyFile]:
    """Yield every model. A table's energies are never mixed with the files' own."""
    paths = structure_files(folder)
    if not paths:
        cause = "holds no PDB or mmCIF file" if folder.is_dir() else "not a folder"
        raise InputError(f"{folder}: {cause}; a silent file must be extracted first")
    limits.check_decoys(len(paths), 1)
    listed = _listed_energies(folder)
    for path in paths:
        source = Source.open(path)
        models = read_models(source)
        for number, chains in enumerate(models, 1):
            if len(models) > 1:
                yield DecoyFile(f"{path.name}#{number}", chains, None)
            else:
                energy = listed.get(source.stem) if listed else _own_energy(source)
                yield DecoyFile(path.name, chains, energy)


def _listed_energies(folder: Path) -> dict[str, float]:
    """Read `energies.csv`, or else Rosetta's score files."""
    if (folder / ENERGIES_FILE).exists():
        source = Source.open(folder / ENERGIES_FILE)
        return {
            _stem(row["file"]): _number(source, line, row["energy"].replace(",", "."))
            for line, row in named_rows(source, ("file", "energy"))
        }
    paths = (
        p
        for p in sorted(folder.glob("[!.]*"))
        if split_name(p.name)[1] in _SCORE_SUFFIXES
    )
    return dict(pair for path in paths for pair in _rosetta_scores(Source.open(path)))


def _rosetta_scores(source: Source) -> Iterator[tuple[str, float]]:
    header: list[str] = []
    for number, line in source.lines():
        words = line.split()
        if words[0] == "SEQUENCE:" or words[0].startswith("#"):
            continue
        if "description" in words and set(_TOTALS) & set(words):
            header = words
        elif words[0] != "SCORE:" or len(words) != len(header):
            cause = "expected a SCORE: line with a value under each name of its header"
            raise source.unreadable(number, line, cause)
        else:
            row = dict(zip(header, words, strict=True))
            total = next(row[name] for name in _TOTALS if name in row)
            yield _stem(row["description"]), _number(source, number, total)


def _own_energy(source: Source) -> float | None:
    text = source.text()
    for found in filter(None, (pattern.search(text) for pattern in _ENERGY_LINES)):
        return _number(source, text.count("\n", 0, found.start()) + 1, found[1])
    return None


def _stem(name: str) -> str:
    """Drop a folder and a structure's suffix. Any other dot is part of the name."""
    stem, suffix = split_name(name := name.replace("\\", "/"))
    return stem if suffix in STRUCTURE_SUFFIXES else name.rpartition("/")[2]


def _number(source: Source, line: int, text: str) -> float:
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        value = math.nan
    if not abs(value) < 1e30:
        raise source.unreadable(line, text, f"expected an energy, not {text!r:.30}")
    return value
