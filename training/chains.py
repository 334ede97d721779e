"""The training and validation chains, and which of them a run uses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from contactfold.errors import InputError

_MISSING = -32768
_ANGSTROMS_PER_UNIT = 0.01
# A chain's features grow with the square of its length, so above this length only
# a share is kept, and that share falls with the cube.
_ALL_KEPT_UP_TO = 175


@dataclass(frozen=True)
class Chain:
    """A solved structure.

    Attributes:
        name: Its PDB entry and chain.
        sequence: One letter for each residue.
        atoms: float32 [L, 5, 3]: N, CA, C, O and CB in Å; NaN where missing.
    """

    name: str
    sequence: str
    atoms: NDArray[np.float32]


def read_chains(folder: Path, split: str) -> list[Chain]:
    """Read every chain of the `train` or `validation` split."""
    paths = sorted(folder.glob(f"chains-{split}*.npz"))
    if not paths:
        raise InputError(f"{folder}: holds no chains-{split}*.npz")
    chains = []
    for path in paths:
        with np.load(path) as table:
            ends = table["offsets"][1:-1]
            units = table["coordinates"]
            atoms = np.where(units == _MISSING, np.nan, units * _ANGSTROMS_PER_UNIT)
            chains += [
                Chain(str(name), letters.tobytes().decode(), coordinates)
                for name, letters, coordinates in zip(
                    table["ids"],
                    np.split(table["sequence"], ends),
                    np.split(atoms.astype(np.float32), ends),
                    strict=True,
                )
            ]
    return chains


def training_chains(folder: Path) -> list[Chain]:
    """Return the fixed part of the training split that the weights are fitted to."""
    chains = read_chains(folder, "train")
    draws = np.random.default_rng(0).random(len(chains))
    return [
        chain
        for chain, draw in zip(chains, draws, strict=True)
        if draw < (_ALL_KEPT_UP_TO / len(chain.sequence)) ** 3
    ]


def tuning_chains(folder: Path) -> list[Chain]:
    """Return the half of validation that guides choices and sets the temperature."""
    return read_chains(folder, "validation")[::2]


def held_out_chains(folder: Path) -> list[Chain]:
    """Return the other half, on which calibration is reported."""
    return read_chains(folder, "validation")[1::2]
