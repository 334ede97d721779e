import gzip

import numpy as np
import pytest

import contactfold
from contactfold.folding.backbone import built
from contactfold.protein.geometry import CA, contact_distances
from tests.samples import UBIQUITIN, pdb_text, random_torsions

QUERY = UBIQUITIN[:25]
NAMES = ("S_1", "S_2", "S_3.a")
MODELS = [pdb_text(QUERY, built(random_torsions(25, seed))) for seed in range(3)]
ENERGIES = (-3.5, -10.25, 2)
ROSETTA = "SEQUENCE: MQ\nSCORE: score rms description\n" + "".join(
    f"SCORE: {energy} 9.9 {name}\n"
    for name, energy in zip(NAMES, ENERGIES, strict=True)
)
TABLES = {
    "score.sc": ROSETTA,
    "default.fsc": ROSETTA.replace(" score ", " total_score ").replace("\n", "\r\n"),
    "energies.csv": '\ufeffFile;Energy\n"S_1.pdb";-3,5\nold/S_2.pdb;-10,25\nS_3.a;2\n',
}
ENDINGS = ("score {}\n", "REMARK 999 ENERGY {}\n", "label fa_atr total\npose 1 {}\n")


def write(folder, texts=MODELS):
    for name, text in zip(NAMES, texts, strict=False):
        (folder / f"{name}.pdb").write_text(text)


def counted(folder):
    return contactfold.predict(QUERY, method="counting", decoy_dir=folder)


def assert_has_the_energies(folder):
    decoys = counted(folder).ensemble.decoys
    assert decoys.numbers.tolist() == [1, 0, 2]
    assert decoys.energies.tolist() == sorted(ENERGIES)


@pytest.mark.parametrize("name", TABLES)
def test_energies_from_a_score_file(tmp_path, name):
    write(tmp_path, [text + "score 99\n" for text in MODELS])
    (tmp_path / name).write_bytes(TABLES[name].encode())
    assert_has_the_energies(tmp_path)


@pytest.mark.parametrize("ending", ENDINGS)
def test_energies_from_the_models(tmp_path, ending):
    write(
        tmp_path, [m + ending.format(e) for m, e in zip(MODELS, ENERGIES, strict=True)]
    )
    assert_has_the_energies(tmp_path)


def test_all_are_rescored_unless_all_have_an_energy(tmp_path):
    write(tmp_path)
    rescored = counted(tmp_path)
    assert "rescoring" in rescored.seconds
    write(tmp_path, [MODELS[0] + "score -999\n"])
    mixed = counted(tmp_path)
    assert "2 of 3 decoys have no energy" in mixed.warnings[0]
    assert np.array_equal(
        mixed.ensemble.decoys.energies, rescored.ensemble.decoys.energies
    )


def test_trimmed_ends_are_joined_on_and_touch_little(tmp_path):
    atoms = built(random_torsions(66))
    (tmp_path / "a.pdb").write_text(pdb_text(UBIQUITIN[4:70], atoms))
    prediction = contactfold.predict(UBIQUITIN, method="counting", decoy_dir=tmp_path)
    assert "only residues 5-70" in prediction.warnings[0]
    inside = contact_distances(atoms, UBIQUITIN[4:70]) < 8
    assert np.array_equal(prediction.score[4:70, 4:70], inside)
    assert np.triu(prediction.score, 6)[np.r_[:3]].sum() == 0
    [whole] = prediction.ensemble.decoys.atoms
    steps = np.linalg.norm(np.diff(whole[:, CA], axis=0), axis=1)
    np.testing.assert_allclose(steps, 3.8, atol=0.05)


def test_every_model_of_a_packed_file_counts(tmp_path):
    text = "".join(
        f"MODEL {k:>8}\n{model}ENDMDL\n" for k, model in enumerate(MODELS, 1)
    )
    (tmp_path / "all.pdb.gz").write_bytes(gzip.compress(text.encode()))
    (apart := tmp_path / "apart").mkdir()
    write(apart)
    assert np.array_equal(counted(tmp_path).score, counted(apart).score)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (
            "S_2.pdb",
            "".join(MODELS[1].splitlines(True)[:79]),
            "is one cut off",
        ),
        (
            "S_2.pdb",
            "".join(x for x in MODELS[1].splitlines(True) if " CA " in x),
            "position 1 lacks N",
        ),
        ("S_2.pdb", MODELS[1].replace("PHE", "TRP"), "differs from the query at 1"),
        ("S_2.pdb", MODELS[1] + "score nan\n", "expected an energy"),
        ("score.sc", ROSETTA[:-8], "line 5: expected a SCORE: line"),
        ("energies.csv", "S_1.pdb,1\n", "expected a header with file and energy"),
    ],
)
def test_a_fault_is_named(tmp_path, name, text, cause):
    write(tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(contactfold.InputError, match=f"{name}.*{cause}"):
        counted(tmp_path)


def test_options_that_would_be_ignored_are_refused(tmp_path):
    write(tmp_path)
    for options in (
        {"decoy_dir": tmp_path},
        {"decoys": 10},
        {"method": "epcmap", "decoys": 10, "decoy_dir": tmp_path},
        {"method": "counting", "decoy_dir": tmp_path / "absent"},
        {"method": "counting", "decoys": 0},
        {"method": "epcmap", "decoys": 99_000, "keep": 99_000},
    ):
        with pytest.raises(contactfold.InputError, match=r"decoy|folder"):
            contactfold.predict(QUERY, **options)


def test_a_files_name_stays_text_in_the_table(tmp_path, run):
    (tmp_path / "=1+1,x.pdb").write_text(
        pdb_text(UBIQUITIN, built(random_torsions(76)))
    )
    assert (
        run(
            "features",
            f">u\n{UBIQUITIN}",
            "--decoy-dir",
            tmp_path,
            "-o",
            tmp_path / "out",
        ).code
        == 0
    )
    row = (tmp_path / "out/u/features.csv").read_text().splitlines()[1]
    assert row.startswith('"\'=1+1,x.pdb",')
