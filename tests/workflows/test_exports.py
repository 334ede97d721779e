"""Each format, read back by its own program where that can be had."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import contactfold
from contactfold import InputError
from contactfold.coevolution.correction import without_average_product
from contactfold.options import Format
from contactfold.protein.alphabet import LETTERS, encode
from tests.samples import PLANTED, UBIQUITIN, pdb_text, random_atoms, require, table

FORMATS = [one for one in Format if one is not Format.POTTS]
BY_CONKIT = """
import json, sys, conkit.io
pairs = conkit.io.read(*sys.argv[1:]).top
if sys.argv[2] == "rosettanpz":
    scores = [(*one.id, sum(one.distance_scores[:12])) for one in pairs]
else:
    scores = [(*one.id, one.raw_score) for one in pairs]
print(json.dumps(scores))
"""
BY_PYMOL = """
from pymol import cmd
for name in cmd.get_names_of_type("object:measurement"):
    [places] = [one[5][2][0][1] for one in cmd.get_session(name, 1)["names"] if one]
    print("RODS", *places)
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    result = contactfold.predict(
        f">UBI/101-176\n{UBIQUITIN}", model="small", output=folder, format=FORMATS
    )
    return result, folder / result.name


@pytest.mark.parametrize(
    ("file", "format", "count"),
    [
        ("contacts.rr", "casprr", 380),
        ("contacts.psicov", "psicov", 380),
        ("contacts.mat", "ccmpred", 76 * 75 // 2),
        ("trrosetta.npz", "rosettanpz", 76 * 75 // 2),
    ],
)
def test_conkit_reads_them(exported, file, format, count):
    result, folder = exported
    python = (
        Path(require(shutil.which("conkit-convert"), "ConKit"))
        .resolve()
        .with_name("python")
    )
    read = subprocess.check_output([python, "-c", BY_CONKIT, folder / file, format])
    pairs = [(i - 1, j - 1, score) for i, j, score in json.loads(read) if i != j]
    i, j, scores = zip(*pairs, strict=True)
    assert len(pairs) == count
    # The distogram leaves out pairs that are surely far.
    tolerance = 0.02 if format == "rosettanpz" else 1e-6
    np.testing.assert_allclose(scores, result.score[i, j], atol=tolerance)


@pytest.mark.parametrize(
    "file",
    [
        "contacts.rr",
        "contacts.psicov",
        "contacts.mat",
        "evcouplings.csv",
        "trrosetta.npz",
    ],
)
def test_we_read_them_too(exported, tmp_path, file):
    result, folder = exported
    copy = shutil.copy(folder / file, tmp_path / f"other{Path(file).suffix}")
    found = contactfold.load(copy, query=UBIQUITIN)
    assert [one.score for one in found.top(60)] == pytest.approx(
        [one.score for one in result.top(60)], abs=2e-3
    )
    assert found.top(1)[0][:4] == result.top(1)[0][:4]


def test_the_headers_numbering_is_in_extra_columns(exported):
    for name in ("contacts.csv", "evcouplings.csv"):
        rows = table(exported[1] / name)
        assert list(rows[0])[-2:] == ["number_i", "number_j"]
        assert all(int(r[f"number_{e}"]) == int(r[e]) + 100 for r in rows for e in "ij")


def test_a_range_of_another_length_is_not_used():
    result = contactfold.predict(f">UBI/1-99\n{UBIQUITIN[:20]}", model="small")
    assert "not of 20 residues" in result.warnings[0]
    assert not result.contacts.chains.firsts


def test_a_list_in_the_headers_numbering_is_placed_by_it(tmp_path):
    (path := tmp_path / "ecs.csv").write_text("i,A_i,j,A_j,fn,cn\n103,I,115,L,0,2.5\n")
    [pair] = contactfold.load(path, query=f">UBI/101-176\n{UBIQUITIN}").top()
    assert pair == (3, 15, "I", "L", 12, 2.5)


def test_trrosetta_arrays_are_distributions_with_no_contact_first(exported):
    result, folder = exported
    arrays, distogram = np.load(folder / "trrosetta.npz"), result.distogram
    assert [arrays[k].shape[2] for k in ("dist", "omega", "theta", "phi")] == [
        37,
        25,
        25,
        13,
    ]
    for one in arrays.values():
        np.testing.assert_allclose(one.sum(2), 1, atol=3e-3)
        np.testing.assert_array_equal(one[..., 0], arrays["dist"][..., 0].T)
    i, j = distogram.pairs[400]
    found = [arrays["theta"][a, b, 1:].argmax() for a, b in ((i, j), (j, i))]
    assert found == distogram.theta[400].argmax(1).tolist()


def test_scripts_name_the_atoms_of_the_best_pairs(exported):
    result, folder = exported
    rosetta = (folder / "contacts.cst").read_text().splitlines()
    chimerax = (folder / "contacts.cxc").read_text().splitlines()[1:]
    for pair, constraint, command in zip(
        result.top(76), rosetta, chimerax, strict=True
    ):
        a, b = ("CA" if letter == "G" else "CB" for letter in pair[2:4])
        assert constraint.startswith(f"AtomPair {a} {pair.i} {b} {pair.j} ")
        assert command.startswith(
            f"pbond #1/A:{pair.i + 100}@{a} #1/A:{pair.j + 100}@{b} "
        )


@pytest.mark.skipif(not shutil.which("pymol"), reason="PyMOL is not installed")
def test_pymol_draws_each_pair(exported, tmp_path):
    (result, folder), atoms = exported, random_atoms(76)
    files = [tmp_path / "own.pdb", folder / "contacts.pml", tmp_path / "measure.py"]
    files[0].write_text(pdb_text(UBIQUITIN, atoms, range(101, 177), "C"))
    files[2].write_text(BY_PYMOL)
    shown = subprocess.check_output(
        ["pymol", "-cq", *files], text=True, env={"PATH": "/usr/bin"}
    )
    ends = [line.split()[1:] for line in shown.splitlines() if line.startswith("RODS")]
    rods = np.concatenate(ends).astype(float).reshape(-1, 2, 3)
    points = np.where(
        encode(UBIQUITIN)[:, None] == encode("G"), atoms[:, 1], atoms[:, 4]
    )
    expected = [points[one.i - 1] + points[one.j - 1] for one in result.top(76)]
    np.testing.assert_allclose(np.sort(rods.sum(1), 0), np.sort(expected, 0), atol=1e-2)


def test_potts_parameters_mean_what_their_axes_say(family, tmp_path):
    result = contactfold.predict(
        family, method="gremlin", output=tmp_path, format="potts"
    )
    kept = np.load(tmp_path / "family/potts.npz")
    assert str(kept["alphabet"]) == LETTERS[:21]
    whole, (i, j) = np.zeros((40, 40, 21, 21)), kept["pairs"].T
    whole[i, j], whole[j, i] = kept["couplings"], kept["couplings"].mT

    blocks = whole[..., :20, :20] - whole[..., :20, :20].mean(2, keepdims=True)
    norms = np.linalg.norm(blocks - blocks.mean(3, keepdims=True), axis=(2, 3))
    np.testing.assert_allclose(without_average_product(norms), result.score, atol=2e-3)

    rows = np.array([*map(encode, family.read_text().split())])
    logits = kept["fields"] + whole[:, range(40), :, rows].sum(1)
    chances = np.exp(logits) / np.exp(logits).sum(2, keepdims=True)
    np.testing.assert_allclose(chances.mean(0), result.profile.frequencies, atol=0.02)
    for first, _ in PLANTED:  # Its partner tells which residue it has.
        assert (chances[:, first - 1].argmax(1) == rows[:, first - 1]).mean() > 0.6


def test_convert_writes_what_predict_would_have(exported, tmp_path):
    for path in contactfold.convert(exported[1], tmp_path, format=FORMATS):
        own = exported[1] / path.name
        if path.suffix == ".npz":
            np.testing.assert_equal(dict(np.load(path)), dict(np.load(own)))
        else:
            assert path.read_bytes() == own.read_bytes(), path.name


def test_convert_never_replaces_its_source_or_another_result(family, tmp_path, run):
    out, mi = tmp_path / "out", {"method": "mi", "format": "csv"}
    contactfold.predict(family, output=out, **mi)
    source = (out / "family/contacts.csv").read_bytes()
    assert run("convert", out, "--format=csv,mat", "--top=1", "-o", out).code == 0
    assert (out / "family/contacts.csv").read_bytes() == source

    (foreign := tmp_path / "family.psicov").write_text("1 30 0 8 0.5\n")
    refused = run("convert", foreign, "--format=csv", "-o", out)
    assert (refused.code, "holds another result" in refused.err) == (2, True)
    contactfold.predict(family, output=out, **mi | {"method": "gremlin"})
    assert not (out / "family/contacts.mat").exists()


def test_a_structure_converts_to_its_contacts(tmp_path):
    atoms = random_atoms(30)
    (tmp_path / "own.pdb").write_text(pdb_text("AKLV" * 7 + "EE", atoms))
    near = np.linalg.norm(atoms[:, None, 4] - atoms[:, 4], axis=2) < 8
    found = contactfold.load(tmp_path / "own.pdb").top(1000)
    assert [[one.i - 1, one.j - 1] for one in found] == np.argwhere(
        np.triu(near, 6)
    ).tolist()


def test_a_format_that_cannot_be_filled_is_refused(family, tmp_path):
    with pytest.raises(InputError, match="only fusion"):
        contactfold.predict(family, method="mi", output=tmp_path, format="trrosetta")
    with pytest.raises(InputError, match="potts needs an alignment"):
        contactfold.predict(UBIQUITIN, output=tmp_path, format="potts")
    with pytest.raises(InputError, match="at most 2,000"):
        contactfold.predict(UBIQUITIN * 27, output=tmp_path, format="trrosetta")
    assert not [*tmp_path.glob("*/*")]
