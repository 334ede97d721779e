from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.covariance import graphical_lasso

from benchmarks.synthetic import coupled_rows
from contactfold import limits
from contactfold.coevolution import potts, psicov
from contactfold.coevolution.correction import without_average_product
from contactfold.coevolution.graphical_lasso import GraphicalLasso
from contactfold.coevolution.mutual_information import mutual_information
from contactfold.coevolution.products import DenseProducts, SparseProducts
from contactfold.coevolution.stage import COUPLING_METHODS, CoevolutionRequest, coevolve
from contactfold.errors import InputError
from contactfold.options import Hardware, Method
from contactfold.profiles.weights import weigh
from contactfold.protein.alignment import Alignment
from contactfold.protein.alphabet import encode


def weighted(depth, length, seed=0):
    return weigh(Alignment(coupled_rows(depth, length, seed, pairs=2)[0]))


@pytest.mark.parametrize(("depth", "length"), [(1, 1), (50, 5), (1100, 15), (60, 601)])
def test_weights_agree_with_hamming_distances(depth, length):
    rng = np.random.default_rng(length)
    rows = rng.integers(0, 20, (4, length), np.uint8)[rng.integers(0, 4, depth)]
    rows[1:][rng.random((depth - 1, length)) < 0.11] = 20
    neighbours = (cdist(rows, rows, "hamming") <= 0.2 + 1e-9).sum(1)
    assert weigh(Alignment(rows), threads=2).weights == pytest.approx(1 / neighbours)


def test_profile_counts_duplicates_once():
    profile = weigh(
        Alignment(np.array([*map(encode, ["AC", "AC", "AD", "A-"])]))
    ).profile
    assert profile.neff == 3
    assert profile.frequencies[1, [1, 2, 20]] == pytest.approx([1 / 3] * 3)
    assert profile.conservation == pytest.approx([1, 1 - np.log(2) / np.log(20)])


def test_a_deep_alignment_is_sampled_by_seed_and_keeps_its_query(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WEIGHED_ROWS", 20)
    alignment = Alignment(coupled_rows(100, 12)[0])
    first, again, other = (weigh(alignment, seed=seed).states for seed in (1, 1, 2))
    assert first.shape == (20, 12)
    assert (first[0] == alignment.rows[0]).all()
    assert (first == again).all()
    assert (first != other).any()


def test_mutual_information_agrees_with_scipy():
    rows = weighted(80, 6)

    def joint_entropy(*columns):
        counts = Counter()
        for states, weight in zip(rows.states[:, columns], rows.weights, strict=True):
            counts[tuple(states)] += float(weight)
        return entropy(list(counts.values()))

    expected = [
        [joint_entropy(i) + joint_entropy(j) - joint_entropy(i, j) for j in range(6)]
        for i in range(6)
    ]
    assert mutual_information(rows, 2) == pytest.approx(np.array(expected), abs=1e-5)


def test_average_product_correction_follows_its_definition():
    raw = np.random.default_rng(0).random((5, 5), np.float32)
    raw += raw.T
    others = raw[~np.eye(5, dtype=bool)].reshape(5, 4)
    expected = raw[1, 3] - others[1].mean() * others[3].mean() / others.mean()
    assert without_average_product(raw)[1, 3] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("depth", "length"), [(30, 7), (2100, 100)])
def test_sparse_products_equal_dense_ones(depth, length):
    rows, rng = weighted(depth, length), np.random.default_rng(0)
    frequencies = rows.profile.frequencies
    couplings, residuals = (
        rng.normal(size=(length * 21, 63)),
        rng.normal(size=(63, depth)),
    )
    results = []
    for products in (
        SparseProducts(rows, frequencies),
        DenseProducts(rows, frequencies, "cpu"),
    ):
        gradient = products.put(np.ones_like(couplings))
        products.backward(products.put(residuals), gradient)
        logits = products.forward(products.put(couplings))
        results.append(np.append(products.get(logits), products.get(gradient)))
    np.testing.assert_allclose(*results, atol=2e-3)


def test_the_fit_converges_to_the_optimum_found_by_autograd():
    rows, site = weighted(120, 8), 6
    profile = rows.profile
    model = potts.SiteRegressions(
        rows, profile, SparseProducts(rows, profile.frequencies)
    )
    found = model.fit(range(5, 8), iterations=150)[0][site - 5]

    states, frequencies = (
        torch.tensor(rows.states).long(),
        torch.tensor(profile.frequencies).double(),
    )
    design = torch.nn.functional.one_hot(states, 21) - frequencies
    design[:, site] = 0
    prior = (frequencies[site] + 0.1 / profile.neff).log()
    couplings = torch.zeros(8, 21, 21, dtype=torch.float64, requires_grad=True)
    fields = torch.zeros(21, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [couplings, fields], max_iter=500, line_search_fn="strong_wolfe"
    )

    def loss():
        optimiser.zero_grad()
        logits = torch.einsum("nja,jab->nb", design, couplings) + prior + fields
        each = torch.nn.functional.cross_entropy(
            logits, states[:, site], reduction="none"
        )
        total = each @ torch.tensor(rows.weights).double()
        total = total + model.penalty / 2 * couplings.square().sum()
        total = total + potts.FIELD_PENALTY / 2 * fields.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    np.testing.assert_allclose(found, couplings.detach(), atol=5e-3)


