"""From a query and its profile to a `LocalStructure`."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactfold.classification.local.network import (
    RECALLED,
    TORSION_STATES,
    LocalNetwork,
    Outlook,
    Residues,
)
from contactfold.protein.alignment import Profile
from contactfold.protein.alphabet import GAP, encode
from contactfold.protein.local import FRAGMENTS, LEAST_BURIAL, LocalStructure

# Below 1, helices and strands come out more regular than in real chains, which
# leaves fewer fragments that cannot pack.
_TEMPERATURE = 0.65
_JITTER = (0.6, 0.6, 0.0)  # In units of a cluster's spread.

shipped_network = cache(LocalNetwork.shipped)


def residues_of(
    sequence: str, profile: Profile, embedding: Tensor | None = None
) -> Residues:
    """Make a batch of one chain. `embedding` is [L, 480]."""
    return Residues(
        torch.from_numpy(encode(sequence)).long()[None],
        torch.tensor(profile.frequencies[None, :, :GAP]),
        torch.tensor([float(profile.neff)]),
        None if embedding is None else embedding.float().cpu()[None],
    )


@torch.inference_mode()
def local_structure(
    network: LocalNetwork, residues: Residues, seed: int, draws: int = FRAGMENTS
) -> LocalStructure:
    """Predict one chain, and draw its torsions."""
    outlook: Outlook = network(residues)
    return LocalStructure(
        outlook.states[0].softmax(-1).numpy(),
        outlook.traits[0].sigmoid().numpy(),
        outlook.burial[0].clamp(min=LEAST_BURIAL).numpy(),
        _draw_torsions(network, outlook.context[0], seed, draws),
    )


def _draw_torsions(
    network: LocalNetwork, contexts: Tensor, seed: int, draws: int
) -> NDArray[np.float32]:
    generator, table = torch.Generator().manual_seed(seed), network.state_table()
    states = torch.full((draws, RECALLED + len(contexts)), TORSION_STATES)
    chances = torch.rand(len(contexts), draws, 1, generator=generator)
    for i, context in enumerate(contexts if draws else ()):
        logits = network.torsion_logits(context, table[states[:, i : i + RECALLED]])
        bounds = (logits / _TEMPERATURE).softmax(-1).cumsum(-1)[:, :-1]
        states[:, RECALLED + i] = (bounds < chances[i]).sum(-1)
    drawn = states[:, RECALLED:]
    noise = torch.randn(*drawn.shape, 3, generator=generator) * torch.tensor(_JITTER)
    return (network.centres[drawn] + noise * network.spreads[drawn]).numpy()
