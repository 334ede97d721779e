"""Writes models as PDB and mmCIF, numbered by query position."""

from collections.abc import Iterable, Iterator, Sequence

import gemmi
import numpy as np
from numpy.typing import NDArray

from contactfold.protein.geometry import ATOM_NAMES

Atom = tuple[int, str, Sequence[float]]
"""A residue's position from 0, the atom's name, and its place in Å."""


def backbone_atoms(sequence: str, atoms: NDArray[np.float32]) -> Iterator[Atom]:
    """List [L, 5, 3], without glycine's made-up Cβ."""
    for position, places in enumerate(atoms.tolist()):
        for name, place in zip(ATOM_NAMES, places, strict=True):
            if (sequence[position], name) != ("G", "CB"):
                yield position, name, place


def structure_of(
    sequence: str, atoms: Iterable[Atom], b_factors: Sequence[float] | None = None
) -> gemmi.Structure:
    """Make chain A. `b_factors` has one number for each residue."""
    residues = [gemmi.Residue() for _ in sequence]
    for number, (residue, letter) in enumerate(zip(residues, sequence, strict=True), 1):
        residue.name = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)
        residue.seqid, residue.het_flag = gemmi.SeqId(number, " "), "A"
        residue.entity_type, residue.label_seq = gemmi.EntityType.Polymer, number
    for position, name, place in atoms:
        atom = gemmi.Atom()
        atom.name, atom.element = name, gemmi.Element(name[0])
        atom.pos, atom.occ = gemmi.Position(*place), 1
        atom.b_iso = b_factors[position] if b_factors else 0
        residues[position].add_atom(atom)
    chain, model, structure = gemmi.Chain("A"), gemmi.Model(1), gemmi.Structure()
    chain.append_residues(residues)
    model.add_chain(chain)
    structure.add_model(model)
    structure.name = "model"
    structure.setup_entities()
    structure.entities[0].full_sequence = [residue.name for residue in residues]
    return structure


def pdb_text(structure: gemmi.Structure, remarks: Iterable[str] = ()) -> str:
    """Return a PDB file, with `remarks` at its head."""
    structure.raw_remarks = [f"REMARK 999 {remark}" for remark in remarks]
    return structure.make_pdb_string(gemmi.PdbWriteOptions(cryst1_record=False))


def mmcif_text(structure: gemmi.Structure) -> str:
    """Return an mmCIF file."""
    groups = gemmi.MmcifOutputGroups(True, cell=False, symmetry=False, group_pdb=True)
    return structure.make_mmcif_document(groups).as_string()