@pytest.mark.parametrize("tile", [1, 4, 128])
def test_strengths_are_norms_of_averaged_centred_blocks(tile, monkeypatch):
    monkeypatch.setattr(potts, "_SITES_PER_TILE", tile)
    rows = weighted(100, 3 * 2)
    profile = rows.profile
    model = potts.SiteRegressions(
        rows, profile, SparseProducts(rows, profile.frequencies)
    )
    block = (model.fit(range(3))[0][0, 4] + model.fit(range(3, 6))[0][1, 0].T)[
        :20, :20
    ] / 2
    centred = block - block.mean(0) - block.mean(1, keepdims=True) + block.mean()
    strengths = potts.fit_potts(rows).strengths
    assert (
        strengths[0, 4]
        == strengths[4, 0]
        == pytest.approx(np.linalg.norm(centred), 1e-3)
    )


def test_the_covariance_agrees_with_numpy():
    rows = weighted(90, 5)
    one_hot = np.eye(21)[rows.states].reshape(90, -1)
    expected = np.cov(one_hot.T, aweights=rows.weights, bias=True)
    np.testing.assert_allclose(psicov.covariance(rows, 0, 2), expected, atol=1e-6)


def test_pseudocounts_are_rows_of_every_pair_of_states():
    rows = weigh(Alignment(np.array([*map(encode, ["AC", "AD", "EF"])])))
    states = np.concatenate([rows.states, np.argwhere(np.ones((21, 21)))])
    weights = np.append(rows.weights, np.full(441, 1 / 21))
    expected = np.cov(np.eye(21)[states].reshape(-1, 42).T, aweights=weights, bias=True)
    np.testing.assert_allclose(psicov.covariance(rows, 1), expected, atol=1e-6)


def test_the_least_ridge_agrees_with_a_full_decomposition():
    matrix = psicov.covariance(weighted(60, 12), 1)
    within = np.kron(np.eye(12), 1 - np.eye(21))
    lowest = np.linalg.eigvalsh(matrix * (1 - within))[0]
    assert psicov.least_ridge(matrix) == pytest.approx(-lowest, abs=0.002)


@pytest.mark.parametrize("penalty", [0.02, 0.15])
def test_the_graphical_lasso_agrees_with_scikit_learn(penalty):
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(60, 30))
    covariance = np.cov((samples + 0.6 * np.roll(samples, 1, axis=1)).T)
    lasso = GraphicalLasso(covariance.astype(np.float32), group_size=1)
    densities = [lasso.sweep(penalty) for _ in range(30)]
    expected = graphical_lasso(covariance, penalty, tol=1e-6, enet_tol=1e-9)[1]
    np.testing.assert_allclose(lasso.inverse(), expected, atol=2e-3)
    assert densities[-1] == pytest.approx((expected != 0).mean() - 1 / 30, abs=0.01)


def test_psicov_widens_neighbourhoods_with_the_family():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 20, (6, 50), np.uint8)[rng.integers(0, 6, 200)]
    rows = np.where(
        rng.random(rows.shape) < 0.35, rng.integers(20, size=rows.shape), rows
    )
    distances = cdist(rows, rows, "hamming")
    radius = min(0.38 * 0.32 / (1 - distances.mean()), 0.6)
    neighbours = ((50 * distances).round() < int(50 * radius)).sum(1)
    found = psicov.reweigh(weigh(Alignment(rows.astype(np.uint8)))).weights
    assert neighbours.mean() > 5
    assert found == pytest.approx(1 / neighbours)


def test_psicov_refuses_a_long_chain():
    with pytest.raises(InputError, match="at most 1,000 residues"):
        CoevolutionRequest(Alignment(np.zeros((2, 1001), np.uint8)), Method.PSICOV)


@pytest.mark.parametrize("method", COUPLING_METHODS)
def test_planted_pairs_rank_first_on_any_number_of_threads(method):
    rows, planted = coupled_rows(400, 31)
    request = CoevolutionRequest(Alignment(rows), method)
    one, two = (coevolve(request, Hardware(threads)).score for threads in (1, 2))
    assert (one == two).all()
    assert (one == one.T).all()
    best = np.argsort(-np.triu(one), axis=None)[: len(planted)]
    assert sorted(zip(*np.divmod(best, 31), strict=True)) == planted


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_torch_path_gives_the_same_couplings(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    rows = weighted(300, 50)
    ours, theirs = (
        potts.fit_potts(rows, torch_device=d).strengths for d in (None, device)
    )
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.999


@given(st.integers(1, 6), st.integers(1, 8), st.integers(1, 22), st.integers(0, 99))
def test_degenerate_alignments_give_finite_scores(depth, length, states, seed):
    rows = np.random.default_rng(seed).integers(0, states, (depth, length), np.uint8)
    rows[0] %= 20
    for method in COUPLING_METHODS:
        result = coevolve(CoevolutionRequest(Alignment(rows), method), Hardware(1))
        assert np.isfinite(result.score).all()
        assert np.isfinite(result.profile.conservation).all()
