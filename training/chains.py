"""The training and validation structures, and which of them a run uses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contactfold.errors import InputError
from contactfold.formats.alignments import read_alignment
from contactfold.formats.source import Source

_MISSING = -32768
_ANGSTROMS_PER_UNIT = 0.01
# A chain's features grow with the square of its length, so above this length only
# a share is cached, and that share falls with the cube.
_ALL_CACHED_UP_TO = 175
_SCRAMBLED_SHARES = (0.12, 0.35)


@dataclass(frozen=True, eq=False)
class Chain:
    """A solved structure.

    Attributes:
        name: Its PDB entry and chain, or its family.
        sequence: One letter for each residue.
        atoms: float32 [L, 5, 3]: N, CA, C, O and CB in Å; NaN where missing.
        profile: uint8 [L, 20]: its family's frequencies, in 255ths.
        alignment: The file of its homologues.
        disguise: What ESM-2 650M reads in place of the sequence.
        areas: [L]: each residue's accessible area in Å², or -1.
        topologies: Its CATH topologies, if it has been given any.
        structural_class: Its SCOP class, or nothing.
    """

    name: str
    sequence: str
    atoms: NDArray[np.float32]
    profile: NDArray[np.uint8] | None = None
    alignment: Path | None = None
    disguise: str | None = None
    areas: NDArray[np.integer] | None = None
    topologies: frozenset[str] = frozenset()
    structural_class: str = ""


def read_chains(folder: Path, split: str) -> list[Chain]:
    """Read every chain of the `train` or `validation` split."""
    return read_tables(folder, f"chains-{split}*.npz")


def read_families(folder: Path, split: str) -> list[Chain]:
    """Read every structure of the split that comes with an alignment."""
    return [
        replace(
            chain,
            name=f"family {chain.name}",
            alignment=folder / "alignments" / f"{chain.name}.aln.xz",
        )
        for chain in read_tables(folder, f"families-{split}.npz")
    ]


@cache
def homologues(alignment: Path) -> NDArray[np.uint8]:
    """Return a family's rows: [depth, L]."""
    return read_alignment(Source.open(alignment)).alignment.rows


def disguised(families: list[Chain]) -> list[Chain]:
    """Scramble a share of the letters that ESM-2 650M reads.

    It knows most of the families, which would leave their alignments nothing to add.
    """
    rng, hidden = np.random.default_rng(0), []
    for family in families:
        letters = np.array([*family.sequence])
        scrambled = rng.random(len(letters)) < rng.uniform(*_SCRAMBLED_SHARES)
        letters[scrambled] = rng.permutation(letters)[scrambled]
        name = f"{family.name} in disguise"
        hidden.append(replace(family, name=name, disguise="".join(letters)))
    return hidden


def training_families(folder: Path) -> list[Chain]:
    """Return the training families, every second one in disguise."""
    families = read_families(folder, "train")
    return disguised(families[::2]) + families[1::2]


def cached_share(chains: list[Chain]) -> list[Chain]:
    """Return the fixed part of the training chains that ESM-2 650M reads."""
    draws = np.random.default_rng(0).random(len(chains))
    return [
        chain
        for chain, draw in zip(chains, draws, strict=True)
        if draw < (_ALL_CACHED_UP_TO / len(chain.sequence)) ** 3
    ]


def tuning_chains(folder: Path) -> list[Chain]:
    """Return the half of validation that guides choices and sets the temperature."""
    return read_chains(folder, "validation")[::2]


def held_out_chains(folder: Path) -> list[Chain]:
    """Return the other half, on which calibration is reported."""
    return read_chains(folder, "validation")[1::2]


def read_tables(folder: Path, pattern: str) -> list[Chain]:
    """Read the ragged tables of `folder` that match `pattern`."""
    paths = sorted(folder.glob(pattern))
    if not paths:
        raise InputError(f"{folder}: holds no {pattern}")
    return [chain for path in paths for chain in _chains_of(dict(np.load(path)))]


def _chains_of(table: dict[str, NDArray[Any]]) -> Iterator[Chain]:
    units, offsets = table["coordinates"], table["offsets"]
    atoms = np.where(units == _MISSING, np.nan, units * _ANGSTROMS_PER_UNIT)
    for entry, own in enumerate(map(slice, offsets[:-1], offsets[1:], strict=True)):
        sequence = table["sequence"][own].tobytes().decode()
        chain = Chain(str(table["ids"][entry]), sequence, atoms[own].astype(np.float32))
        if "profile" in table:
            superfamilies = filter(None, str(table["cath"][entry]).split(";"))
            chain = replace(
                chain,
                profile=table["profile"][own] if table["profile"][own].any() else None,
                areas=table["accessibility"][own],
                topologies=frozenset(one.rpartition(".")[0] for one in superfamilies),
                structural_class=str(table["structural_class"][entry]),
            )
        yield chain
