import json
import re
import shutil
import subprocess

import gemmi
import numpy as np
import pytest
from Bio.PDB import MMCIFParser, PDBParser
from scipy.spatial.transform import Rotation

import contactfold
from benchmarks.stereochemistry import clashing_residues
from contactfold.evaluation.superposition import lddt, likeness
from contactfold.folding.backbone import built
from contactfold.protein.distogram import CONTACT_BINS
from contactfold.protein.geometry import (
    CA,
    CB,
    C,
    N,
    chain_torsions,
    contact_distances,
    dihedral,
)
from contactfold.refinement.energy import Energy, Weights
from contactfold.refinement.rounds import tilted
from contactfold.refinement.starts import embedded_points
from tests.samples import UBIQUITIN, pdb_text, random_sequence, random_torsions, require

QUERY = f">ubiquitin\n{UBIQUITIN}"


def tm_score(first, second):
    return likeness(first[:, CA], second[:, CA]).tm_score


@pytest.mark.parametrize("term", Weights._fields)
def test_each_gradient_matches_finite_differences(folded, term):
    rng = np.random.default_rng(0)
    pairs = np.array([[c.i - 1, c.j - 1] for c in folded.top(80)], np.int32)
    energy, weights = (
        Energy.of(UBIQUITIN, folded.distogram, pairs),
        Weights(**{term: 2.0}),
    )
    torsions = chain_torsions(folded.best_model) + rng.normal(0, 0.05, (76, 3)).astype(
        "f4"
    )
    anchors = folded.best_model[:, CB]
    slopes = energy(torsions, weights, anchors)[1]
    steps = rng.normal(0, 3e-4, (6, 76, 3)).astype(np.float32)
    differences = [
        energy(torsions + step, weights, anchors)[0]
        - energy(torsions - step, weights, anchors)[0]
        for step in steps
    ]
    expected = 2 * (steps * slopes).sum((1, 2))
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(
        differences, expected, atol=0.03 * np.abs(expected).max()
    )


def test_ubiquitin_is_folded_with_the_right_hand(folded):
    models, alpha = folded.models, folded.best_model[:, CA]
    assert (np.diff(models.energies) >= 0).all()
    assert models.estimated_tm[0] > 0.65
    assert models.confidence[0, 1:70].mean() > models.confidence[0, -2:].mean() + 10
    twist = dihedral(alpha[23:29], alpha[24:30], alpha[25:31], alpha[26:32])
    np.testing.assert_allclose(np.degrees(twist), 50, atol=15)
    # Known from its crystal structure: the two ends' strands pair, and I30 meets L43.
    assert (
        contact_distances(folded.best_model, UBIQUITIN)[[4, 29], [66, 42]] < 8
    ).all()
    assert not clashing_residues(folded.best_model).any()
    peptides = np.linalg.norm(models.atoms[:, 1:, N] - models.atoms[:, :-1, C], axis=-1)
    np.testing.assert_allclose(peptides, 1.329, atol=0.002)


def test_distance_geometry_finds_the_fold_or_its_mirror(folded):
    points = embedded_points(folded.distogram, np.random.default_rng(0))
    scores = sorted(
        likeness(points * hand, folded.best_model[:, CB]).tm_score for hand in (1, -1)
    )
    assert scores[0] < 0.5 < 0.7 < scores[1]


def test_a_sequence_with_no_fold_says_so():
    prediction = contactfold.fold(random_sequence(90), model="small", models=1)
    assert prediction.models.estimated_tm[0] < 0.4
    assert "likely wrong" in prediction.warnings[-1]


