import csv
import itertools
import shutil
import subprocess

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional

import contactfold
from contactfold.classification.cmappro.coarse import CoarseNetwork, element_features
from contactfold.classification.cmappro.predictor import WEIGHTS
from contactfold.classification.cmappro.registers import RegisterNetwork, cells_of
from contactfold.classification.cmappro.stack import framed, patches
from contactfold.formats.profile_files import read_profile
from contactfold.formats.source import Source
from contactfold.protein.alphabet import AMINO_ACIDS, encode
from contactfold.protein.elements import ANTIPARALLEL, PARALLEL, spans_of
from tests.samples import UBIQUITIN, require
from training.chains import Chain
from training.cmappro.course import FOLDS, folds_of

QUERY = UBIQUITIN[:12]
SHARES = np.random.default_rng(0).multinomial(100, np.full(20, 0.05), 12)
BLAST_ORDER = "ARNDCQEGHILKMFPSTWYV"


@pytest.mark.parametrize("way", [PARALLEL, ANTIPARALLEL])
@pytest.mark.parametrize(("period", "sizes"), [(2, (3, 3)), (2, (5, 4)), (7, (6, 9))])
def test_alignment_chances_match_enumeration(way, period, sizes):
    torch.manual_seed(0)
    network, profile = RegisterNetwork(period), torch.rand(40, 20) / 3
    first = np.array([[0, 1, 1 + sizes[0]], [0, 12, 15]])
    second = np.array([[0, 20, 20 + sizes[1]], [0, 33, 40]])
    cells = cells_of(first, second, way)
    found = dict(
        zip(
            zip(cells.i.tolist(), cells.j.tolist(), strict=True),
            network(profile, cells).exp().tolist(),
            strict=True,
        )
    )
    for (_, top, bottom), (_, left, right) in zip(first, second, strict=True):
        rows = list(range(top, bottom))
        columns = list(range(left, right))[:: 1 if way == PARALLEL else -1]
        weights, closest = {}, {}
        for shift, start in itertools.product(
            range(1 - len(rows), len(columns)), range(period)
        ):
            pairs = [
                (i, columns[k + shift])
                for k, i in enumerate(rows)
                if 0 <= k + shift < len(columns)
            ]
            phases = [(start + step) % period for step in range(len(pairs))]
            energies = network.energies(profile, *torch.tensor(pairs).T)
            weights[shift, start] = np.exp(
                -energies[range(len(pairs)), phases].sum().item()
            )
            closest |= {
                pair: (shift, start)
                for pair, phase in zip(pairs, phases, strict=True)
                if not phase
            }
        assert len(closest) == len(rows) * len(columns)
        for pair, alignment in closest.items():
            assert found[pair] == pytest.approx(
                weights[alignment] / sum(weights.values()), 1e-4
            )


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_sweep_matches_a_cell_by_cell_recurrence(count):
    torch.manual_seed(0)
    network, planes = CoarseNetwork(), torch.randn(4, 2, count, count, 32)
    states = torch.zeros(4, 2, count + 1, count + 1, 32)
    for n, m in itertools.product(range(count), repeat=2):
        before = torch.cat([states[:, :, n, m + 1], states[:, :, n + 1, m]], -1)
        states[:, :, n + 1, m + 1] = (
            planes[:, :, n, m] + before @ network.recur
        ).tanh()
    torch.testing.assert_close(network._swept(planes), states[:, :, 1:, 1:])


def test_short_elements_and_coil_are_left_out():
    states = np.array([*map("HEC".index, "EECEEEHHHHHCCHHHHHHEEE")])
    spans = spans_of(states)
    assert spans.tolist() == [[1, 3, 6], [0, 13, 19], [1, 19, 22]]
    assert element_features(torch.rand(22, 20), spans).shape == (3, 109 + 2)


def test_patches_match_unfolding():
    table = torch.randint(99, (9, 9, 2)).float()
    pairs = torch.cartesian_prod(torch.arange(9), torch.arange(9))
    expected = functional.unfold(table.permute(2, 0, 1)[None], 5, padding=2)[0].T
    found = patches(framed(table, 2), pairs, 2).float()
    torch.testing.assert_close(found.view(81, 25, 2).mT.flatten(1), expected)


def test_a_topology_belongs_to_one_fold_and_an_unlabelled_chain_to_none():
    def folds(*topologies):
        return folds_of(Chain("", "", None, topologies=frozenset(topologies)))

    assert folds() == set()
    assert folds("3.40.50", "1.10.8") == folds("3.40.50") | folds("1.10.8")
    assert set().union(*(folds(f"2.{k}.1") for k in range(99))) == set(range(FOLDS))


