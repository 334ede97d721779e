"""ESM-2 35M's embeddings of the training chains, kept on disk."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from contactfold.files import whole_file
from contactfold.options import Model
from training.chains import Chain
from training.workers import language_model, single_core_workers


def embeddings(chains: Sequence[Chain], path: Path) -> dict[str, Tensor]:
    """Return bfloat16 [L, width] by name, computing those that `path` lacks."""
    known = load_file(path) if path.exists() else {}
    missing = [chain for chain in chains if chain.name not in known]
    # In order of length, so that kernels tuned to one shape are reused.
    missing.sort(key=lambda chain: len(chain.sequence))
    if missing:
        model = language_model(Model.SMALL)

        @torch.no_grad()
        def embed(chain: Chain) -> tuple[str, Tensor]:
            return chain.name, model.embed([chain.sequence], None)[0].bfloat16()

        with single_core_workers() as workers:
            known.update(workers.map(embed, missing))
        with whole_file(path) as scratch:
            save_file(known, scratch)
    return known
