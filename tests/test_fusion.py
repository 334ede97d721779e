import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.linalg import LinearOperator, cg

import contactfold
from benchmarks.synthetic import coupled_rows
from contactfold.classification import fusion, windows
from contactfold.classification.covariation import SHRINKAGE, covariation
from contactfold.classification.relatives import relatives
from contactfold.profiles.weights import weigh
from contactfold.protein import distogram as bins
from contactfold.protein.alignment import Alignment
from contactfold.protein.alphabet import encode
from tests.samples import PLANTED, UBIQUITIN, random_sequence

# Neighbours across ubiquitin's strands, counting from 1: the hairpin, the parallel
# first and last strands, and the third with the last.
SHEET = [(3, 15), (5, 13), (4, 66), (5, 67), (6, 68), (44, 68), (42, 70)]


@pytest.fixture(scope="module")
def ubiquitin():
    return contactfold.predict(UBIQUITIN)


def test_it_finds_the_sheet_of_ubiquitin(ubiquitin):
    assert min(ubiquitin.score[i - 1, j - 1] for i, j in SHEET) > 0.8
    assert ubiquitin.score[:60, 75].max() < 0.5  # The tail is free.
    assert (ubiquitin.score == ubiquitin.score.T).all()
    assert ubiquitin.score.dtype == np.float32


def test_it_finds_the_helix_of_ubiquitin(ubiquitin):
    centres = np.degrees(bins.TORSION_EDGES[:-1]) + 5
    angles = centres[ubiquitin.distogram.torsions.argmax(-1)]
    assert np.abs(angles[23:32] - [-63, -42]).max() < 20
    assert angles[2:6, 1].min() > 100  # The first strand's ψ.


def test_the_distogram_is_normalised_and_gives_the_score(ubiquitin):
    distogram = ubiquitin.distogram
    dense = distogram.dense().astype(float)
    for shares in (dense, distogram.omega, distogram.theta, distogram.phi):
        np.testing.assert_allclose(shares.sum(-1, dtype=float), 1, atol=2e-3)
    touching = dense[..., bins.DISTANCE_EDGES[1:] <= 8].sum(-1)
    np.testing.assert_allclose(touching, ubiquitin.score, atol=0.02)


def test_threads_do_not_change_the_result(ubiquitin):
    alone = contactfold.predict(UBIQUITIN, threads=1)
    np.testing.assert_allclose(alone.score, ubiquitin.score, atol=1e-5)


def test_plain_float32_gives_the_same_contacts(ubiquitin):
    exact = contactfold.predict(UBIQUITIN, number_type="float32")
    assert exact.runtime["classification"]["number_type"] == "float32"
    assert np.abs(exact.score - ubiquitin.score)[exact.score > 0.1].mean() < 0.03


def test_the_small_model_finds_the_sheet_too():
    small = contactfold.predict(UBIQUITIN, model="small")
    assert "35M" in small.runtime["classification"]["language_model"]
    assert min(small.score[i - 1, j - 1] for i, j in SHEET) > 0.5


@pytest.mark.parametrize("model", ["large", "small"])
def test_covariation_raises_the_pairs_that_show_it(family, model):
    alone, helped = (
        contactfold.predict(family, model=model, no_msa=no_msa)
        for no_msa in (True, False)
    )
    assert (alone.used_only_query, helped.used_only_query) == (True, False)
    assert (helped.depth, helped.neff) == (300, 300)
    for i, j in PLANTED:
        assert alone.score[i - 1, j - 1] < 0.2 < helped.score[i - 1, j - 1]


def test_relatives_are_the_consensus_and_a_typical_homologue_without_gaps():
    rows = ["MKVLEWXA", "MRILDWC-", "MRILDFC-", "-RIIEYC-", "PPPPPPP-", "GGGG----"]
    alignment = Alignment(np.array([*map(encode, rows)]))
    found = relatives(alignment, weigh(alignment).profile)
    assert found == ["MRILEWCA", "MRILDFCA"]


def test_a_known_relative_lends_its_fold_to_an_unknown_query(tmp_path):
    letters = np.array([*UBIQUITIN])
    letters[::2] = [*random_sequence(38)]
    (tmp_path / "family.aln").write_text(f"{''.join(letters)}\n{UBIQUITIN}\n")
    alone, helped = (
        contactfold.predict(tmp_path / "family.aln", no_msa=no_msa).score
        for no_msa in (True, False)
    )
    i, j = np.array(SHEET[2:5]).T - 1
    assert alone[i, j].mean() < 0.3 < 0.7 < helped[i, j].mean()


