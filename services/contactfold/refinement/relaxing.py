"""Adds side chains, and minimises all atoms with OpenMM. An optional extra."""

import io
from dataclasses import replace

import numpy as np
import openmm
from openmm import app, unit
from pdbfixer import PDBFixer

from contactfold import progress
from contactfold.formats.structure_writers import backbone_atoms, pdb_text, structure_of
from contactfold.protein.geometry import ATOM_NAMES, Floats, completed
from contactfold.protein.models import HeavyAtoms, Models

_FORCE_FIELD = "amber14/protein.ff14SB.xml"
# With no solvent the force field would shrink the fold, so each Cα is held in place.
_HOLD = "2000 * ((x - x0)^2 + (y - y0)^2 + (z - z0)^2)"  # In kJ/mol and nm.
_CUTOFF_NM, _TOLERANCE = 0.9, 20.0
_LEGS, _STEPS_PER_LEG = 4, 100


def relaxed(sequence: str, models: Models, seed: int, threads: int) -> Models:
    """Return the same models, with every heavy atom."""
    each = [_relax(sequence, atoms, seed, threads) for atoms in models.atoms]
    heavy = [atom for atom in each[0][0].atoms() if atom.element.symbol != "H"]
    places = np.array([one for _, one in each], np.float32)
    backbones = np.full_like(models.atoms, np.nan)
    for place, atom in enumerate(heavy):
        if atom.name in ATOM_NAMES:
            backbones[:, atom.residue.index, ATOM_NAMES.index(atom.name)] = places[
                :, place
            ]
    names = "".join(atom.name.ljust(4) for atom in heavy).encode()
    heavy_atoms = HeavyAtoms(
        np.frombuffer(names, np.uint8).reshape(-1, 4),
        np.array([atom.residue.index for atom in heavy], np.int32),
        places,
    )
    return replace(
        models, atoms=np.array([*map(completed, backbones)]), heavy_atoms=heavy_atoms
    )


def _relax(
    sequence: str, atoms: Floats, seed: int, threads: int
) -> tuple[app.Topology, Floats]:
    """Return the topology, and the places of its heavy atoms in Å."""
    platform = openmm.Platform.getPlatformByName("CPU")
    platform.setPropertyDefaultValue("Threads", str(threads))
    text = pdb_text(structure_of(sequence, backbone_atoms(sequence, atoms)))
    fixer = PDBFixer(pdbfile=io.StringIO(text), platform=platform)
    fixer.missingResidues = {}
    fixer.findMissingAtoms()
    fixer.addMissingAtoms(seed=1 + seed % 2**30)
    force_field, model = (
        app.ForceField(_FORCE_FIELD),
        app.Modeller(fixer.topology, fixer.positions),
    )
    model.addHydrogens(force_field, platform=platform)
    system = force_field.createSystem(model.topology, app.CutoffNonPeriodic, _CUTOFF_NM)
    hold = openmm.CustomExternalForce(_HOLD)
    for name in ("x0", "y0", "z0"):
        hold.addPerParticleParameter(name)
    for atom in model.topology.atoms():
        if atom.name == "CA":
            hold.addParticle(atom.index, model.positions[atom.index])
    system.addForce(hold)
    context = openmm.Context(system, openmm.VerletIntegrator(0.001), platform)
    context.setPositions(model.positions)
    for _ in progress.track("relaxing", range(_LEGS)):
        openmm.LocalEnergyMinimizer.minimize(context, _TOLERANCE, _STEPS_PER_LEG)
    places = context.getState(getPositions=True).getPositions(asNumpy=True)
    is_heavy = [atom.element.symbol != "H" for atom in model.topology.atoms()]
    return model.topology, places.value_in_unit(unit.angstrom)[is_heavy]
