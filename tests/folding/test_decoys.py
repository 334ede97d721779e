import csv
from dataclasses import replace

import numpy as np
import pytest

import contactfold
from contactfold.classification.local.stage import LocalRequest, predict_local
from contactfold.decoys.assembly import anneal, measure
from contactfold.decoys.energy import STERICS
from contactfold.decoys.protocol import SCHEDULE, Assembler, shipped_weights
from contactfold.decoys.stage import DecoyRequest, RescoringRequest, assemble, rescore
from contactfold.evaluation.superposition import likeness
from contactfold.folding.backbone import built
from contactfold.folding.sites import empty_sites, sites_of
from contactfold.options import Hardware
from contactfold.pipeline.fold_recipes import restraints_of
from contactfold.protein.alignment import Profile
from contactfold.protein.decoys import usually_kept
from contactfold.protein.geometry import CA, contact_distances
from contactfold.protein.local import HELIX, STRAND
from tests.samples import UBIQUITIN


@pytest.fixture(scope="module")
def local():
    request = LocalRequest(UBIQUITIN, Profile.of_query(UBIQUITIN))
    return predict_local(request, Hardware()).local


def shard(local, first, count, seed=0, restraints=None):
    request = DecoyRequest(UBIQUITIN, local, seed, first, count, restraints)
    return assemble(request, Hardware()).decoys


def test_the_predictor_knows_ubiquitins_helix_and_strands(local):
    states = local.states.argmax(1)
    assert (states[24:31] == HELIX).all()
    assert (states[[2, 3, 4, 13, 14]] == STRAND).all()
    helical = np.degrees(np.median(local.torsions[:, 24:31, :2], axis=(0, 1)))
    np.testing.assert_allclose(helical, (-63, -42), atol=6)


def test_a_decoy_depends_on_its_seed_and_number_alone(local):
    whole, part = shard(local, 0, 3), shard(local, 2, 1)
    assert np.array_equal(whole.atoms[2], part.atoms[0])
    assert whole.energies[2] == part.energies[0]
    assert not np.allclose(whole.atoms[0], whole.atoms[1])
    assert not np.allclose(whole.atoms[2], shard(local, 2, 1, seed=1).atoms[0])


def test_the_number_of_threads_changes_no_decoy():
    one, two = (
        contactfold.make_decoys(
            UBIQUITIN[:40], count=20, threads=threads
        ).ensemble.decoys
        for threads in (1, 2)
    )
    assert np.array_equal(one.atoms, two.atoms)


def test_decoys_are_compact_and_near_the_fold(decoys, folded):
    alpha = decoys.decoys.atoms[:, :, CA]
    assert np.sqrt(alpha.var(1).sum(1)).mean() < 14.5
    assert (
        np.mean([likeness(one, folded.best_model[:, CA]).gdt_ts for one in alpha]) > 30
    )


def test_each_phase_leaves_atoms_that_match_its_torsions_and_no_higher_energy(local):
    assembler, weights = Assembler.of(UBIQUITIN, local), shipped_weights().sampling
    chain, sites = assembler.fragments[0].copy(), empty_sites(len(UBIQUITIN))
    before = assembler.measure(built(local.torsions[0]))
    for phase, _ in SCHEDULE:
        moves = assembler.fragments, assembler.starts[phase.size]
        anneal(
            chain,
            sites,
            *moves,
            assembler.field,
            weights,
            phase,
            np.random.default_rng(0),
        )
        rebuilt = sites_of(built(chain[:, 6:9].copy()), UBIQUITIN)
        after = measure(chain, rebuilt, assembler.field, 1.0)
        np.testing.assert_allclose(
            after, measure(chain, sites, assembler.field, 1.0), atol=0.05
        )
        assert after @ weights <= before @ weights + 0.05
        before = after


def test_rescoring_ignores_rotation_and_sees_clashes(local):
    made = shard(local, 0, 2)
    turn = np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]], np.float32)
    moved = rescore(
        RescoringRequest(UBIQUITIN, local, made.atoms @ turn + 30), Hardware()
    )
    # A chain's first φ and last ψ cannot be read from its atoms.
    np.testing.assert_allclose(moved.energies, made.energies, atol=2.5)
    assembler = Assembler.of(UBIQUITIN, local)
    assert assembler.measure(made.atoms[0] * np.float32(0.6))[STERICS] > 50


def test_restraints_are_met_more_often_than_by_chance(local, folded):
    pairs = restraints_of(folded.contacts)
    pairs = pairs[pairs[:, 1] - pairs[:, 0] >= 24]
    met = [
        np.mean([contact_distances(one, UBIQUITIN)[*pairs.T] < 9 for one in made.atoms])
        for made in (shard(local, 0, 6), shard(local, 0, 6, restraints=pairs))
    ]
    assert met[1] > met[0] + 0.15


@pytest.mark.parametrize(
    "change",
    [
        {"sequence": UBIQUITIN[:-1]},
        {"count": 17},
        {"restraints": np.array([[0, 76]], np.int32)},
        {"restraints": np.array([[3, 3]], np.int32)},
        {"restraints": np.array([[0.0, 9.0]], np.float32)},
    ],
)
def test_a_request_that_does_not_fit_never_reaches_a_kernel(local, change):
    with pytest.raises(contactfold.InputError):
        replace(DecoyRequest(UBIQUITIN, local, 0, 0, 1), **change)


def test_fragments_must_be_finite(local):
    with pytest.raises(contactfold.InputError, match=r"local\.torsions"):
        DecoyRequest(
            UBIQUITIN, replace(local, torsions=local.torsions * np.nan), 0, 0, 1
        )


def test_two_percent_are_kept_and_at_least_twenty():
    assert [*map(usually_kept, (5, 200, 1000, 5000))] == [5, 20, 20, 100]


@pytest.mark.parametrize("sequence", ["M", "MK", "MKVLXWRDF", "G" * 17])
@pytest.mark.parametrize("method", ["counting", "epcmap", "cmappro"])
def test_tiny_and_odd_chains_are_predicted_and_folded(sequence, method):
    decoys = {} if method == "cmappro" else {"decoys": 5}
    prediction = contactfold.predict(
        f">odd\n{sequence}", method=method, fold=True, **decoys
    )
    assert np.isfinite(prediction.score).all()
    assert np.isfinite(prediction.models.atoms).all()


def test_the_command_writes_decoys_that_read_back(run, tmp_path):
    query, folder = f">small\n{UBIQUITIN[:30]}", tmp_path / "small/decoys"
    assert run("decoys", query, "-o", tmp_path, "--count=7").code == 0
    (folder / "notes.txt").write_text("mine")
    assert run("decoys", query, "-o", tmp_path, "--count=4").code == 0
    with (folder / "energies.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert sorted(row["file"] for row in rows) == sorted(
        p.name for p in folder.glob("*.pdb")
    )
    assert (len(rows), (folder / "notes.txt").exists()) == (4, True)
    direct = contactfold.predict(query, method="counting", decoys=4, keep=2)
    read = contactfold.predict(query, method="counting", decoy_dir=tmp_path, keep=2)
    assert np.array_equal(read.score, direct.score)
    assert "decoys" not in read.seconds
