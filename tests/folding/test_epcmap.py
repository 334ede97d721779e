import csv
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from sklearn.svm import SVC

import contactfold
from benchmarks import stock_graphs
from contactfold.classification.epcmap.combination import Sources, shipped_combination
from contactfold.classification.epcmap.svm import WEIGHTS, standardised
from contactfold.evaluation.precision import measure
from contactfold.featurization.labels import LabelledDecoy
from contactfold.featurization.stage import FeaturizationRequest, featurize
from contactfold.featurization.surface import open_shares
from contactfold.featurization.topology import measure_graphs
from contactfold.options import Hardware
from contactfold.protein.alignment import Profile
from contactfold.protein.contacts import pairs_in_range
from contactfold.protein.features import FEATURE_COUNT
from contactfold.protein.geometry import contact_distances
from tests.samples import UBIQUITIN
from training.epcmap.machines import binned, fit_machines
from training.epcmap.mixing import Case, fit_mix
from training.epcmap.samples import Sample


@pytest.fixture(scope="module")
def request_(decoys):
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 0.03, (76, 76)).astype(np.float32)
    profile = Profile.of_table(rng.dirichlet(np.full(20, 0.2), 76))
    return FeaturizationRequest(
        UBIQUITIN, decoys.decoys.atoms[:2], profile, noise + noise.T
    )


def test_features_match_networkx(request_):
    features = featurize(request_, Hardware()).features
    assert len(set(features.names)) == features.values.shape[1] == FEATURE_COUNT
    decoy = LabelledDecoy.of(
        request_.atoms[1], UBIQUITIN, request_.profile, request_.information
    )
    graph, own = stock_graphs.whole_graph(decoy), features.places[:, 0] == 1
    pairs = features.places[own, 1:].tolist()
    assert pairs == sorted([i, j] for i, j in graph.edges if j - i >= 6)
    for pair, values in [*zip(pairs, features.values[own], strict=True)][::4]:
        ours = dict(zip(features.names, values, strict=True))
        expected = stock_graphs.graph_features(graph, *pair)
        assert {name: ours[name] for name in expected} == pytest.approx(
            expected, 1e-4, 1e-4
        )


def test_each_histogram_sums_to_one(request_):
    features = featurize(request_, Hardware()).features
    groups = {}
    for name, column in zip(features.names, features.values.T, strict=True):
        label, _, edge = name.replace("_below_", "_from_").rpartition("_from_")
        if label and edge[-1].isdigit():
            groups[label] = groups.get(label, 0) + column
    assert len(groups) == 18
    np.testing.assert_allclose([*groups.values()], 1, atol=1e-5)


@pytest.mark.parametrize("seed", range(8))
def test_sparse_and_broken_graphs_match_networkx(seed):
    graph = nx.gnp_random_graph(4 + 2 * seed, 0.15, seed)
    graph.add_edge(0, 1)
    size, touching = len(graph), nx.to_numpy_array(graph) > 0
    everything, no_labels = (
        np.ones((1, size), bool),
        np.zeros((size, size, 1), np.float32),
    )
    [shape], [ends], _ = measure_graphs(
        touching, everything, np.array([[0, 1]]), no_labels
    )
    closeness, betweenness = (
        nx.closeness_centrality(graph),
        nx.betweenness_centrality(graph),
    )
    means = [np.mean([*one.values()]) for one in (closeness, betweenness)]
    assert [*shape[3:5], shape[9]] == pytest.approx(
        [*means, nx.average_clustering(graph)], abs=1e-6
    )
    assert ends[1, 1:] == pytest.approx([closeness[1], betweenness[1]], abs=1e-6)


@pytest.mark.parametrize("gap", [1.0, 3.0, 5.0, 7.0])
def test_two_spheres_cover_a_known_cap(gap):
    centres = np.array([[[0, gap], [0, 0], [0, 0]]], np.float32)
    expected = min(0.5 + gap / 12, 1)
    assert open_shares(centres, np.array([3.0, 3.0])) == pytest.approx(
        [expected] * 2, abs=0.04
    )


def test_overlapping_residues_are_refused(request_):
    with pytest.raises(contactfold.InputError, match="on top of each other"):
        featurize(replace(request_, atoms=request_.atoms / np.float32(10)), Hardware())


