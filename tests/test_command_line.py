import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import contactfold
from contactfold.files import whole_file
from tests.samples import PLANTED, ROOT, pdb_text, random_atoms

GREMLIN = ("--method", "gremlin")


@pytest.fixture
def native(family):
    """A structure of the family, stretched so that only the planted pairs touch."""
    atoms = random_atoms(40) + np.arange(40)[:, None, None] * 20
    atoms[36:] = atoms[:4] + 1
    path = family.with_suffix(".pdb")
    path.write_text(pdb_text(family.read_text().split()[0], atoms))
    return path


def test_the_demo(run, tmp_path):
    ran = run("predict", ROOT / "examples/ubiquitin.fasta", "-o", tmp_path)
    folder = tmp_path / "ubiquitin"
    assert ran.code == 0
    assert "warning" not in ran.err
    assert "used only the query" in ran.out
    assert str(folder / "contacts.png") in ran.out

    with np.load(folder / "contacts.npz") as arrays:
        score = arrays["score"]
        assert arrays["distogram"].shape == (76, 76, len(arrays["bin_edges"]) - 1)
    lines = (folder / "contacts.csv").read_text().splitlines()
    assert lines[0] == "i,j,residue_i,residue_j,separation,score"
    listed = [score[int(r["i"]) - 1, int(r["j"]) - 1] for r in csv.DictReader(lines)]
    assert listed == sorted(score[np.triu_indices(76, 6)], reverse=True)[: 5 * 76]
    record = json.loads((folder / "run.json").read_text())
    assert (record["length"], record["depth"], record["used_only_query"]) == (
        76,
        1,
        True,
    )
    assert record["seconds"]["classification"] > 0
    assert record["versions"]["contactfold"] == contactfold.__version__


def test_gremlin_against_a_native(run, family, native, tmp_path):
    ran = run(
        "predict", family, *GREMLIN, "--native", native, "--top", 4, "-o", tmp_path
    )
    folder = tmp_path / "family"
    assert ran.code == 0
    assert "L = 40, depth 300, Neff 300.0, 0 insertions dropped" in ran.out
    assert "under 8 angstroms" in ran.out
    rows = csv.DictReader((folder / "contacts.csv").read_text().splitlines())
    assert {(int(row["i"]), int(row["j"])) for row in rows} == PLANTED
    rr = (folder / "contacts.rr").read_text().splitlines()
    assert (rr[0], rr[-5].split()[2:], rr[-1]) == (
        "PFRMAT RR",
        ["0", "8", "1.000000"],
        "END",
    )

    stored = json.loads((folder / "evaluation.json").read_text())
    assert stored["mean"]["long"]["5"]["precision"] == 0.8
    assert stored["mean"]["long"]["5"]["coverage"] == 1
    for prediction in (tmp_path, folder, folder / "contacts.npz"):
        again = run("evaluate", prediction, "--native", tmp_path, "--json")
        assert json.loads(again.out) == stored

    # Below the diagonal, the four hits are blue: 18 pixels a cell, and the key.
    pixels = np.array(Image.open(folder / "contacts.png"))[60:780, 60:780]
    hits = np.argwhere((pixels[9::18, 9::18] == (0, 114, 178)).all(-1)) + 1
    assert {(i, j) for j, i in hits.tolist()} == PLANTED


def test_a_list_with_no_sequence_needs_the_query(run, family, native, tmp_path):
    listed = tmp_path / "other.psicov"
    listed.write_text("1 37 0 8 2.5\n5 35 0 8 1\n")
    refused = run("evaluate", listed, "--native", native)
    assert refused.code == 2
    assert "--query" in refused.err
    ran = run("evaluate", listed, "--native", native, "--query", family)
    assert "precision 0.500 at top L" in ran.out
    assert "fewer than L pairs" in ran.err


def test_a_batch_goes_on_past_bad_targets(run, family, tmp_path):
    (tmp_path / "empty.a3m").touch()
    (tmp_path / "alone.fasta").write_text(">alone\nMKVLEW\n")
    ran = run("predict", tmp_path, "missing.fa", *GREMLIN, "-o", tmp_path / "out")
    assert ran.code == 2
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "family",
        "summary.csv",
    ]
    for cause in ("needs an alignment", "empty.a3m: empty", "No such file", "3 of 4"):
        assert cause in ran.err


def test_many_targets_at_once_equal_each_alone(family):
    alone = contactfold.predict(family, method="gremlin")
    batch = list(contactfold.predict_all([family] * 9, method="gremlin", threads=2))
    assert [one.name for one in batch] == [
        "family",
        *(f"family_{k}" for k in range(2, 10)),
    ]
    assert all((one.score == alone.score).all() for one in batch)


def test_a_shallow_alignment_is_warned_of(run, family, tmp_path):
    family.write_text("".join(family.read_text().splitlines(keepends=True)[:5]))
    assert "Neff is 5.0" in run("predict", family, *GREMLIN, "-o", tmp_path).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "csv,pdf"], "'pdf' is not one of csv, npz, rr, png"),
        (["--top", "0"], "top: 0 is not from 1"),
        (["--threads", "0"], "threads: 0 is not from 1"),
        (["--seed", "-1"], "seed: -1 is not from 0"),
        (["--native", "absent.pdb"], "absent.pdb: No such file"),
        (["--msa", ROOT / "README.md", "--no-msa"], "exclude each other"),
        (["-o", ROOT / "README.md"], "cannot be the output folder"),
        (["--detach"], "needs --server"),
        (["--server", "nowhere"], "expected HOST:PORT"),
    ],
)
def test_bad_options_get_one_line(run, family, tmp_path, options, message):
    ran = run("predict", family, "-o", tmp_path, *options)
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert message in ran.err


def test_files_of_another_prediction_do_not_linger(family, tmp_path):
    def files_after(**options):
        contactfold.predict(family, output=tmp_path, **options)
        return {path.name for path in (tmp_path / "family").iterdir()} - {"run.json"}

    assert files_after(method="mi", format="npz") == {"contacts.npz"}
    assert files_after(method="mi", format="rr") == {"contacts.npz", "contacts.rr"}
    assert files_after(method="gremlin", format=["csv"]) == {"contacts.csv"}


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with whole_file(tmp_path / "kept.csv") as scratch:
            scratch.write_text("half")
            raise OSError("disk full")

    (tmp_path / "kept.csv").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cli.main", {"numpy", "torch", "numba", "grpc"}),
        ("api.predicting", {"torch", "numba", "grpc"}),
        ("api.client", {"torch", "numba", "dbos"}),
        ("gateway.servicer", {"torch", "numba"}),
    ],
)
def test_heavy_libraries_load_only_where_used(module, unwanted):
    code = f"import sys, contactfold.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not unwanted & set(loaded)


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_lack_of_memory_is_named(run, monkeypatch, tmp_path, library):
    def allocate(*_):
        pytest.importorskip(library).empty(2**56)

    monkeypatch.setattr("contactfold.pipeline.recipes.predict", allocate)
    ran = run("predict", "MKVLEWRDFGAAWEEK", "-o", tmp_path)
    assert (ran.code, ran.err) == (1, "error: out of memory\n")
