"""The pair network of `fusion`: from ESM-2's features to distances and angles."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from contactfold import progress
from contactfold.classification.features import LEVELS_PER_UNIT, SequenceFeatures
from contactfold.protein.alphabet import LETTERS
from contactfold.protein.distogram import (
    ANGLE_BINS,
    CONTACT_BINS,
    DIHEDRAL_BINS,
    DISTANCE_BINS,
    TORSION_BINS,
)

WEIGHTS = Path(__file__).parent / "weights" / "fusion-large.safetensors"

PAIR_CHANNELS = 64
_RESIDUE_CHANNELS = 128
_TRIANGLE_CHANNELS = 32
_CONVOLUTION_CHANNELS = 32
_DILATIONS = (1, 2, 4, 1, 2, 4, 1, 1)
_MAX_OFFSET = 48
_EPSILON = 1e-5


class PairNetwork(nn.Module):
    """Refines a table of residue pairs by triangle products and convolutions."""

    temperature: Tensor

    def __init__(self, maps: int, embedding_width: int) -> None:
        super().__init__()
        self.residues = ResidueEncoder(embedding_width)
        self.from_maps = nn.Linear(maps, PAIR_CHANNELS)
        self.from_offset = nn.Embedding(2 * _MAX_OFFSET + 1, PAIR_CHANNELS)
        self.from_residues = nn.Linear(_RESIDUE_CHANNELS, 4 * PAIR_CHANNELS)
        self.blocks = nn.ModuleList(
            block
            for dilation in _DILATIONS
            for block in (Convolution(dilation), TriangleProduct())
        )
        self.norm = nn.LayerNorm(PAIR_CHANNELS)
        self.to_distance = nn.Linear(PAIR_CHANNELS, DISTANCE_BINS)
        self.to_omega = nn.Linear(PAIR_CHANNELS, DIHEDRAL_BINS)
        self.to_theta = nn.Linear(PAIR_CHANNELS, DIHEDRAL_BINS)
        self.to_phi = nn.Linear(PAIR_CHANNELS, ANGLE_BINS)
        self.to_torsions = nn.Linear(_RESIDUE_CHANNELS, 2 * TORSION_BINS)
        self.register_buffer("temperature", torch.ones(()))
        nn.init.normal_(self.from_offset.weight, std=0.1)

    def forward(
        self, features: SequenceFeatures, codes: Tensor, positions: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Encode a chain, or a crop of one.

        Args:
            features: ESM-2's view of the L residues.
            codes: int64 [L], their amino acids.
            positions: int64 [L], their places in the chain.

        Returns:
            The pair table [L, L, channels] for the `_logits` methods, and the logits
            of the backbone's torsions [L, 2, bins].
        """
        residues = self.residues(features.embedding, codes)
        pairs = self._first_pairs(features.maps, residues, positions)
        for block in progress.track("pair network", [*self.blocks]):
            pairs = block(pairs)
        torsions = self.to_torsions(residues).unflatten(-1, (2, TORSION_BINS))
        return self.norm(pairs), torsions.float()

    def distance_logits(self, forward: Tensor, backward: Tensor) -> Tensor:
        """Read float32 [..., bins] from the table's entries (i, j) and (j, i)."""
        logits: Tensor = self.to_distance((forward + backward) / 2)
        return logits.float() / self.temperature

    def orientation_logits(
        self, forward: Tensor, backward: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Read ω [n, bins], θ [n, 2, bins] and φ [n, 2, bins] from entries [n]."""
        both = torch.stack([forward, backward], dim=1)
        return (
            self.to_omega((forward + backward) / 2).float(),
            self.to_theta(both).float(),
            self.to_phi(both).float(),
        )

    def _first_pairs(self, maps: Tensor, residues: Tensor, positions: Tensor) -> Tensor:
        row, column, left, right = self.from_residues(residues).chunk(4, dim=-1)
        levels = maps.permute(1, 2, 0).to(row.dtype)
        weight = self.from_maps.weight / LEVELS_PER_UNIT
        pairs = functional.linear(levels, weight, self.from_maps.bias)
        offsets = (positions - positions[:, None]).clamp(-_MAX_OFFSET, _MAX_OFFSET)
        pairs += self.from_offset.weight.to(row.dtype)[offsets + _MAX_OFFSET]
        return torch.addcmul(pairs + row[:, None] + column, left[:, None], right)


class ResidueEncoder(nn.Module):
    """Shrinks each residue's embedding, and mixes it with its neighbours'."""

    def __init__(self, embedding_width: int) -> None:
        super().__init__()
        # The embedding tells families apart, so a network would learn them by heart.
        self.dropout = nn.Dropout(0.25)
        self.from_embedding = nn.Linear(embedding_width, _RESIDUE_CHANNELS)
        self.from_letter = nn.Embedding(len(LETTERS), _RESIDUE_CHANNELS)
        self.neighbours = nn.Conv1d(_RESIDUE_CHANNELS, _RESIDUE_CHANNELS, 5, padding=2)
        self.norm = nn.LayerNorm(_RESIDUE_CHANNELS)
        nn.init.normal_(self.from_letter.weight, std=0.3)

    def forward(self, embedding: Tensor, codes: Tensor) -> Tensor:
        """Map float16 [L, width] and int64 [L] to [L, channels]."""
        # A few channels are far larger than the rest in every protein.
        tamed = torch.asinh(4 * embedding.float())
        residues = self.from_embedding(self.dropout(tamed)) + self.from_letter(codes)
        residues = residues + self.neighbours(functional.silu(residues).T).T
        normalised: Tensor = self.norm(residues)
        return normalised


class Convolution(nn.Module):
    """A residual 3×3 step, which follows helices and strands along the map."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(PAIR_CHANNELS)
        self.dilation = dilation
        # Kept as a matrix, which is what the Muon optimiser takes.
        self.kernel = nn.Linear(3 * 3 * PAIR_CHANNELS, _CONVOLUTION_CHANNELS)
        self.output = nn.Linear(_CONVOLUTION_CHANNELS, PAIR_CHANNELS, bias=False)
        nn.init.zeros_(self.output.weight)

    def forward(self, pairs: Tensor) -> Tensor:
        """Update [L, L, channels]."""
        image = self.norm(pairs)[None].permute(0, 3, 1, 2)
        kernel = self.kernel.weight.unflatten(1, (3, 3, -1)).permute(0, 3, 1, 2)
        hidden = functional.conv2d(
            image, kernel, self.kernel.bias, 1, self.dilation, self.dilation
        )
        update: Tensor = self.output(
            functional.silu(hidden.permute(0, 2, 3, 1).squeeze(0))
        )
        return pairs + update


class TriangleProduct(nn.Module):
    """Updates (i, j) from every (i, k) and (j, k), after Jumper et al. (2021)."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(PAIR_CHANNELS)
        self.edges = nn.Linear(PAIR_CHANNELS, 3 * _TRIANGLE_CHANNELS)
        self.output = nn.Linear(_TRIANGLE_CHANNELS, PAIR_CHANNELS, bias=False)
        nn.init.zeros_(self.output.weight)

    def forward(self, pairs: Tensor) -> Tensor:
        """Update [L, L, channels]."""
        flat = pairs.flatten(0, 1)
        # Multiplying from the left puts channels first with no copy: [3 × C, L × L].
        edges = torch.addmm(
            self.edges.bias[:, None], self.edges.weight, self.norm(flat).T
        )
        left, right, gate = (
            functional.silu(edges).unflatten(1, pairs.shape[:2]).chunk(3)
        )
        paths = left @ right.mT
        # The sum over k grows with the chain; its direction does not.
        scale = (paths.square().mean(0) + _EPSILON).rsqrt()
        hidden = (paths * scale * gate).flatten(1)
        return torch.addmm(flat, hidden.T, self.output.weight.T).view_as(pairs)


def contact_log_odds(distance_logits: Tensor) -> Tensor:
    """Reduce logits [..., distance bins] to the log odds of a contact [...]."""
    near, far = distance_logits.tensor_split([CONTACT_BINS], dim=-1)
    return near.logsumexp(-1) - far.logsumexp(-1)