def test_ubiquitins_hairpin_is_found_with_no_language_model(run, tmp_path, monkeypatch):
    monkeypatch.setattr("contactfold.language_model.loading.shared", None)
    ran = run("predict", f">u\n{UBIQUITIN}", "--method=cmappro", "-o", tmp_path)
    assert ran.code == 0
    assert "substitution pseudocounts" in ran.err
    with (tmp_path / "u/strand_pairings.csv").open() as table:
        hairpin = next(
            row for row in csv.DictReader(table) if int(row["second_start"]) < 20
        )
    assert hairpin["direction"] == "antiparallel"
    assert int(hairpin["i"]) + int(hairpin["j"]) in range(16, 21)
    arrays = np.load(tmp_path / "u/contacts.npz")
    np.testing.assert_allclose(arrays["element_coarse"][0, 1:].sum(-1), 1, atol=1e-5)
    assert np.array_equal(arrays["score"], arrays["score"].T)
    assert arrays["score"][:8, 10:18].max() > 0.3
    assert Image.open(tmp_path / "u/elements.png").width > 700
    assert WEIGHTS.stat().st_size < 15e6
    monkeypatch.undo()
    run("predict", f">u\n{UBIQUITIN}", "--model=small", "-o", tmp_path)
    assert not (tmp_path / "u/elements.png").exists()


def table_text(rows, header="", between=" "):
    return header + "".join(between.join(map(str, row)) + "\n" for row in rows)


def in_order(order):
    return SHARES[:, encode(order)].tolist()


PROFILES = {
    "plain": table_text(SHARES / 100),
    "percent": "# made by me\r\n"
    + table_text(SHARES, between="\t").replace("\n", "\r\n"),
    "csv": table_text(
        ([k + 1, QUERY[k], *row] for k, row in enumerate(in_order(BLAST_ORDER))),
        f"\ufeffposition,residue,{','.join(BLAST_ORDER)}\n",
        ",",
    ),
    "with gaps": table_text(
        ([*row, 7] for row in SHARES), " ".join(AMINO_ACIDS + "-") + "\n"
    ),
    "decimal commas": table_text(SHARES / 100, between=";").replace(".", ","),
    "psi-blast": table_text(
        (
            [k + 1, QUERY[k], "-1-12", *[3] * 18, *row, 0.5, 0.1]
            for k, row in enumerate(in_order(BLAST_ORDER))
        ),
        f"\nLast position-specific scoring matrix\n{' '.join(BLAST_ORDER * 2)}\n",
    )
    + "\n K Lambda\nStandard Ungapped 0.13 0.31\n",
}


@pytest.mark.parametrize("kind", PROFILES)
def test_each_kind_of_table_gives_one_profile(kind):
    profile = read_profile(Source("p", PROFILES[kind].encode()), QUERY)
    np.testing.assert_allclose(profile.frequencies[:, :20], SHARES / 100, atol=1e-6)


@pytest.mark.parametrize("program", ["hhmake", "hmmbuild"])
def test_profile_hmms_favour_the_querys_letters(tmp_path, program):
    (msa := tmp_path / "a.fas").write_text(f">a\n{QUERY}\n>b\n{QUERY[:-1]}W\n")
    out = tmp_path / "a.hmm"
    arguments = (
        ["-i", msa, "-o", out, "-M", "first"]
        if program == "hhmake"
        else ["--amino", out, msa]
    )
    subprocess.run(
        [require(shutil.which(program), program), *arguments],
        check=True,
        capture_output=True,
    )
    frequencies = read_profile(Source.open(out), QUERY).frequencies
    assert (frequencies.argmax(1) == encode(QUERY))[:-1].all()
    with pytest.raises(contactfold.InputError, match="cut off"):
        read_profile(Source("p", out.read_bytes()[:-4]), QUERY)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (table_text(SHARES[:-1]), "11 positions"),
        (table_text(SHARES - 5), "not scores"),
        (table_text(SHARES[:, 1:]), "line 1: expected 20 shares"),
        (table_text([*row, 7] for row in SHARES / 100), "name the columns"),
        (
            PROFILES["csv"].replace(",F,", ",W,", 2).replace(",W,P", ",F,P"),
            "position 4 is W",
        ),
    ],
)
def test_a_bad_profile_is_named(text, cause):
    with pytest.raises(contactfold.InputError, match=cause):
        read_profile(Source("p", text.encode()), QUERY)


def test_a_profile_takes_the_place_of_homologues(tmp_path):
    (path := tmp_path / "p.txt").write_text(PROFILES["plain"])
    given, bare = (
        contactfold.predict(QUERY, method="cmappro", profile=p) for p in (path, None)
    )
    assert (given.warnings, given.used_only_query, bare.used_only_query) == (
        [],
        False,
        True,
    )
    assert not np.allclose(given.score, bare.score)
    with pytest.raises(contactfold.InputError, match="not a profile"):
        contactfold.predict(QUERY, profile=path)
