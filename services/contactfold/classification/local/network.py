"""One design, trained twice: on profiles alone, and on profiles with ESM-2 35M."""

from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from contactfold.language_model.checkpoints import ESM2_35M
from contactfold.protein.alphabet import GAP, LETTERS
from contactfold.protein.local import SHELLS, STATE_NAMES, TRAIT_NAMES

TORSION_STATES = 256
"""Clusters of (φ, ψ, ω). The next code stands for the time before a chain starts."""
RECALLED = 4
"""A residue's torsions are drawn given those of this many before it."""

_WIDTH, _HIDDEN, _STATE_WIDTH = 128, 256, 32
_DILATIONS = (1, 2, 4, 1, 3, 8, 16, 1)
_PSEUDOCOUNTS = 3.0
_USUAL_COUNTS = (2.5, 11.0)


def weight_file(with_language_model: bool) -> Path:
    """Return where one set of weights is shipped."""
    name = "local-esm" if with_language_model else "local-profile"
    return Path(__file__).parents[1] / "weights" / f"{name}.safetensors"


class Residues(NamedTuple):
    """Chains, padded to one length.

    Attributes:
        codes: int64 [chains, L]; `GAP` past a chain's end.
        frequencies: [chains, L, 20], with no pseudocounts.
        neff: [chains].
        embedding: [chains, L, 480], for the weights that read one.
    """

    codes: Tensor
    frequencies: Tensor
    neff: Tensor
    embedding: Tensor | None


class Outlook(NamedTuple):
    """The network's view of each residue; every shape starts with [chains, L].

    Attributes:
        states: [3] logits.
        traits: [5] logits.
        burial: [SHELLS, 2]: mean and standard deviation.
        context: [hidden], from which torsions are drawn.
    """

    states: Tensor
    traits: Tensor
    burial: Tensor
    context: Tensor


class LocalNetwork(nn.Module):
    """Dilated convolutions along the chain, and a decoder of torsions."""

    substitutions: Tensor
    """[20, 20]: the mean profile of each amino acid."""
    centres: Tensor
    """[TORSION_STATES, 3] in radians."""
    spreads: Tensor
    """Likewise: each cluster's standard deviations."""

    def __init__(self, with_language_model: bool) -> None:
        super().__init__()
        self.register_buffer("substitutions", torch.full((GAP, GAP), 1 / GAP))
        self.register_buffer("centres", torch.zeros(TORSION_STATES, 3))
        self.register_buffer("spreads", torch.zeros(TORSION_STATES, 3))
        self.from_letter = nn.Embedding(len(LETTERS), _WIDTH)
        nn.init.normal_(self.from_letter.weight, std=0.3)
        self.from_profile = nn.Linear(2 * GAP + 4, _WIDTH)
        self.from_embedding = (
            nn.Sequential(
                nn.LayerNorm(ESM2_35M.width),
                nn.Dropout(0.15),
                nn.Linear(ESM2_35M.width, _WIDTH),
            )
            if with_language_model
            else None
        )
        self.blocks = nn.ModuleList(map(_Block, _DILATIONS))
        self.norm = nn.LayerNorm(_WIDTH)
        self.to_states = nn.Linear(_WIDTH, len(STATE_NAMES))
        self.to_traits = nn.Linear(_WIDTH, len(TRAIT_NAMES))
        self.to_burial = nn.Linear(_WIDTH, 2 * SHELLS)
        self.context = nn.Linear(_WIDTH, _HIDDEN)
        self.from_state = nn.Embedding(TORSION_STATES + 1, _STATE_WIDTH)
        nn.init.normal_(self.from_state.weight, std=0.1)
        self.from_angles = nn.Linear(6, _STATE_WIDTH)
        self.recall = nn.Linear(RECALLED * _STATE_WIDTH, _HIDDEN)
        self.decide = nn.Linear(_HIDDEN, _WIDTH)
        self.to_torsions = nn.Linear(_WIDTH, TORSION_STATES)

    @classmethod
    def shipped(cls, with_language_model: bool) -> LocalNetwork:
        """Load the package's own weights, ready to predict."""
        network = cls(with_language_model)
        network.load_state_dict(load_file(weight_file(with_language_model)))
        return network.eval()

    def smoothed(self, residues: Residues) -> Tensor:
        """Add substitution pseudocounts, which fade with depth: [chains, L, 20]."""
        seen = residues.frequencies + 1e-6
        seen = seen / seen.sum(-1, keepdim=True)
        trust = (residues.neff - 1) / (residues.neff - 1 + _PSEUDOCOUNTS)
        likely = (seen[..., None] * self.substitutions).sum(-2)
        return likely.lerp(seen, trust[:, None, None].clamp(0, 0.95))

    def forward(self, residues: Residues) -> Outlook:
        """Read the chains."""
        present = (residues.codes != GAP)[..., None]
        profile = self.smoothed(residues)
        entropy = -(profile * profile.log()).sum(-1, keepdim=True)
        lengths = present.sum(1, keepdim=True)
        depth = residues.neff[:, None, None]
        whole = torch.cat([lengths.log() - 5, depth.rsqrt(), depth.log() / 5], -1)
        inputs = [3 * profile, profile.log() / 1.5 + 2.3, entropy - 2]
        inputs.append(whole.expand(*residues.codes.shape, -1))
        stream = self.from_letter(residues.codes)
        stream = stream + self.from_profile(torch.cat(inputs, -1))
        if self.from_embedding:
            stream = stream + self.from_embedding(residues.embedding)
        for block in self.blocks:
            stream = stream + block(stream, present)
        stream = self.norm(stream)
        burial = functional.softplus(self.to_burial(stream).float() + 0.5)
        usual = torch.tensor(_USUAL_COUNTS)[:, None]
        return Outlook(
            self.to_states(stream).float(),
            self.to_traits(stream).float(),
            (burial.unflatten(-1, (SHELLS, 2)) + torch.tensor([0, 0.05])) * usual,
            self.context(stream),
        )

    def state_table(self) -> Tensor:
        """Return what the decoder recalls of each state: [TORSION_STATES + 1, 32]."""
        angles = torch.cat([self.centres.cos(), self.centres.sin()], -1)
        known = self.from_angles(functional.pad(angles, (0, 0, 0, 1)))
        return torch.add(self.from_state.weight, known)

    def torsion_logits(self, context: Tensor, recalled: Tensor) -> Tensor:
        """Rate the states, given the table's rows [..., RECALLED, 32] of the last."""
        hidden = functional.gelu(context + self.recall(recalled.flatten(-2)))
        logits: Tensor = self.to_torsions(functional.gelu(self.decide(hidden)))
        return logits.float()


class _Block(nn.Module):
    """Mixes a residue with two others, and with the mean of its chain."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(_WIDTH)
        self.near = nn.Linear(3 * _WIDTH, _HIDDEN)
        self.whole = nn.Linear(_WIDTH, _HIDDEN, bias=False) if dilation > 4 else None
        self.back = nn.Linear(_HIDDEN, _WIDTH)

    def forward(self, stream: Tensor, present: Tensor) -> Tensor:
        own, step = self.norm(stream) * present, self.dilation
        wider = functional.pad(own, (0, 0, step, step))
        hidden = self.near(
            torch.cat([wider[:, : -2 * step], own, wider[:, 2 * step :]], -1)
        )
        if self.whole:
            mean = own.sum(1, keepdim=True) / present.sum(1, keepdim=True)
            hidden = hidden + self.whole(mean)
        change: Tensor = self.back(functional.gelu(hidden))
        return change
