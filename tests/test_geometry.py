import numpy as np
import pytest
from Bio.PDB.vectors import Vector, calc_angle, calc_dihedral

from contactfold.protein import geometry
from contactfold.protein.geometry import CA, CB, C, N
from tests.samples import random_atoms


def vectors(*points):
    return [Vector(*point) for point in points]


def test_orientations_and_torsions_agree_with_biopython():
    atoms = random_atoms(6)
    cb = geometry.ideal_beta_carbons(atoms)
    found = geometry.orientations(atoms, np.array([1]), np.array([4]))
    ours, theirs = atoms[1], atoms[4]
    expected = [
        calc_dihedral(*vectors(ours[CA], cb[1], cb[4], theirs[CA])),
        calc_dihedral(*vectors(ours[N], ours[CA], cb[1], cb[4])),
        calc_angle(*vectors(ours[CA], cb[1], cb[4])),
    ]
    assert np.ravel(found) == pytest.approx(expected, abs=1e-4)

    phi = calc_dihedral(*vectors(atoms[0, C], ours[N], ours[CA], ours[C]))
    psi = calc_dihedral(*vectors(ours[N], ours[CA], ours[C], atoms[2, N]))
    assert geometry.backbone_torsions(atoms)[1] == pytest.approx([phi, psi], abs=1e-4)


def test_no_torsion_spans_a_break():
    atoms = random_atoms(4)
    atoms[2:] += 20
    missing = np.isnan(geometry.backbone_torsions(atoms)).tolist()
    assert missing == [[True, False], [False, True], [True, False], [False, True]]


def test_an_ideal_beta_carbon_makes_an_l_amino_acid():
    atoms = np.zeros((1, 5, 3), np.float32)
    atoms[0, N], atoms[0, C] = (-0.525, 1.363, 0), (1.526, 0, 0)
    [cb] = geometry.ideal_beta_carbons(atoms)
    assert np.linalg.norm(cb) == pytest.approx(1.53, abs=0.02)
    improper = calc_dihedral(*vectors(atoms[0, N], atoms[0, C], atoms[0, CA], cb))
    assert np.degrees(improper) == pytest.approx(122.6, abs=2)


def test_glycine_and_bare_traces_are_measured_at_alpha_carbons():
    atoms = random_atoms(3)
    atoms[2, [N, C, CB]] = np.nan
    points = np.array([atoms[0, CB], atoms[1, CA], atoms[2, CA]])
    expected = np.linalg.norm(points[:, None] - points, axis=-1)
    assert geometry.contact_distances(atoms, "AGW") == pytest.approx(expected)
