"""The deep stack: levels of one shape, each refining the map of the one below."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from contactfold import progress
from contactfold.classification.cmappro.registers import CASES
from contactfold.devices import mixed_precision, product_type
from contactfold.kernels import kernel
from contactfold.protein.contacts import MIN_SEPARATION
from contactfold.protein.elements import MEETINGS

RESIDUE_VALUES = 25
_RESIDUE_RADIUS, _PAIR_RADIUS, _MAP_RADIUS = 4, 3, 7
_HIDDEN, _SECOND, _FURTHEST = 48, 16, 127
_PAIRS_AT_ONCE, _PAIRS_STEP = 4096, 512
_NUMBER_TYPE = product_type(torch.device("cpu"))


class Statics(NamedTuple):
    """What every level reads of one chain.

    Attributes:
        residues: [L, 25]: the profile, the three states, and buried or exposed.
        elements: int64 [L]: each residue's, or n if it lies in none.
        coarse: [n, n, 3].
        registers: [L, L, 4].
    """

    residues: Tensor
    elements: Tensor
    coarse: Tensor
    registers: Tensor


class Windows(NamedTuple):
    """`Statics` around each residue [L, 225] and each element pair [n + 1, n + 1, 147].

    `registers` is only padded: its windows are cut for a few pairs at a time.
    """

    residues: Tensor
    elements: Tensor
    coarse: Tensor
    registers: Tensor

    @classmethod
    def of(cls, statics: Statics) -> Windows:
        """Cut them."""
        residues = functional.pad(
            statics.residues, (0, 0, _RESIDUE_RADIUS, _RESIDUE_RADIUS)
        )
        count = len(statics.coarse)
        pairs = torch.cartesian_prod(*[torch.arange(count)] * 2)
        coarse = patches(framed(statics.coarse, _PAIR_RADIUS), pairs, _PAIR_RADIUS)
        return cls(
            residues.unfold(0, 2 * _RESIDUE_RADIUS + 1, 1).flatten(1).to(_NUMBER_TYPE),
            statics.elements,
            functional.pad(coarse.unflatten(0, (count, count)), (0, 0, 0, 1, 0, 1)),
            framed(statics.registers.sqrt(), _PAIR_RADIUS),
        )


class Level(nn.Module):
    """One network of the stack."""

    def __init__(self) -> None:
        super().__init__()
        residue_window, pair_window = (
            2 * _RESIDUE_RADIUS + 1,
            (2 * _PAIR_RADIUS + 1) ** 2,
        )
        self.residues = nn.Linear(residue_window * RESIDUE_VALUES, 2 * _HIDDEN)
        self.coarse = nn.Linear(pair_window * len(MEETINGS), _HIDDEN, bias=False)
        self.registers = nn.Linear(pair_window * len(CASES), _HIDDEN, bias=False)
        self.below = nn.Linear((2 * _MAP_RADIUS + 1) ** 2, _HIDDEN, bias=False)
        self.separation = nn.Linear(3, _HIDDEN, bias=False)
        self.second = nn.Linear(_HIDDEN, _SECOND)
        self.to_contact = nn.Linear(_SECOND, 1)

    def forward(self, windows: Windows, below: Tensor, pairs: Tensor) -> Tensor:
        """Return the logits of `pairs` [n, 2], given the map `below` [L, L]."""
        # The first layer is linear, so what pairs share is multiplied only once.
        apart = torch.arange(len(below)).clamp(MIN_SEPARATION, _FURTHEST)[:, None]
        shared = (
            *self.residues(windows.residues.float()).chunk(2, -1),
            self.coarse(windows.coarse.float()).flatten(0, 1),
            self.separation(torch.cat([apart.log() - 3.5, 12 / apart, apart / 60], 1)),
        )
        tables = [table.to(_NUMBER_TYPE) for table in shared]
        map_below, logits = framed(below[..., None], _MAP_RADIUS), [torch.zeros(0)]
        # Each new shape of product is compiled, which takes longer than to run it.
        padded = functional.pad(pairs, (0, 0, 0, -len(pairs) % _PAIRS_STEP))
        for chunk in padded.split(_PAIRS_AT_ONCE) if len(pairs) else ():
            (i, j), (n, m) = chunk.T, windows.elements[chunk].T
            entries = i, j, n * len(windows.coarse) + m, j - i
            with mixed_precision(below.device):
                hidden = self.below(patches(map_below, chunk, _MAP_RADIUS))
                hidden += self.registers(
                    patches(windows.registers, chunk, _PAIR_RADIUS)
                )
                for table, rows in zip(tables, entries, strict=True):
                    hidden += functional.embedding(rows, table)
                hidden = self.second(hidden.relu_()).relu_()
            logits.append(self.to_contact(hidden.float())[:, 0])
        return torch.cat(logits)[: len(pairs)]


def scored_pairs(length: int) -> Tensor:
    """Return the pairs i < j that the stack predicts: [n, 2]."""
    return torch.triu_indices(length, length, MIN_SEPARATION).T.contiguous()


@torch.no_grad()
def climb(
    levels: Sequence[nn.Module], windows: Windows, below: Tensor
) -> Iterator[Tensor]:
    """Yield each level's logits of `scored_pairs`, and leave its map in `below`."""
    pairs = scored_pairs(len(below))
    for level in progress.track("levels", levels):
        logits = level(windows, below, pairs)
        below[pairs[:, 0], pairs[:, 1]] = below[pairs[:, 1], pairs[:, 0]] = (
            logits.sigmoid().to(below.dtype)
        )
        yield logits


def top_logits(levels: Sequence[nn.Module], windows: Windows) -> Tensor:
    """Return the last level's logits of `scored_pairs`."""
    below = windows.residues.new_zeros(len(windows.residues), len(windows.residues))
    return deque(climb(levels, windows, below), maxlen=1).pop()


def framed(table: Tensor, radius: int) -> Tensor:
    """Surround [n, n, channels] with zeros, in the products' number type."""
    return functional.pad(table.to(_NUMBER_TYPE), (0, 0, *[radius] * 4))


def patches(table: Tensor, pairs: Tensor, radius: int) -> Tensor:
    """Cut the square around each pair from a `framed` table: [n, cells × channels]."""
    side, channels = 2 * radius + 1, table.shape[2]
    cut = table.new_empty(len(pairs), side * side * channels)
    bits = torch.int16 if table.dtype is torch.bfloat16 else torch.int32
    rows = table.flatten(1).view(bits).numpy()
    _cut(rows, pairs.contiguous().numpy(), side, channels, cut.view(bits).numpy())
    return cut


@kernel
def _cut(
    table: NDArray[np.integer],
    pairs: NDArray[np.int64],
    side: int,
    channels: int,
    cut: NDArray[np.integer],
) -> None:
    """Torch's own indexing takes several times longer than the product that follows."""
    width = np.uint64(side * channels)
    for pair in range(len(pairs)):
        left = np.uint64(pairs[pair, 1] * channels)
        for row in range(side):
            source, start = table[pairs[pair, 0] + row], np.uint64(row) * width
            for column in range(width):
                cut[pair, start + column] = source[left + column]