def test_copies_of_the_query_add_nothing(ubiquitin, tmp_path):
    (tmp_path / "copies.aln").write_text(f"{UBIQUITIN}\n" * 7)
    assert (contactfold.predict(tmp_path / "copies.aln").score == ubiquitin.score).all()


@pytest.mark.parametrize(("depth", "length"), [(5, 9), (400, 6), (30, 270)])
def test_whitened_rows_give_the_inverse_covariance(depth, length):
    rows = weigh(Alignment(coupled_rows(depth, length, pairs=2)[0].repeat(2, 0)[1:]))
    family, profile = covariation(rows.states, torch.device("cpu")), rows.profile
    assert family.neff == pytest.approx(profile.neff)
    np.testing.assert_allclose(family.frequencies, profile.frequencies, atol=1e-5)
    one_hot = np.eye(21)[rows.states].reshape(len(rows.states), -1)
    shrinkage = SHRINKAGE / np.sqrt(family.neff)
    design = (one_hot - family.frequencies.numpy().ravel()) * np.sqrt(
        rows.weights[:, None] / family.neff
    )
    # The inverse's first block of rows, by solving for them.
    shrunk = LinearOperator(
        (21 * length,) * 2, lambda x: design.T @ (design @ x) + shrinkage * x
    )
    inverse = np.array(
        [cg(shrunk, unit, rtol=1e-9)[0] for unit in np.eye(21, 21 * length)]
    )
    found = (family.whitened[0] @ family.whitened[1:].flatten(0, 1).T).numpy()
    expected = -inverse[:, 21:]
    np.testing.assert_allclose(
        found / found.std(), expected / expected.std(), atol=5e-3
    )


@pytest.mark.parametrize("sequence", ["M", "MK", "MKVLEWF"])
def test_the_shortest_chains(sequence):
    prediction = contactfold.predict(f">short\n{sequence}")
    assert prediction.distogram.dense().shape == (len(sequence), len(sequence), 37)
    assert len(prediction.top()) == (len(sequence) == 7)
    assert prediction.png().startswith(b"\x89PNG")


@given(st.integers(1, 5000))
def test_every_pair_within_reach_lies_in_a_window(length):
    spans, reach = windows.windows(length), windows.reach(length)
    assert max(span.stop - span.start for span in spans) <= windows.WINDOW
    for i in range(length - reach):
        assert any(span.start <= i and i + reach < span.stop for span in spans)


def test_windows_are_blended_into_one_map(monkeypatch, ubiquitin):
    monkeypatch.setattr(windows, "WINDOW", 110)
    monkeypatch.setattr(windows, "_WINDOWED_REACH", 70)
    monkeypatch.setattr(windows, "CLOSE_UP_PAST", 100)
    monkeypatch.setattr(windows, "_CLOSE_UP", 50)
    monkeypatch.setattr(windows, "_CLOSE_UP_REACH", 25)
    twice = contactfold.predict(UBIQUITIN * 2).score
    for start in (0, 76):
        assert min(twice[start + i - 1, start + j - 1] for i, j in SHEET[:2]) > 0.8
    assert not np.triu(twice, 71).any()
    assert twice[np.tri(152, k=70, dtype=bool) & ~np.tri(152, dtype=bool)].min() > 0


def test_windows_that_disagree_leave_no_seam(monkeypatch):
    length, levels = 1300, iter([0.0, 1.0] * 9)

    def encode(self, alignment, family, positions):
        size, level = len(alignment.query), next(levels)
        table = torch.tensor(level).expand(size, size, 1)
        return table, torch.zeros(size, 2, bins.TORSION_BINS)

    monkeypatch.setattr(fusion, "PAIR_CHANNELS", 1)
    monkeypatch.setattr(fusion.Fusion, "_encode", encode)
    blank = fusion.Fusion(None, None, torch.device("cpu"), None)
    alone = Alignment(np.zeros((1, length), np.uint8))
    band = blank._blended(alone, torch.arange(length))[0][..., 0, 0]
    assert (band.min(), band.max()) == (0, pytest.approx(1))
    # Neighbouring pairs, up to 400 apart, differ by little of that range.
    inner = band[: length - 400, :400]
    assert max(inner.diff(dim=0).abs().max(), inner.diff(dim=1).abs().max()) < 0.1


def test_cuda_agrees_with_the_cpu_or_is_refused():
    if not torch.cuda.is_available():
        with pytest.raises(contactfold.InputError, match="sees no GPU"):
            contactfold.predict(UBIQUITIN, device="cuda")
        return
    cpu, gpu = (contactfold.predict(UBIQUITIN, device=d).score for d in ("cpu", "cuda"))
    assert np.abs(cpu - gpu)[cpu > 0.1].mean() < 0.03