def test_users_get_each_graph(decoys):
    decoy = LabelledDecoy.of(
        decoys.decoys.atoms[0], UBIQUITIN, decoys.profile, np.zeros((76, 76))
    )
    whole, (i, j) = stock_graphs.whole_graph(decoy), decoy.contacts[5].tolist()
    around = [stock_graphs.neighbourhood(whole, one) for one in (i, j)]
    for graph, nodes in (
        (decoys.graph(i + 1), around[0]),
        (decoys.graph(i + 1, j + 1), around[0] & around[1]),
        (decoys.graph(i + 1, j + 1, kind="immediate"), {*whole[i], *whole[j]}),
    ):
        expected = nx.relabel_nodes(whole.subgraph(nodes), lambda node: node + 1)
        assert nx.utils.edges_equal(graph.edges, expected.edges)
        assert graph.nodes[i + 1]["residue"] == UBIQUITIN[i]
    with pytest.raises(contactfold.InputError, match="do not touch"):
        decoys.graph(*np.argwhere(decoy.edges["distance"] > 15)[0] + 1)


def test_the_table_holds_what_python_gets(run, tmp_path):
    query = f">u\n{UBIQUITIN[:45]}"
    assert run("features", query, "--decoys=3", "-o", tmp_path).code == 0
    features = contactfold.featurize(query, decoys=3).ensemble.features
    with (tmp_path / "u/features.csv").open() as table:
        header, *rows = csv.reader(table)
    assert header == ["decoy", "i", "j", *features.names]
    numbers = np.array([row[1:] for row in rows], float)
    assert np.array_equal(numbers[:, :2], features.places[:, 1:] + 1)
    np.testing.assert_allclose(numbers[:, 2:], features.values, 1e-4, 1e-6)


def test_the_reduced_machine_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(900, 8)) * np.arange(1, 9)).astype(np.float32)
    labels = values[:, 0] * values[:, 1] + rng.normal(size=900) > 1
    ensemble = fit_machines(
        [[Sample(values[:700], labels[:700], None, None)]], 3.0, 0.05, 200
    )
    inputs = standardised(
        torch.from_numpy(values), ensemble.mean, ensemble.scale
    ).numpy()
    stock = SVC(C=3.0, gamma=0.05).fit(inputs[:700], labels[:700])
    assert len(stock.support_) > 200
    ours = ensemble.decisions(torch.from_numpy(values[700:]))[:, 0]
    assert (
        np.median(np.abs(ours.numpy() - stock.decision_function(inputs[700:]))) < 0.05
    )


def test_binning_recovers_a_known_probability():
    rng = np.random.default_rng(0)
    raw = rng.random(200_000)
    edges, chances = binned(raw, rng.random(len(raw)) < raw)
    np.testing.assert_allclose(edges[[0, -1]], (0.05, 0.95), atol=0.005)
    np.testing.assert_allclose(chances[1:-1], (edges[1:] + edges[:-1]) / 2, atol=0.015)
    assert WEIGHTS.stat().st_size < 15e6


def random_sources(rng, depth):
    return Sources(
        *(rng.random(shape, np.float32) for shape in ((5, 60, 60), (60, 60), (60, 60))),
        depth,
    )


@pytest.mark.parametrize("depth", [299, 300])
def test_the_score_keeps_the_order_of_the_papers_formula(depth):
    sources, combination = (
        random_sources(np.random.default_rng(0), depth),
        shipped_combination(),
    )
    mix = combination.deep if depth == 300 else combination.shallow
    physical = mix.alpha * sources.svms.mean(0) + (1 - mix.alpha) * sources.frequency
    formula = mix.beta * physical + (1 - mix.beta) * sources.gremlin
    score, long = combination.probability(sources), pairs_in_range(60, 24)
    assert (np.diff(score[long][np.argsort(formula[long])]) > -1e-6).all()
    assert np.array_equal(score, score.T)
    assert 0 <= score.min() < score.max() <= 1


def test_the_fit_finds_the_source_that_knows():
    rng = np.random.default_rng(0)
    each = [random_sources(rng, 1) for _ in range(3)]
    mix = fit_mix([Case(one, np.where(one.frequency > 0.985, 5, 20.0)) for one in each])
    assert (mix.alpha, mix.beta > 0.6) == (0, True)


def test_epcmap_finds_ubiquitins_contacts(folded):
    prediction = contactfold.predict(UBIQUITIN, method="epcmap", decoys=30)
    assert prediction.is_probability
    assert prediction.used_only_query
    figures = measure(prediction.score, contact_distances(folded.best_model, UBIQUITIN))
    assert figures["long", "L/5"].precision > 0.4
