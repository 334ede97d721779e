"""Trains the pair network in two courses."""

import logging
from pathlib import Path

import torch
from safetensors.torch import save_file

from contactfold.classification.network import WEIGHTS, PairNetwork
from contactfold.files import whole_file
from contactfold.limits import MAX_FUSED_ROWS
from contactfold.options import Model
from training import chains
from training.fusion.curriculum import Kind, Phase, deep_ones_repeated, plan
from training.fusion.examples import Crop, Example
from training.fusion.feature_cache import FeatureCache
from training.fusion.fitting import fit
from training.fusion.validation import fit_temperature

LARGE, SMALL = Model.LARGE, Model.SMALL
# Small crops teach the most for their cost; large ones then adapt to long chains.
FIRST_PHASES = (Phase(3000, 96, 0), Phase(2000, 128, 60), Phase(600, 224, 110))
SECOND_PHASES = (Phase(2700, 96, 0), Phase(1400, 128, 60), Phase(400, 208, 110))
FIRST_RATE, SECOND_RATE = 4e-3, 3e-3


def train(data: Path, work: Path, output: Path = WEIGHTS) -> None:
    """Train on single sequences, then on every kind of evidence, and calibrate."""
    every_chain = chains.read_chains(data, "train")
    cached, families = chains.cached_share(every_chain), chains.training_families(data)
    uncached = sorted({*every_chain} - {*cached}, key=lambda chain: chain.name)
    tuning = _tuning_examples(data)
    cache = FeatureCache(work / "features")
    tuned_on = {one.crop.chain: None for group in tuning.values() for one in group}
    cache.fill([*cached, *families, *tuned_on])

    torch.manual_seed(0)
    sample = Crop.whole(cached[0])
    sizes = {
        model: cache.crop(sample.chain, sample.positions, model) for model in Model
    }
    network = PairNetwork(
        {
            model: (len(maps), embedding.shape[1])
            for model, (maps, embedding) in sizes.items()
        }
    )
    first = plan([Kind(1, cached, LARGE, with_alignment=False)], FIRST_PHASES)
    fit(network, cache, first, tuning, work / "first.safetensors", FIRST_RATE)
    families = deep_ones_repeated(families)
    kinds = [
        Kind(0.24, cached, LARGE, with_alignment=False),
        Kind(0.23, cached, LARGE, with_alignment=True),
        Kind(0.25, families, LARGE, with_alignment=True),
        Kind(0.12, families, SMALL, with_alignment=True),
        Kind(0.14, uncached, SMALL, with_alignment=True),
        Kind(0.02, every_chain, SMALL, with_alignment=False),
    ]
    second = plan(kinds, SECOND_PHASES)
    fit(network, cache, second, tuning, work / "second.safetensors", SECOND_RATE)

    usual = [*tuning["chains"], *tuning["families"]]
    network.temperature.fill_(fit_temperature(network.eval(), cache, usual))
    with whole_file(output) as scratch:
        save_file(network.state_dict(), scratch)
    logging.info("wrote %s, at temperature %.3f", output, network.temperature.item())


def _tuning_examples(data: Path) -> dict[str, list[Example]]:
    families = chains.read_families(data, "validation")
    groups = {
        "chains": (chains.tuning_chains(data), LARGE, 1),
        "families": (families, LARGE, MAX_FUSED_ROWS),
        "families in disguise": (chains.disguised(families), LARGE, MAX_FUSED_ROWS),
        "families, small": (families, SMALL, MAX_FUSED_ROWS),
    }
    return {
        name: [Example(Crop.whole(chain), model, depth) for chain in members]
        for name, (members, model, depth) in groups.items()
    }
