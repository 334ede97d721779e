"""The pair network of `fusion`: from its evidence to distances and angles."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from contactfold import progress
from contactfold.classification.covariation import Covariation
from contactfold.classification.features import SequenceFeatures
from contactfold.classification.readers import (
    PAIR_CHANNELS,
    RESIDUE_CHANNELS,
    AlignmentReader,
    LanguageReader,
)
from contactfold.options import Model
from contactfold.protein.alphabet import LETTERS
from contactfold.protein.distogram import (
    ANGLE_BINS,
    CONTACT_BINS,
    DIHEDRAL_BINS,
    DISTANCE_BINS,
    TORSION_BINS,
)

WEIGHTS = Path(__file__).parent / "weights" / "fusion.safetensors"

_TRIANGLE_CHANNELS = 32
_CONVOLUTION_CHANNELS = 32
_DILATIONS = (1, 2, 4, 1, 2, 4, 1, 1)
_MAX_OFFSET = 48
_EPSILON = 1e-5


class Evidence(NamedTuple):
    """All that is known of a chain, or of a crop of L residues.

    Attributes:
        model: The size of ESM-2 that gave `features`.
        codes: int64 [L], the amino acids.
        positions: int64 [L], their places in the chain.
        family: None if there are no homologues.
    """

    model: Model
    features: SequenceFeatures
    codes: Tensor
    positions: Tensor
    family: Covariation | None


class PairNetwork(nn.Module):
    """Refines a table of residue pairs by triangle products and convolutions."""

    temperature: Tensor

    def __init__(self, inputs: Mapping[Model, tuple[int, int]]) -> None:
        """Take each language model's number of maps and width of embedding."""
        super().__init__()
        self.language = nn.ModuleDict(
            {model: LanguageReader(*sizes) for model, sizes in inputs.items()}
        )
        self.alignment = AlignmentReader()
        self.residues = ResidueEncoder()
        self.from_offset = nn.Embedding(2 * _MAX_OFFSET + 1, PAIR_CHANNELS)
        self.from_residues = nn.Linear(RESIDUE_CHANNELS, 4 * PAIR_CHANNELS)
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
        self.to_torsions = nn.Linear(RESIDUE_CHANNELS, 2 * TORSION_BINS)
        self.register_buffer("temperature", torch.ones(()))
        nn.init.normal_(self.from_offset.weight, std=0.1)

    @classmethod
    def shipped(cls) -> PairNetwork:
        """Load the package's own weights, ready to predict."""
        weights = load_file(WEIGHTS)

        def inputs(model: Model, layer: str) -> int:
            return weights[f"language.{model}.from_{layer}.weight"].shape[1]

        network = cls({m: (inputs(m, "maps"), inputs(m, "embedding")) for m in Model})
        network.load_state_dict(weights)
        return network.eval()

    def forward(self, evidence: Evidence) -> tuple[Tensor, Tensor]:
        """Encode a chain, or a crop of one.

        Returns:
            The pair table [L, L, channels] for the `_logits` methods, and the logits
            of the backbone's torsions [L, 2, bins].
        """
        read = self.alignment(evidence.family) if evidence.family else None
        return self.encode(evidence, read)

    def encode(
        self, evidence: Evidence, read: tuple[Tensor, Tensor] | None
    ) -> tuple[Tensor, Tensor]:
        """Do the same, given what `alignment` has read of the evidence's family."""
        residues, pairs = self.language[evidence.model](evidence.features)
        if read:
            columns, couplings = read
            residues, pairs = residues + columns, pairs.add_(couplings)
        residues = self.residues(residues, evidence.codes)
        pairs = self._first_pairs(pairs, residues, evidence.positions)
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

    def _first_pairs(
        self, pairs: Tensor, residues: Tensor, positions: Tensor
    ) -> Tensor:
        row, column, left, right = self.from_residues(residues).chunk(4, dim=-1)
        offsets = (positions - positions[:, None]).clamp(-_MAX_OFFSET, _MAX_OFFSET)
        pairs += self.from_offset.weight.to(row.dtype)[offsets + _MAX_OFFSET]
        return torch.addcmul(pairs + row[:, None] + column, left[:, None], right)


class ResidueEncoder(nn.Module):
    """Adds each residue's letter to its evidence, and mixes in its neighbours'."""

    def __init__(self) -> None:
        super().__init__()
        self.from_letter = nn.Embedding(len(LETTERS), RESIDUE_CHANNELS)
        self.neighbours = nn.Conv1d(RESIDUE_CHANNELS, RESIDUE_CHANNELS, 5, padding=2)
        self.norm = nn.LayerNorm(RESIDUE_CHANNELS)
        nn.init.normal_(self.from_letter.weight, std=0.3)

    def forward(self, evidence: Tensor, codes: Tensor) -> Tensor:
        """Map [L, channels] and int64 [L] to [L, channels]."""
        residues = evidence + self.from_letter(codes)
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
        hidden = functional.silu(hidden.permute(0, 2, 3, 1).squeeze(0), inplace=True)
        update: Tensor = self.output(hidden)
        return update.add_(pairs)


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
        edges = functional.silu(edges, inplace=True)
        left, right, gate = edges.unflatten(1, pairs.shape[:2]).chunk(3)
        paths = left @ right.mT
        # The sum over k grows with the chain; its direction does not.
        scale = (paths.square().mean(0) + _EPSILON).rsqrt()
        hidden = (paths * scale).mul_(gate).flatten(1)
        return torch.addmm(flat, hidden.T, self.output.weight.T).view_as(pairs)


def contact_log_odds(distance_logits: Tensor) -> Tensor:
    """Reduce logits [..., distance bins] to the log odds of a contact [...]."""
    near, far = distance_logits.tensor_split([CONTACT_BINS], dim=-1)
    return near.logsumexp(-1) - far.logsumexp(-1)
