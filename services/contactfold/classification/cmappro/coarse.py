"""Which elements touch, and which way round: a 2D bidirectional recurrent network."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from contactfold.protein.elements import MEETINGS

ELEMENT_FEATURES = 111
_WIDTH, _HIDDEN, _FURTHEST = 64, 32, 8
_FLIPS = ((), (1,), (2,), (1, 2))  # Each corner of the map starts a sweep.
_USUAL_LENGTH = 10


def element_features(profile: Tensor, spans: NDArray[np.int32]) -> Tensor:
    """Return the paper's 109 numbers for each element, and its state: [n, 111]."""
    count, (state, start, stop) = len(spans), torch.from_numpy(spans).long().T
    scaled = 10 * profile - 0.5
    parts = [scaled[first:last] for first, last in zip(start, stop, strict=True)]
    whole, odd, even = (
        torch.stack([part[rows].mean(0) for part in parts]) if parts else scaled[:0]
        for rows in (slice(None), slice(0, None, 2), slice(1, None, 2))
    )
    own = torch.column_stack([whole, (stop - start) / _USUAL_LENGTH])
    around = functional.pad(own, (0, 0, 1, 1))
    gaps = functional.pad((start[1:] - stop[:-1]).float().log1p(), (1, 1))
    places = torch.arange(count)[:, None] == torch.tensor([0, 1, count - 2, count - 1])
    kinds = state[:, None] == torch.arange(2)
    return torch.column_stack(
        [
            around[:-2],
            own,
            around[2:],
            gaps[:count],
            gaps[1 : count + 1],
            places,
            odd,
            even,
            kinds,
        ]
    )


class CoarseNetwork(nn.Module):
    """Four recurrent planes sweep the table of element pairs, one from each corner."""

    def __init__(self) -> None:
        super().__init__()
        self.read = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(ELEMENT_FEATURES, _WIDTH), nn.GELU()
        )
        self.ends = nn.Linear(_WIDTH, 4 * _WIDTH)
        self.between = nn.Embedding(2 * _FURTHEST + 1, _WIDTH)
        self.enter = nn.Linear(_WIDTH, len(_FLIPS) * _HIDDEN)
        self.recur = nn.Parameter(torch.randn(len(_FLIPS), 2 * _HIDDEN, _HIDDEN) / 16)
        self.decide = nn.Linear(_WIDTH + len(_FLIPS) * _HIDDEN, _WIDTH)
        self.to_meetings = nn.Linear(_WIDTH, len(MEETINGS))

    def forward(self, features: Tensor) -> Tensor:
        """Turn [chains, n, 111] into symmetric logits [chains, n, n, 3]."""
        rows, columns, left, right = self.ends(self.read(features)).chunk(4, -1)
        places = torch.arange(features.shape[1])
        offsets = (places - places[:, None]).clamp(-_FURTHEST, _FURTHEST) + _FURTHEST
        pairs = rows[:, :, None] + columns[:, None] + left[:, :, None] * right[:, None]
        pairs = functional.gelu(pairs + self.between(offsets))
        entering = zip(self.enter(pairs).chunk(len(_FLIPS), -1), _FLIPS, strict=True)
        swept = self._swept(torch.stack([plane.flip(axes) for plane, axes in entering]))
        planes = [plane.flip(axes) for plane, axes in zip(swept, _FLIPS, strict=True)]
        hidden = functional.gelu(self.decide(torch.cat([pairs, *planes], -1)))
        logits: Tensor = self.to_meetings(hidden)
        return logits + logits.transpose(1, 2)

    def _swept(self, planes: Tensor) -> Tensor:
        """Give each cell of [4, chains, n, n, hidden] the states above and to its left.

        The cells of one antidiagonal do not depend on each other, and go together.
        """
        count = planes.shape[2]
        rows = torch.arange(count)[:, None]
        columns = torch.arange(2 * count - 1) - rows
        inside = ((columns >= 0) & (columns < count))[..., None]
        skewed = planes[:, :, rows, columns.clamp(0, count - 1)]
        state, states = torch.zeros_like(skewed[:, :, :, 0]), []
        for inputs, is_cell in zip(skewed.unbind(3), inside.unbind(1), strict=True):
            before = torch.cat([functional.pad(state, (0, 0, 1, -1)), state], -1)
            recalled = (before.flatten(1, 2) @ self.recur).view_as(state)
            states.append(state := (inputs + recalled).tanh() * is_cell)
        return torch.stack(states, 3)[:, :, rows, rows + rows.T]
