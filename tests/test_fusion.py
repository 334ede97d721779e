import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import contactfold
from contactfold.classification import windows
from contactfold.protein import distogram as bins
from tests.samples import UBIQUITIN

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


def test_it_says_that_it_used_only_the_query(family):
    prediction = contactfold.predict(family)
    assert (prediction.depth, prediction.neff) == (300, 300)
    assert "only the query" in prediction.warnings[0]
    assert (prediction.score == contactfold.predict(family, no_msa=True).score).all()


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
    twice = contactfold.predict(UBIQUITIN * 2).score
    for start in (0, 76):
        assert min(twice[start + i - 1, start + j - 1] for i, j in SHEET[:2]) > 0.8
    assert not np.triu(twice, 71).any()
    assert twice[np.tri(152, k=70, dtype=bool) & ~np.tri(152, dtype=bool)].min() > 0


def test_cuda_agrees_with_the_cpu_or_is_refused():
    if not torch.cuda.is_available():
        with pytest.raises(contactfold.InputError, match="sees no GPU"):
            contactfold.predict(UBIQUITIN, device="cuda")
        return
    cpu, gpu = (contactfold.predict(UBIQUITIN, device=d).score for d in ("cpu", "cuda"))
    assert np.abs(cpu - gpu)[cpu > 0.1].mean() < 0.03
