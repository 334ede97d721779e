"""`python -m training DATA WORK` makes the weights of `fusion`. It resumes."""

import logging
from pathlib import Path
from typing import Annotated

import torch
import typer
from safetensors.torch import save_file

from contactfold.classification.network import WEIGHTS, PairNetwork
from contactfold.files import whole_file
from training.chains import training_chains, tuning_chains
from training.examples import Crop
from training.feature_cache import FeatureCache
from training.fitting import fit
from training.validation import fit_temperature


def main(
    data: Annotated[Path, typer.Argument(help="The folder of chains-*.npz.")],
    work: Annotated[Path, typer.Argument(help="Takes 14 GB of features and state.")],
    output: Annotated[Path, typer.Option(help="The weight file to write.")] = WEIGHTS,
) -> None:
    """Cache ESM-2's features, train the pair network and calibrate it."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    chains, tuning = training_chains(data), tuning_chains(data)
    cache = FeatureCache(work / "features")
    cache.fill(chains + tuning)

    torch.manual_seed(0)
    sample = cache.crop(chains[0], Crop.whole(chains[0]).positions)
    network = PairNetwork(len(sample.maps), sample.embedding.shape[1])
    fit(network, cache, chains, tuning, work / "state.safetensors")

    network.temperature.fill_(fit_temperature(network.eval(), cache, tuning))
    with whole_file(output) as scratch:
        save_file(network.state_dict(), scratch)
    logging.info("wrote %s, at temperature %.3f", output, network.temperature.item())


if __name__ == "__main__":
    typer.run(main)
