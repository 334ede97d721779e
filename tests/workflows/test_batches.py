"""Many targets: their table, and going on after a kill."""

import errno
import gc
import json
import os
import subprocess
import weakref

import numpy as np
import pytest

import contactfold
from benchmarks.servers import CONTACTFOLD, wait_until
from benchmarks.synthetic import coupled_rows, flat_text
from contactfold import Failure, Kept, Prediction, progress
from contactfold.pipeline import recipes
from tests.samples import UBIQUITIN, pdb_text, random_atoms, table


@pytest.fixture
def families(tmp_path):
    (folder := tmp_path / "families").mkdir()
    for number in range(3):
        (folder / f"{number}.aln").write_text(
            flat_text(coupled_rows(50, 30, number)[0])
        )
    return folder


def kinds(families, **options):
    options = {"method": "mi", "output": families.with_name("out")} | options
    return [type(one) for one in contactfold.predict_all(families, **options).resume()]


def test_a_killed_batch_goes_on_where_it_stopped(tmp_path, run):
    (folder := tmp_path / "many").mkdir()
    for number in range(60):
        (folder / f"{number:02}.aln").write_text(
            flat_text(coupled_rows(40, 30, number)[0])
        )
    out = tmp_path / "out"
    command = ["predict", folder, "--method=mi", "--threads=1", "-o", out]
    with subprocess.Popen(
        [*CONTACTFOLD, *command], stdout=subprocess.DEVNULL
    ) as process:
        wait_until((out / "02/run.json").exists)
        process.kill()
    before = {path: path.stat().st_mtime_ns for path in out.glob("*/run.json")}

    ran = run(*command)
    assert ran.code == 0
    assert ran.out.count("done in an earlier run") == len(before)
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert [row["status"] for row in table(out / "summary.csv")] == ["done"] * 60
    assert "earlier run" not in run(*command, "--force").out


def test_stale_work_is_redone(families, tmp_path):
    assert kinds(families) == [Prediction] * 3
    assert kinds(families) == [Kept] * 3

    rows = (families / "0.aln").read_text().split()
    (families / "0.aln").write_text("\n".join([*rows[:-1], rows[-1][::-1]]))
    (tmp_path / "out/1/contacts.csv").write_text("cut of")
    assert kinds(families) == [Prediction, Prediction, Kept]
    (tmp_path / "out/2/contacts.npz").unlink()
    (tmp_path / "out/0/run.json").write_text('{"format_version": 1}')
    assert kinds(families) == [Prediction, Kept, Prediction]


@pytest.mark.parametrize(
    "change", [{"method": "gremlin"}, {"seed": 1}, {"top": 3}, {"format": "psicov"}]
)
def test_so_is_work_with_other_options(families, change):
    kinds(families)
    assert kinds(families, **change) == [Prediction] * 3


def test_and_with_another_native_database_or_code(
    families, database, tmp_path, monkeypatch
):
    queries = f">a\n{UBIQUITIN}\n>b\n{UBIQUITIN}"
    options = {"method": "mi", "database": database, "output": tmp_path / "out"}
    options["native"] = native = tmp_path / "native.pdb"

    def is_kept():
        first, *_ = contactfold.predict_all(queries, **options).resume()
        return isinstance(first, Kept)

    native.write_text(pdb_text(UBIQUITIN, random_atoms(76)))
    assert [is_kept(), is_kept()] == [False, True]
    native.write_text(pdb_text(UBIQUITIN, random_atoms(76, 1)))
    assert not is_kept()
    database.write_text(f"{database.read_text()}>more\nMKVLEW\n")
    assert not is_kept()
    monkeypatch.setattr("contactfold.api.resuming._code_digest", lambda: b"newer")
    assert not is_kept()


def test_the_summary_has_a_row_for_every_record(tmp_path):
    records = {"=1+1": UBIQUITIN, "summary.csv": UBIQUITIN[:40], "../dna": "ACGT" * 9}
    fasta = "".join(f">{name}\n{sequence}\n" for name, sequence in records.items())
    first, *_ = contactfold.predict_all(
        fasta, model="small", output=tmp_path, format="csv"
    )
    rows = table(tmp_path / "summary.csv")
    assert [(row["name"], row["record"], row["status"]) for row in rows] == [
        ("1+1", "'=1+1", "done"),
        ("summary.csv_2", "summary.csv", "done"),
        ("dna", "../dna", "failed"),
    ]
    assert "looks like DNA" in rows[2]["notes"]
    far = np.sort(first.score[np.triu_indices(76, 24)])[-76:]
    assert float(rows[0]["expected_precision"]) == pytest.approx(far.mean(), abs=1e-3)


def test_the_users_own_files_are_left(families, tmp_path):
    kinds(families, format="csv,psicov")
    mine = [tmp_path / "out/summary.csv", tmp_path / "out/0/contacts.mat"]
    for path in mine:
        path.write_text("mine")
    kinds(families, method="gremlin", format="csv")
    assert [path.read_text() for path in mine] == ["mine"] * 2
    assert len(table(tmp_path / "out/summary_2.csv")) == 3
    assert not (tmp_path / "out/0/contacts.psicov").exists()


def test_what_a_kill_left_half_written_is_removed(families, tmp_path):
    (scratch := tmp_path / "out/0" / f".{'a' * 32}.npz").parent.mkdir(parents=True)
    scratch.touch()
    os.utime(scratch, (0, 0))
    kinds(families)
    assert not scratch.exists()


def test_a_slow_target_is_given_up_on_and_its_arrays_freed(families, monkeypatch):
    predict, held = recipes.predict, []

    def endless(target, *more):
        held.append(weakref.ref(target.alignment))
        while target.name == "1":
            progress.report("thinking", 0, 1)
        with progress.unheard():
            return predict(target, *more)

    monkeypatch.setattr(recipes, "predict", endless)
    outcomes = [*contactfold.predict_all(families, method="mi", timeout=0.01)]
    assert [*map(type, outcomes)] == [Prediction, Failure, Prediction]
    assert "timeout" in str(outcomes[1].error)
    gc.collect()
    assert held[1]() is None


def test_a_full_disk_stops_the_batch_and_loses_nothing(
    families, tmp_path, run, monkeypatch
):
    kinds(families)
    before = (tmp_path / "out/0/contacts.npz").read_bytes()

    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(np, "savez", full)
    ran = run("predict", families, "--method=gremlin", "-o", tmp_path / "out")
    assert ran.code == 1
    assert ran.err.endswith("0/contacts.npz: No space left on device\n")
    assert (tmp_path / "out/0/contacts.npz").read_bytes() == before
    assert {row["status"] for row in table(tmp_path / "out/summary.csv")} == {"not run"}
    assert json.loads((tmp_path / "out/1/run.json").read_text())["method"] == "mi"