def test_a_round_reranks_the_contacts(folded):
    plain = contactfold.fold(QUERY, models=3, rounds=0)
    np.testing.assert_allclose(plain.score, contactfold.predict(QUERY).score, atol=1e-6)
    assert np.array_equal(plain.models.atoms, folded.models.atoms)
    assert 0.005 < np.abs(plain.score - folded.score).max() < 0.5
    again = tilted(folded.distogram, folded.score)
    chances = again.distance[:, :CONTACT_BINS].sum(1, dtype=float)
    np.testing.assert_allclose(chances, folded.score[*again.pairs.T], atol=0.01)
    assert (
        tm_score(
            contactfold.fold(QUERY, models=1, rounds=2).best_model, folded.best_model
        )
        > 0.85
    )


def test_a_poor_start_is_refined(folded, decoys, tmp_path):
    start = decoys.decoys.atoms[0]
    (path := tmp_path / "mine.pdb").write_text(
        pdb_text(UBIQUITIN, start, range(101, 177))
    )
    models = contactfold.fold(QUERY, start=path).models
    assert len(models) == 1
    assert tm_score(models.atoms[0], folded.best_model) > max(
        tm_score(start, folded.best_model), 0.7
    )


def test_given_contacts_fold_despite_wrong_ones_and_are_left_alone(
    folded, run, tmp_path
):
    folder = contactfold.save(folded, tmp_path)
    wrong = np.sort(np.random.default_rng(0).integers(1, 77, (30, 2))).tolist()
    pairs = [[c.i, c.j] for c in folded.top(80)] + [p for p in wrong if p[1] - p[0] > 5]
    (listed := folder / "contacts.rr").write_text(
        text := "".join(f"{i} {j} 0 8 1\n" for i, j in pairs)
    )
    ran = run(
        "fold", QUERY, "--contacts", listed, "--decoys=10", "--models=2", "-o", tmp_path
    )
    assert (ran.code, listed.read_text()) == (0, text)
    assert sorted(p.name for p in folder.glob("model*.pdb")) == [
        "model.pdb",
        "model_2.pdb",
    ]
    record = json.loads((folder / "run.json").read_text())
    assert (record["method"], record["folding"]["contacts"]) == ("fusion", "given")
    (native := tmp_path / "native.pdb").write_text(
        pdb_text(UBIQUITIN, folded.best_model)
    )
    assert contactfold.evaluate(folder, native).model.tm_score > 0.6


def test_one_proteins_contacts_never_serve_another(tmp_path):
    (listed := tmp_path / "a.rr").write_text("1 9 0 8 0.9\n")
    batch = f">a\n{UBIQUITIN[:12]}\n>b\n{UBIQUITIN[20:32]}"
    with pytest.raises(contactfold.InputError, match="give a folder"):
        contactfold.fold_all(batch, contacts=listed)
    first, second = contactfold.fold_all(batch, contacts=tmp_path, decoys=5)
    assert (first.method, "no contacts named b" in str(second.error)) == ("given", True)


def test_models_outlast_a_new_prediction_of_the_same_query_only(folded, tmp_path):
    folder = contactfold.save(folded, tmp_path)
    contactfold.predict(QUERY, model="small", output=tmp_path)
    assert (
        json.loads((folder / "run.json").read_text())["folding"]["contacts"] == "fusion"
    )
    (folder / "model_9.pdb").write_text("mine")
    contactfold.predict(QUERY[:-9], model="small", output=tmp_path)
    assert [path.name for path in folder.glob("model*")] == ["model_9.pdb"]


