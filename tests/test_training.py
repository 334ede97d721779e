import copy

import numpy as np
import pytest
import torch

from contactfold.classification.features import SequenceFeatures
from contactfold.classification.network import PairNetwork
from contactfold.coevolution.stage import CoevolutionRequest, coevolve
from contactfold.devices import torch_threads
from contactfold.evaluation.precision import measure
from contactfold.options import Hardware, Method, Model
from contactfold.protein.alignment import Alignment
from contactfold.protein.alphabet import encode
from tests.samples import random_atoms, random_sequence
from training.chains import Chain
from training.fusion import fitting
from training.fusion.curriculum import Kind, Phase, plan
from training.fusion.examples import Crop, Example
from training.fusion.feature_cache import FeatureCache
from training.fusion.simulation import simulate
from training.fusion.validation import mean_precision

CHAINS = [Chain(f"c{k}", random_sequence(44, k), random_atoms(44, k)) for k in range(3)]


def telling_features(chain):
    """Features that give the distances away, so that a few steps can learn them."""
    distances = torch.tensor(Crop.whole(chain).distances())
    maps = torch.stack([(12 - distances) * 3, (distances < 8) * 40.0]).to(torch.int8)
    return SequenceFeatures(maps, torch.zeros(len(distances), 8).half())


@pytest.fixture
def cache(tmp_path):
    cache = FeatureCache(tmp_path)
    for chain in CHAINS:
        cache.store(chain, telling_features(chain))
    with torch_threads(1):
        yield cache


def test_a_crop_of_the_cache_is_a_crop_of_the_features(cache):
    positions = np.array([2, 3, 30, 43])
    maps = telling_features(CHAINS[0]).maps[:, positions][:, :, positions]
    assert (cache.crop(CHAINS[0], positions, Model.LARGE).maps == maps).all()


def test_training_learns_and_resumes_where_it_stopped(cache, tmp_path, monkeypatch):
    def fit(network, name):
        kinds = [Kind(1, CHAINS[:2], Model.LARGE, with_alignment=False)]
        batches = plan(kinds, [Phase(steps=12, crop_size=32, shortest_chain=0)])
        fitting.fit(network, cache, batches, {"tuning": tuning}, tmp_path / name, 4e-3)
        return network.eval()

    def failing_at_step_eight(step, steps):
        if step == 8:
            raise KeyboardInterrupt
        return 1

    torch.manual_seed(0)
    tuning, sizes = [Example(Crop.whole(CHAINS[2]))], {Model.LARGE: (2, 8)}
    untrained = PairNetwork(sizes)
    monkeypatch.setattr(fitting, "_STEPS_PER_CHECKPOINT", 6)
    monkeypatch.setattr(fitting, "pace", failing_at_step_eight)
    with pytest.raises(KeyboardInterrupt):
        fit(copy.deepcopy(untrained), "stopped")
    monkeypatch.setattr(fitting, "pace", lambda *_: 1)
    resumed = fit(PairNetwork(sizes), "stopped")
    whole = fit(untrained, "whole")

    torch.testing.assert_close(resumed.state_dict(), whole.state_dict())
    assert mean_precision(whole, cache, tuning) > 0.9 * min(
        1, long_contacts(CHAINS[2]) / 44
    )


def test_a_simulated_family_covaries_where_its_structure_touches():
    rng, chain = np.random.default_rng(0), CHAINS[0]
    profile = (255 * rng.dirichlet(np.ones(20), 44)).astype(np.uint8)
    distances = Crop.whole(chain).distances()
    rows = simulate(encode(chain.sequence), profile, distances, 2000, rng)
    assert Alignment.checked("rows", rows).query == chain.sequence
    score = coevolve(
        CoevolutionRequest(Alignment(rows), Method.GREMLIN), Hardware(1)
    ).score
    assert measure(score, distances)["medium", "L/5"].precision > 0.8


def long_contacts(chain):
    return np.triu(Crop.whole(chain).distances() < 8, 24).sum()
