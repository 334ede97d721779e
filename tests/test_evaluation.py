import gzip
import io
from itertools import combinations

import gemmi
import numpy as np
import pytest
from Bio.PDB import PDBParser
from hypothesis import given
from hypothesis import strategies as st

from contactfold import InputError
from contactfold.evaluation.calibration import expected_calibration_error
from contactfold.evaluation.native import match_native
from contactfold.evaluation.precision import measure
from contactfold.formats.source import Source
from contactfold.formats.structures import read_chains
from tests.samples import pdb_text, random_atoms, random_sequence

SEQUENCE, ATOMS = random_sequence(60), random_atoms(60)
PDB = pdb_text(SEQUENCE, ATOMS)


def native_of(content, query=SEQUENCE):
    data = content.encode() if isinstance(content, str) else content
    return match_native(query, read_chains(Source("native", data)), "native")


def part(kept, numbers=None, **options):
    letters = "".join(SEQUENCE[k] for k in kept)
    return pdb_text(letters, ATOMS[kept], numbers, **options)


def test_distances_agree_with_biopython():
    residues = list(PDBParser().get_structure("", io.StringIO(PDB)).get_residues())
    points = [one["CB"] if "CB" in one else one["CA"] for one in residues]
    expected = [[a - b for b in points] for a in points]
    np.testing.assert_allclose(native_of(PDB).distances, expected, atol=1e-4)


def as_mmcif(text):
    structure = gemmi.read_pdb_string(text)
    structure.setup_entities()
    return structure.make_mmcif_document().as_string()


CALCIUM = (
    "HETATM  999 CA    CA A 900       1.000   1.000   1.000  1.00  0.00          CA\n"
)


@pytest.mark.parametrize(
    "content",
    [
        as_mmcif(PDB),
        gzip.compress(PDB.encode()),
        "\ufeff" + PDB.replace("\n", "\r\n"),
        PDB.replace(" A ", "\xa0A "),
        PDB + CALCIUM,
        PDB.replace("HIS", "HIE"),
        "".join(
            line.replace("ATOM  ", "HETATM").replace("MET", "MSE")
            if "MET" in line
            else line
            for line in PDB.splitlines(keepends=True)
        ),
        f"MODEL        1\n{PDB}ENDMDL\n"
        f"MODEL        2\n{pdb_text(SEQUENCE, ATOMS * 2)}ENDMDL\n",
        pdb_text(random_sequence(80, 1), random_atoms(80), chain="B") + PDB,
        pdb_text(SEQUENCE, ATOMS, [*range(-5, 25), "24A", "24B", *range(101, 129)]),
    ],
    ids=[
        "mmcif",
        "gzip",
        "windows",
        "nbsp",
        "ion",
        "amber",
        "mse",
        "models",
        "chains",
        "renumbered",
    ],
)
def test_structures_as_people_have_them(content):
    native = native_of(content)
    assert (native.chain, native.mismatches) == ("A", 0)
    np.testing.assert_allclose(native.distances, native_of(PDB).distances, atol=1e-4)


@pytest.mark.parametrize("keeps_numbers", [True, False])
def test_missing_residues_are_masked(keeps_numbers):
    kept = [*range(4, 20), *range(31, 57)]
    native = native_of(part(kept, [k + 500 for k in kept] if keeps_numbers else None))
    assert np.flatnonzero(native.resolved).tolist() == kept
    assert native.distances[5, 40] == native_of(PDB).distances[5, 40]
    assert np.isnan(native.distances[5, 25])


def test_a_mutant_domain_of_a_longer_chain():
    query = SEQUENCE[10:30] + "W" + SEQUENCE[31:50]
    native = native_of(PDB, query)
    assert (native.mismatches, native.resolved.all()) == (1, True)
    assert (native.distances == native_of(PDB).distances[10:50, 10:50]).all()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (PDB.replace("ATOM", "\x1b[1mATOM", 1), "control codes"),
        (">a\nMKV\n", "no amino acid"),
        (PDB[:-40], "cut off"),
        (as_mmcif(PDB)[:-25], "cut off"),
        (np.random.default_rng(0).bytes(400), "binary"),
        (
            pdb_text(random_sequence(300, 1), random_atoms(300)),
            "not the query's structure",
        ),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_bad_natives_are_refused(content, message):
    with pytest.raises(InputError, match=f"native.*: .*{message}"):
        native_of(content)


@given(st.integers(30, 70), st.integers(0, 999))
def test_figures_agree_with_a_plain_count(length, seed):
    rng = np.random.default_rng(seed)
    score = rng.integers(0, 50, (length, length)).astype(np.float32)
    distances = rng.uniform(3, 30, (length, length)).astype(np.float32)
    distances[3] = distances[:, 3] = np.nan
    table = measure(score, distances)

    for name, separations in [
        ("short", range(6, 12)),
        ("medium", range(12, 24)),
        ("long", range(24, 99)),
    ]:
        pairs = [
            pair
            for pair in combinations(range(length), 2)
            if pair[1] - pair[0] in separations and 3 not in pair
        ]
        ranked = [
            distances[pair] for pair in sorted(pairs, key=lambda pair: -score[pair])
        ]
        for top, size in [("5", 5), ("L/5", length // 5), ("L", length)]:
            best, found = ranked[:size], table[name, top]
            hits, contacts = sum(d < 8 for d in best), sum(d < 8 for d in ranked)
            nearness = [
                np.mean([1 / (d // 4 + 1) for d in one]) for one in (best, ranked)
            ]
            assert found.precision == hits / len(best)
            assert found.coverage == (hits / contacts if contacts else None)
            assert found.xd == pytest.approx(nearness[0] - nearness[1], abs=1e-6)


def test_calibration_error_weighs_bins_and_ignores_low_scores():
    promised = np.array([0.05, 0.25, 0.25, 0.25, 0.25, 0.95], np.float32)
    happened = np.array([True, True, False, False, False, False])
    assert expected_calibration_error(promised, happened) == pytest.approx(0.95 / 5)
