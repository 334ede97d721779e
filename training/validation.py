"""What is measured, and fitted, on the tuning chains."""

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
from training.chains import Chain
from training.examples import Crop
from training.feature_cache import FeatureCache
from training.workers import single_core_workers


def mean_precision(
    network: PairNetwork, cache: FeatureCache, chains: Sequence[Chain]
) -> float:
    """Return the mean long-range top-L precision."""

    def precision(chain: Chain) -> float:
        score = contact_log_odds(_distance_logits(network, cache, chain))
        figures = measure(score.numpy(), Crop.whole(chain).distances())
        return figures["long", "L"].precision or 0.0

    with single_core_workers() as workers:
        return float(np.mean(list(workers.map(precision, chains))))


def fit_temperature(
    network: PairNetwork, cache: FeatureCache, chains: Sequence[Chain]
) -> float:
    """Find the divisor of the logits under which long-range contacts are likeliest."""

    def long_range(chain: Chain) -> tuple[Tensor, Tensor]:
        distances = Crop.whole(chain).distances()
        kept = pairs_in_range(len(distances), *SEPARATIONS["long"])
        kept &= ~np.isnan(distances)
        touching = torch.from_numpy(distances[kept] < CONTACT_ANGSTROMS)
        return _distance_logits(network, cache, chain)[
            torch.from_numpy(kept)
        ], touching.float()

    with single_core_workers() as workers:
        logits, touching = map(
            torch.cat, zip(*workers.map(long_range, chains), strict=True)
        )

    def loss(temperature: float) -> float:
        odds = contact_log_odds(logits / temperature)
        return functional.binary_cross_entropy_with_logits(odds, touching).item()

    return float(minimize_scalar(loss, bounds=(0.5, 2.0), options={"xatol": 0.005}).x)


@torch.no_grad()
def _distance_logits(network: PairNetwork, cache: FeatureCache, chain: Chain) -> Tensor:
    with mixed_precision(torch.device("cpu")):
        pairs, _ = Crop.whole(chain).encode(network, cache)
        return network.distance_logits(pairs, pairs.transpose(0, 1))
