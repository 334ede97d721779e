"""What is measured, and fitted, on validation."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional

from contactfold.classification.network import PairNetwork, contact_log_odds
from contactfold.devices import mixed_precision
from contactfold.evaluation.precision import measure
from contactfold.protein.contacts import SEPARATIONS, pairs_in_range
from contactfold.protein.distogram import CONTACT_ANGSTROMS
from training.fusion.examples import Example
from training.fusion.feature_cache import FeatureCache
from training.workers import single_core_workers


def mean_precision(
    network: PairNetwork, cache: FeatureCache, examples: Sequence[Example]
) -> float:
    """Return the mean long-range top-L precision."""

    def precision(example: Example) -> float:
        score = contact_log_odds(_distance_logits(network, cache, example))
        figures = measure(score.numpy(), example.crop.distances())
        return figures["long", "L"].precision or 0.0

    with single_core_workers() as workers:
        return float(np.mean(list(workers.map(precision, examples))))


def fit_temperature(
    network: PairNetwork, cache: FeatureCache, examples: Sequence[Example]
) -> float:
    """Find the divisor of the logits under which long-range contacts are likeliest."""

    def long_range(example: Example) -> tuple[Tensor, Tensor]:
        distances = example.crop.distances()
        kept = pairs_in_range(len(distances), *SEPARATIONS["long"])
        kept &= ~np.isnan(distances)
        touching = torch.from_numpy(distances[kept] < CONTACT_ANGSTROMS)
        return _distance_logits(network, cache, example)[
            torch.from_numpy(kept)
        ], touching.float()

    with single_core_workers() as workers:
        logits, touching = map(
            torch.cat, zip(*workers.map(long_range, examples), strict=True)
        )

    def loss(temperature: float) -> float:
        odds = contact_log_odds(logits / temperature)
        return functional.binary_cross_entropy_with_logits(odds, touching).item()

    return float(minimize_scalar(loss, bounds=(0.5, 2.0), options={"xatol": 0.005}).x)


@torch.no_grad()
def _distance_logits(
    network: PairNetwork, cache: FeatureCache, example: Example
) -> Tensor:
    evidence = example.evidence(cache, np.random.default_rng(0))
    with mixed_precision(torch.device("cpu")):
        pairs, _ = network(evidence)
        return network.distance_logits(pairs, pairs.transpose(0, 1))
