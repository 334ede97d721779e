import os
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.synthetic import coupled_rows, flat_text
from contactfold.cli.main import main
from tests.samples import ROOT, pdb_text, random_atoms
from tests.search.databases import fasta_text

settings.register_profile(
    "quick",
    max_examples=60,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_configure(config):
    for name in [name for name in os.environ if name.startswith("CONTACTFOLD_")]:
        if name != "CONTACTFOLD_TEST_ALL":
            del os.environ[name]
    # Kept between runs, so that kernels compile and weights convert only once.
    os.environ["CONTACTFOLD_HOME"] = str(config.cache.mkdir("contactfold"))


@pytest.fixture(autouse=True)
def own_searches(tmp_path, monkeypatch):
    """Keep searches and databases apart from other tests' and runs'."""
    for module in ("aligning", "databases"):
        monkeypatch.setattr(f"contactfold.api.{module}.home", lambda: tmp_path / "home")


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        return Ran(exit.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def family(tmp_path):
    """An alignment in which positions 1-4 covary with 37-40."""
    path = tmp_path / "family.aln"
    path.write_text(flat_text(coupled_rows(300, 40)[0]))
    return path


def write_partners(folder):
    """Split `family` in two chains of 20, whose rows match only by their taxa."""
    rows = list(enumerate(flat_text(coupled_rows(300, 40)[0]).split()))
    first = (f">a{k} toxin OX={k}\n{row[:20]}\n" for k, row in rows)
    second = (
        f">b{k} n=1 TaxID={k}\n{row[20:]}\n" for k, row in [rows[0], *rows[:0:-1]]
    )
    (folder / "toxin.a3m").write_text("".join(first))
    (folder / "antitoxin.a3m").write_text("".join(second))
    return [folder / "toxin.a3m", folder / "antitoxin.a3m"]


@pytest.fixture
def partners(tmp_path):
    return write_partners(tmp_path)


@pytest.fixture
def database(tmp_path):
    """A FASTA file that holds relatives of ubiquitin."""
    path = tmp_path / "proteins.fasta"
    path.write_text(fasta_text())
    return path


@pytest.fixture
def manual_files(tmp_path, database, monkeypatch):
    rows = flat_text(coupled_rows(60, 40)[0]).split()
    (tmp_path / "family.a3m").write_text("".join(f">row\n{row}\n" for row in rows))
    (tmp_path / "query.fasta").write_text(f">query\n{rows[0]}\n")
    (tmp_path / "native.pdb").write_text(pdb_text(rows[0], random_atoms(40)))
    write_partners(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
