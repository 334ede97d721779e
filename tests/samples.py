"""Inputs that several test modules use."""

import csv
import os
import re
from pathlib import Path

import gemmi
import numpy as np
import pytest

from contactfold.protein.alphabet import AMINO_ACIDS

ROOT = Path(__file__).parents[1]
UBIQUITIN = (ROOT / "examples/ubiquitin.fasta").read_text().split()[-1]
PLANTED = {(1, 37), (2, 38), (3, 39), (4, 40)}
"""In the `family` fixture, counting from 1."""


def require(found, name):
    """Skip a test whose outside program is absent, except in CI."""
    if not found:
        stop = pytest.fail if os.environ.get("CONTACTFOLD_TEST_ALL") else pytest.skip
        stop(f"{name} is not installed")
    return found


def random_sequence(length, seed=0):
    return "".join(np.random.default_rng(seed).choice(list(AMINO_ACIDS), length))


def random_atoms(length, seed=0):
    """A compact walk in steps of 3.8 Å, with the other atoms scattered about it."""
    rng, points = np.random.default_rng(seed), [np.zeros(3)]
    while len(points) < length:
        step = rng.normal(size=3) - 0.06 * points[-1]
        points.append(points[-1] + 3.8 * step / np.linalg.norm(step))
    offsets = rng.normal(size=(length, 5, 3))
    offsets[:, 1] = 0
    return (np.array(points)[:, None] + offsets).round(3).astype(np.float32)


def pdb_text(sequence, atoms, numbers=None, chain="A"):
    """Write ATOM records. A number may carry an insertion code, as in `52A`."""
    lines = []
    numbers = numbers or range(1, len(sequence) + 1)
    for letter, residue, number in zip(sequence, atoms, numbers, strict=True):
        name = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)
        label = f"{number} " if isinstance(number, int) else number
        for atom, (x, y, z) in zip(("N", "CA", "C", "O", "CB"), residue, strict=True):
            if (letter, atom) != ("G", "CB"):
                lines.append(
                    f"ATOM  {len(lines) + 1:>5}  {atom:<3} {name} {chain}{label:>5}   "
                    f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00           {atom[0]}\n"
                )
    return "".join(lines)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def doc_blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    found = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    assert found
    return found


def random_torsions(length, seed=0):
    """φ, ψ and ω of a loosely compact chain."""
    rng = np.random.default_rng(seed)
    basins = np.radians([[-60, -45, 180], [-120, 130, 180], [60, 40, 180]])
    chosen = basins[rng.choice(3, length, p=[0.55, 0.3, 0.15])]
    return (chosen + rng.normal(0, (0.2, 0.2, 0.05), (length, 3))).astype(np.float32)
