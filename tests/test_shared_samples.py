"""Real files from other programs. They are not ours to ship, so may be absent."""

import csv
import shutil

import numpy as np
import pytest

import contactfold
from contactfold.formats.alignments import read_alignment
from contactfold.formats.contact_readers import read_contacts
from contactfold.formats.rows import detect_layout, read_pieces
from contactfold.formats.source import Source
from contactfold.formats.structures import read_chains
from tests.samples import ROOT

FORMATS = ROOT.parent / "shared" / "formats"
pytestmark = pytest.mark.skipif(not FORMATS.exists(), reason="no ../shared/formats")


def expected(kind):
    table = FORMATS / "expected.tsv"
    lines = table.read_text().splitlines() if table.exists() else []
    rows = csv.DictReader(lines, delimiter="\t")
    return [pytest.param(row, id=row["file"]) for row in rows if row["kind"] == kind]


@pytest.mark.parametrize("row", expected("alignment"))
def test_alignments(row):
    source, query = Source.open(FORMATS / row["file"]), None
    if row["depth"] == "0":
        with pytest.raises(contactfold.InputError, match="empty"):
            read_alignment(source)
        return
    if "1guuA" in row["file"]:
        query = (FORMATS / "msa/1guuA.fasta").read_text().split()[1]
    file = read_alignment(source, query)
    assert file.alignment.rows.shape == (int(row["depth"]), int(row["query_columns"]))
    assert len(np.unique(file.alignment.rows, axis=0)) == int(row["unique_rows"])
    names = {one.row: one.name for one in read_pieces(source, detect_layout(source))}
    assert names[file.query_row] == row["query_id"]


@pytest.mark.parametrize("row", expected("structure"))
def test_structures(row):
    chains = read_chains(Source.open(FORMATS / row["file"]))
    assert ",".join(chain.chain for chain in chains) == row["chains"]
    assert ",".join(str(len(chain.sequence)) for chain in chains) == row["residues"]


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("toxd.mat", 59 * 58 // 2),
        ("toxd.psicov", 1339),
        ("PABP_YEAST_CouplingScores.csv", 3321),
        ("PABP_YEAST_ECs.txt", 3321),
    ],
)
def test_contact_files(name, pairs):
    score = read_contacts(Source.open(FORMATS / "contacts" / name)).score
    assert np.triu(~np.isnan(score), 1).sum() == pairs


def test_a_native_numbered_from_the_second_residue():
    [target] = contactfold.evaluate(
        FORMATS / "contacts/toxd.mat",
        FORMATS / "structures/toxd.pdb",
        query=FORMATS / "msa/toxd_head.a3m",
    ).targets
    assert target.native.resolved.tolist() == [False] + [True] * 58
    assert target.figures["long", "5"].precision >= 0.8


@pytest.mark.parametrize(
    ("name", "count", "has_energies"),
    [("1aba", 37, False), ("1dtx", 30, False), ("5edl", 30, True)],
)
def test_decoys_of_other_programs(tmp_path, name, count, has_energies):
    shutil.unpack_archive(
        FORMATS.parent / f"data/decoys/{name}.tar.xz", tmp_path, filter="data"
    )
    folder = tmp_path / name
    prediction = contactfold.predict(
        folder / "target.fasta",
        method="epcmap",
        decoy_dir=folder / "models",
        keep=99,
        native=folder / "native.pdb",
    )
    assert len(prediction.ensemble.decoys) == count
    assert ("rescoring" not in prediction.seconds) == has_energies
    assert prediction.evaluation.figures["long", "L/5"].precision > 0.2
