from itertools import pairwise

import numpy as np
import pytest
from Bio.PDB.vectors import Vector, calc_angle, calc_dihedral

from contactfold.folding.backbone import built
from contactfold.folding.lanes import LANES, any_below, load, store, total
from contactfold.folding.packing import NEAR_SHELL, WIDE_SHELL, neighbour_counts
from contactfold.folding.restraints import contact_bonus, contact_ends
from contactfold.folding.secondary import assign
from contactfold.folding.sites import CENTROID, sites_of
from contactfold.kernels import inlined
from contactfold.protein.geometry import CA, CB, C, N, O, completed, distances
from contactfold.protein.local import HELIX, STRAND
from tests.samples import UBIQUITIN, random_sequence, random_torsions


@pytest.mark.parametrize("length", [1, 2, 16, 17, 50])
def test_a_built_chain_has_its_torsions_and_ideal_geometry(length):
    torsions = random_torsions(length)
    atoms = built(torsions)
    chain = [Vector(*point) for point in atoms[:, [N, CA, C]].reshape(-1, 3)]
    found = [calc_dihedral(*chain[k : k + 4]) for k in range(len(chain) - 3)]
    np.testing.assert_allclose(np.cos(found - torsions.ravel()[1:-2]), 1, atol=1e-5)
    bends = np.degrees([calc_angle(*chain[k : k + 3]) for k in range(len(chain) - 2)])
    np.testing.assert_allclose(
        bends, np.resize([111, 116.2, 121.7], len(bends)), atol=0.1
    )
    lengths = [(b - a).norm() for a, b in pairwise(chain)]
    np.testing.assert_allclose(
        lengths, np.resize([1.458, 1.525, 1.329], len(lengths)), atol=1e-3
    )
    for residue in atoms:
        improper = calc_dihedral(*(Vector(*residue[atom]) for atom in (CA, N, C, CB)))
        assert np.degrees(improper) == pytest.approx(34, abs=3)  # An L amino acid.


def test_missing_oxygens_and_beta_carbons_are_put_back():
    atoms = built(random_torsions(20))
    bare = atoms.copy()
    bare[:, [O, CB]] = np.nan
    np.testing.assert_allclose(completed(bare)[:-1], atoms[:-1], atol=0.05)


def test_lanes_agree_with_numpy():
    @inlined
    def mixed(values, out):
        a, b = load(values, (0, 3)), load(values, (1, 0))
        store(out, (0,), max(2 - a * b, min(a, 0.5)) / (b + 3))
        return total(a), any_below(a, 0.0), any_below(a, -9.0)

    values = np.random.default_rng(0).uniform(-2, 2, (2, LANES + 3)).astype(np.float32)
    out, a, b = np.zeros(LANES, np.float32), values[0, 3:], values[1, :LANES]
    assert mixed(values, out) == (pytest.approx(a.sum(), abs=1e-5), True, False)
    np.testing.assert_allclose(
        out, np.maximum(2 - a * b, np.minimum(a, 0.5)) / (b + 3), 1e-5
    )


@pytest.mark.parametrize("length", [3, 19, 70])
def test_neighbour_counts_match_a_plain_sum(length):
    sites = sites_of(built(random_torsions(length)), random_sequence(length))
    squares = distances(sites[CENTROID, :, :length].T) ** 2
    apart = np.abs(np.subtract.outer(range(length), range(length))) >= 3
    for counts, (inner, outer) in zip(
        neighbour_counts(sites).T, (NEAR_SHELL, WIDE_SHELL), strict=True
    ):
        shares = np.interp(squares, (inner**2, outer**2), (1, 0)) ** 2
        np.testing.assert_allclose(counts, (shares * apart).sum(1), atol=1e-3)


@pytest.mark.parametrize(
    ("distance", "bonus"),
    [(0.5, 0.5), (1.5, 1), (5, 1), (8, 1), (9, 0.5), (38, 1 / 901)],
)
def test_the_lorentzian_has_the_papers_bounds_and_half_width(distance, bonus):
    sites = sites_of(built(random_torsions(2)), "GA")
    sites[CA, :, 0], sites[CB, :, 1] = 0, (distance, 0, 0)
    ends = contact_ends(np.array([[0, 1]], np.int32), "GA")
    assert contact_bonus(sites, ends, 1.0, None, 0.0) == pytest.approx(bonus)


def test_an_ideal_helix_is_bonded_from_i_to_i_plus_four():
    atoms = built(np.radians(np.tile([-60, -45, 180], (14, 1)), dtype=np.float32))
    secondary = assign(sites_of(atoms, "A" * 14), "A" * 14)
    assert secondary.bonds.diagonal(4).all()
    assert (secondary.states[1:-1] == HELIX).all()


def test_ubiquitin_has_its_known_sheet_and_helix(folded):
    secondary = assign(sites_of(folded.best_model, UBIQUITIN), UBIQUITIN)
    assert (secondary.states[23:32] == HELIX).all()
    assert (secondary.states[[2, 3, 4, 13, 14, 66, 67, 68]] == STRAND).all()
    assert secondary.antiparallel[2, 14]
    assert secondary.parallel[2:7, 63:70].any()
