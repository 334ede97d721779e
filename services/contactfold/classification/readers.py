"""The first layers of the pair network: one reader for each kind of evidence."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from contactfold import progress
from contactfold.classification.covariation import Covariation
from contactfold.classification.features import (
    LEVELS_PER_UNIT,
    SequenceFeatures,
    without_head_products,
)
from contactfold.protein.alphabet import GAP, STATES

PAIR_CHANNELS = 64
RESIDUE_CHANNELS = 128
_BLOCK_CHANNELS = 48
_PAIR_SCALARS = 6
_BLOCKS_AT_ONCE = 2**13


class LanguageReader(nn.Module):
    """Reads one size of ESM-2."""

    def __init__(self, maps: int, embedding_width: int) -> None:
        super().__init__()
        self.from_maps = nn.Linear(maps, PAIR_CHANNELS)
        # The embedding tells families apart, so a network would learn them by heart.
        self.dropout = nn.Dropout(0.25)
        self.from_embedding = nn.Linear(embedding_width, RESIDUE_CHANNELS)

    def forward(self, features: SequenceFeatures) -> tuple[Tensor, Tensor]:
        """Return terms for the residues [L, channels] and pairs [L, L, channels]."""
        # A few channels are far larger than the rest in every protein.
        tamed = torch.asinh(4 * features.embedding.float())
        residues = self.from_embedding(self.dropout(tamed))
        levels = features.maps.permute(1, 2, 0).to(residues.dtype)
        weight = self.from_maps.weight / LEVELS_PER_UNIT
        return residues, functional.linear(levels, weight, self.from_maps.bias)


class AlignmentReader(nn.Module):
    """Reads the profile, Neff and the blocks of the inverse covariance.

    Its terms fade to nothing as Neff falls to 1, so one network serves every depth.
    """

    def __init__(self) -> None:
        super().__init__()
        self.from_profile = nn.Conv1d(STATES + 2, RESIDUE_CHANNELS, 5, padding=2)
        self.along_chain = nn.Conv1d(RESIDUE_CHANNELS, RESIDUE_CHANNELS, 7, padding=3)
        self.from_blocks = nn.Linear(STATES * STATES, _BLOCK_CHANNELS, bias=False)
        self.mix_blocks = nn.Linear(2 * _BLOCK_CHANNELS, PAIR_CHANNELS)
        self.mix_scalars = nn.Linear(_PAIR_SCALARS, PAIR_CHANNELS)
        self.output = nn.Linear(PAIR_CHANNELS, PAIR_CHANNELS, bias=False)
        nn.init.normal_(self.from_blocks.weight)
        for last in (self.along_chain.weight, self.output.weight):
            nn.init.zeros_(last)

    def forward(self, family: Covariation) -> tuple[Tensor, Tensor]:
        """Return terms for the residues [L, channels] and pairs [L, L, channels]."""
        fading, depth = 1 - 1 / family.neff, math.log(family.neff) / 4 - 1
        frequencies = family.frequencies.T
        entropy = torch.special.entr(frequencies).sum(0, keepdim=True)
        columns = [4 * frequencies.sqrt(), entropy, torch.full_like(entropy, depth)]
        hidden = functional.silu(self.from_profile(torch.cat(columns)))
        residues = self.along_chain(hidden).T

        hidden, norms = self._read_blocks(family.whitened.to(hidden.dtype))
        hidden = hidden + self.mix_scalars(_pair_scalars(family, norms, depth))
        return fading * residues, self.output(fading * functional.silu(hidden))

    def _read_blocks(self, whitened: Tensor) -> tuple[Tensor, Tensor]:
        """Return [L, L, channels], and the norms of the amino acids' parts [L, L]."""
        length = len(whitened)
        read, norms = [], []
        strips = whitened.split(max(_BLOCKS_AT_ONCE // length, 1))
        for strip in progress.track("covariation", strips):
            product = strip.flatten(0, 1) @ whitened.flatten(0, 1).T
            blocks = product.view(-1, STATES, length, STATES).transpose(1, 2).flatten(2)
            norm = _amino_acid_norms(blocks)
            damping = (0.5 / (1 + norm[..., None])).to(blocks.dtype)
            patterns = self.from_blocks(blocks) * damping
            read.append(self.mix_blocks(torch.cat([patterns, patterns.square()], -1)))
            norms.append(norm)
        return torch.cat(read), torch.cat(norms)


def _amino_acid_norms(blocks: Tensor) -> Tensor:
    """Map [..., 21 × 21] to float32 [...], leaving out the gap's row and column."""
    is_residue = (torch.arange(STATES, device=blocks.device) != GAP).to(blocks.dtype)
    kept = torch.outer(is_residue, is_residue).flatten()
    return (blocks.square() @ kept).float().sqrt()


@torch.no_grad()
def _pair_scalars(family: Covariation, norms: Tensor, depth: float) -> Tensor:
    """Say how far each pair's norm stands out, and how far to trust it: [L, L, 6]."""
    # A column's block with itself is large, and no coupling.
    norms = norms.clone().fill_diagonal_(0)
    corrected = without_head_products(norms[None].clone())[0]
    spread = corrected.abs().mean().clamp_min(1e-6)
    expected = (family.energy @ family.energy.T).float().sqrt()
    present = 1 - family.frequencies[:, GAP]
    scalars = [
        2 * norms.log1p(),
        torch.asinh(4 * corrected),
        torch.asinh(corrected / (2 * spread)),
        2 * expected.log1p(),
        torch.outer(present, present),
        torch.full_like(norms, depth),
    ]
    return torch.stack(scalars, dim=-1)
