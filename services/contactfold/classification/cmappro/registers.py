"""How two elements that touch are aligned: energies over shifts and phases."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from contactfold.protein.alphabet import GAP
from contactfold.protein.elements import ANTIPARALLEL, PARALLEL
from contactfold.protein.local import HELIX, STRAND

CASES = tuple(
    (state, way) for state in (HELIX, STRAND) for way in (PARALLEL, ANTIPARALLEL)
)
"""One network each, and one channel of the stack's alignment features."""
PERIODS = {HELIX: 7, STRAND: 2}
_HIDDEN = 48


class Cells(NamedTuple):
    """Every residue pair of some pairs of elements. Each is int64 [cells].

    Attributes:
        meeting: Which pair of elements.
        shift: Numbered across all pairs; the cells of one shift lie side by side.
    """

    i: Tensor
    j: Tensor
    meeting: Tensor
    shift: Tensor


def cells_of(first: NDArray[np.int32], second: NDArray[np.int32], way: int) -> Cells:
    """List the cells between the spans `first` [n, 3] and `second` [n, 3]."""
    heights, widths = first[:, 2] - first[:, 1], second[:, 2] - second[:, 1]
    sizes, shifts = heights * widths, heights + widths - 1
    meeting = np.repeat(np.arange(len(sizes)), sizes)
    within = np.arange(sizes.sum()) - (sizes.cumsum() - sizes)[meeting]
    row, column = np.divmod(within, widths[meeting])
    shift = column + (heights[meeting] - 1 - row if way == PARALLEL else row)
    shift += (shifts.cumsum() - shifts)[meeting]
    arrays = first[meeting, 1] + row, second[meeting, 1] + column, meeting, shift
    return Cells(*(torch.from_numpy(array).long() for array in arrays))


class RegisterNetwork(nn.Module):
    """Gives two residues an energy for each phase, from their profiles."""

    def __init__(self, period: int) -> None:
        super().__init__()
        self.period = period
        self.ends = nn.Linear(GAP, 2 * _HIDDEN)
        self.to_energies = nn.Linear(_HIDDEN, period)

    def energies(self, profile: Tensor, i: Tensor, j: Tensor) -> Tensor:
        """Return [cells, period] for a profile [L, 20]."""
        first, second = self.ends(10 * profile - 0.5).chunk(2, -1)
        hidden = first.index_select(0, i) + second.index_select(0, j)
        return 0.3 * torch.as_tensor(self.to_energies(hidden.tanh()))

    def forward(self, profile: Tensor, cells: Cells) -> Tensor:
        """Return [cells]: the log chance of the alignment that gives each phase 0."""
        phases = (cells.i[:, None] + torch.arange(self.period)) % self.period
        by_start = self.energies(profile, cells.i, cells.j).gather(1, phases)
        shifts = int(cells.shift.max()) + 1
        fits = by_start.new_zeros(shifts, self.period).index_add(
            0, cells.shift, -by_start
        )
        owners = cells.meeting.new_zeros(shifts).scatter(0, cells.shift, cells.meeting)
        empty = fits.new_zeros(int(owners.max()) + 1)
        peaks = empty.scatter_reduce(
            0, owners, fits.detach().amax(1), "amax", include_self=False
        )
        fits = fits - peaks[owners, None]
        totals = empty.index_add(0, owners, fits.exp().sum(1))
        return fits[cells.shift, -cells.i % self.period] - totals.log()[cells.meeting]


class Registers(nn.ModuleList):
    """The four networks, in the order of `CASES`."""

    def __init__(self) -> None:
        super().__init__(RegisterNetwork(PERIODS[state]) for state, _ in CASES)

    def forward(self, profile: Tensor, spans: NDArray[np.int32]) -> Tensor:
        """Return symmetric [L, L, 4]: each pair's chance to be close, in each case."""
        chances = profile.new_zeros(len(profile), len(profile), len(CASES))
        for case, (network, (state, way)) in enumerate(zip(self, CASES, strict=True)):
            own = spans[spans[:, 0] == state]
            if len(own) > 1:
                first, second = np.triu_indices(len(own), 1)
                cells = cells_of(own[first], own[second], way)
                chances[cells.i, cells.j, case] = network(profile, cells).exp()
        return chances + chances.transpose(0, 1)
