"""Reads PDB and mmCIF files into arrays."""

import re
from itertools import islice

import gemmi
import numpy as np

from contactfold.formats.source import Source
from contactfold.protein.alphabet import AMINO_ACIDS, STAND_INS
from contactfold.protein.geometry import ATOM_NAMES
from contactfold.protein.structure import Structure

STRUCTURE_SUFFIXES = (".pdb", ".ent", ".cif", ".mmcif")
_MMCIF = re.compile(r"^\s*data_", re.MULTILINE | re.IGNORECASE)
_CONTROL_CODE = re.compile(r"[\x01-\x08\x0e-\x19\x1b]")
_FARTHEST = 1_000_000
# Names that force fields give to protonation states.
_FORCE_FIELD_NAMES = {
    "H": ("HID", "HIE", "HIP", "HSD", "HSE", "HSP"),
    "C": ("CYX", "CYM"),
    "D": ("ASH",),
    "E": ("GLH",),
    "K": ("LYN",),
}
_FORCE_FIELD_LETTERS = {
    name: letter for letter, names in _FORCE_FIELD_NAMES.items() for name in names
}


def read_chains(source: Source) -> list[Structure]:
    """Return the first model's protein chains, each in its first conformation."""
    return read_models(source, 1)[0]


def read_models(source: Source, most: int | None = None) -> list[list[Structure]]:
    """Return the protein chains of each model, or of the first `most`."""
    text = source.text()
    if not text.strip():
        raise source.error(None, "empty: it holds no structure")
    if control := _CONTROL_CODE.search(text):
        raise source.unreadable(
            text.count("\n", 0, control.start()) + 1, control[0], ""
        )
    is_mmcif = _MMCIF.search(text[:10_000])
    try:
        structure = gemmi.read_structure_string(
            # PDB's columns count bytes, so each character must be one.
            text.replace("\xa0", " ").encode("ascii", "replace"),
            format=gemmi.CoorFormat.Mmcif if is_mmcif else gemmi.CoorFormat.Pdb,
        )
    except (RuntimeError, ValueError, IndexError) as error:
        cause = f"cut off or damaged ({' '.join(str(error).split())[:200]})"
        raise source.unreadable(None, text[:200], cause) from error
    models = [
        [chain for chain in map(_chain, model) if chain.sequence]
        for model in islice(structure, most)
    ]
    if not models or not all(models):
        cause = "no amino acid with a CA atom; expected a protein's PDB or mmCIF file"
        raise source.unreadable(None, text[:200], cause)
    if any((np.abs(one.atoms) > _FARTHEST).any() for model in models for one in model):
        raise source.error(
            None, f"damaged: an atom is over {_FARTHEST:,} angstroms out"
        )
    return models


def _chain(chain: gemmi.Chain) -> Structure:
    residues = [residue for residue in chain.first_conformer() if _letter(residue)]
    atoms = np.full((len(residues), len(ATOM_NAMES), 3), np.nan)
    for row, residue in zip(atoms, residues, strict=True):
        for place, name in enumerate(ATOM_NAMES):
            if atom := residue.find_atom(name, "*"):
                row[place] = atom.pos.tolist()
    numbers = np.array([residue.seqid.num or 0 for residue in residues], np.int64)
    atoms = atoms.clip(-2 * _FARTHEST, 2 * _FARTHEST).astype(np.float32)
    b_factors = (residue.find_atom("CA", "*").b_iso for residue in residues)
    sequence = "".join(map(_letter, residues))
    return Structure(chain.name, sequence, numbers, atoms, (*b_factors,))


def _letter(residue: gemmi.Residue) -> str:
    """Return the residue's letter, or nothing for water, ligands and nucleotides."""
    if not residue.find_atom("CA", "*"):
        return ""
    if residue.name in _FORCE_FIELD_LETTERS:
        return _FORCE_FIELD_LETTERS[residue.name]
    known = gemmi.find_tabulated_residue(residue.name)
    if known and known.is_amino_acid():
        letter = known.one_letter_code.upper()
        return letter if letter in AMINO_ACIDS else STAND_INS.get(letter, "X")
    return "X" if residue.find_atom("N", "*") and residue.find_atom("C", "*") else ""