@pytest.mark.parametrize(
    ("name", "parser"), [("model.pdb", PDBParser), ("model.cif", MMCIFParser)]
)
def test_biopython_reads_the_files(folded, tmp_path, name, parser):
    path = contactfold.save(folded, tmp_path) / name
    residues = list(parser().get_structure("", path).get_residues())
    assert [residue.id[1] for residue in residues] == list(range(1, 77))
    assert [atom.name for atom in residues[0]] == ["N", "CA", "C", "O", "CB"]
    assert "CB" not in residues[-1]
    np.testing.assert_allclose(
        [r["CA"].coord for r in residues], folded.best_model[:, CA], atol=1e-3
    )
    np.testing.assert_allclose(
        [r["CA"].bfactor for r in residues], folded.models.confidence[0], atol=0.01
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"models": 0}, "models"),
        ({"rounds": 2, "method": "cmappro"}, "distogram"),
        ({"decoys": 50}, "uses no decoys"),
        ({"contacts": "near.rr"}, "6 or more residues apart"),
        ({"contacts": "past.rr"}, "past the query's end"),
    ],
)
def test_bad_choices_are_named(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "near.rr").write_text("1 3 0 8 0.9\n")
    (tmp_path / "past.rr").write_text("1 80 0 8 0.9\n")
    with pytest.raises(contactfold.InputError, match=cause):
        contactfold.fold(QUERY, **options)


@pytest.mark.parametrize(
    ("length", "noise", "dropped"),
    [(30, 0.1, 0), (76, 0.08, 9), (150, 0.05, 0), (90, 0.4, 20)],
)
def test_scores_agree_with_tmscore(tmp_path, length, noise, dropped):
    program, sequence = (
        require(shutil.which("TMscore"), "TMscore"),
        random_sequence(length),
    )
    torsions = random_torsions(length)
    shaken = torsions + np.random.default_rng(1).normal(
        0, noise, torsions.shape
    ).astype("f4")
    kept = np.delete(np.arange(length), range(10, 10 + dropped))
    model, native = tmp_path / "a.pdb", tmp_path / "b.pdb"
    model.write_text(
        pdb_text([sequence[k] for k in kept], built(shaken)[kept], (kept + 1).tolist())
    )
    native.write_text(pdb_text(sequence, built(torsions)))
    printed = subprocess.run(
        [program, model, native], capture_output=True, text=True
    ).stdout
    theirs = [
        float(re.search(rf"{name}\s*=\s*([\d.]+)", printed)[1])
        for name in ("TM-score", "GDT-TS-score", "RMSD of  the common residues")
    ]
    ours = contactfold.evaluate(model, native).model
    assert [ours.tm_score, ours.gdt_ts / 100, ours.rmsd] == pytest.approx(
        theirs, abs=0.005
    )


def test_scores_ignore_rotation_but_not_a_mirror():
    alpha = built(random_torsions(40))[:, CA]
    moved = Rotation.random(rng=0).apply(alpha) + 50
    assert likeness(moved, alpha) == pytest.approx((1, 100, 0), abs=1e-3)
    assert likeness(-alpha, alpha).tm_score < 0.5
    assert lddt(moved, alpha)[1] == 1


def test_lddt_of_a_worked_case():
    native = np.array([[0, 0, 0], [5, 0, 0], [10, 0, 0], [40, 0, 0]], float)
    model = native + np.array([[0, 0, 0], [0, 0, 0], [1.5, 0, 0], [9, 0, 0]])
    by_residue, whole = lddt(model, native)
    assert (by_residue[:3].tolist(), whole) == ([0.75, 0.75, 0.5], pytest.approx(2 / 3))


def test_relaxing_adds_side_chains_and_keeps_the_fold(tmp_path):
    query = f">hairpin\n{UBIQUITIN[:17]}"
    plain = contactfold.fold(query, model="small", models=1)
    relaxed = contactfold.fold(
        query, model="small", models=1, relax=True, output=tmp_path
    )
    assert likeness(plain.best_model[:, CA], relaxed.best_model[:, CA]).rmsd < 1
    [[chain]] = gemmi.read_structure(str(tmp_path / "hairpin/model.pdb"))
    assert {atom.name for atom in chain[3]} >= {"CG", "CD1", "CE2", "CZ"}
    assert chain[3]["CG"][0].pos.dist(chain[3]["CZ"][0].pos) == pytest.approx(
        2.8, abs=0.1
    )
    atoms = relaxed.best_model
    assert (dihedral(atoms[:, CA], atoms[:, N], atoms[:, C], atoms[:, CB]) > 0).all()
