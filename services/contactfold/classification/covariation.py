"""What the pair network sees of an alignment. Training and inference both call this.

Let X [rows, L × 21] be the one-hot alignment, centred and weighted, so that XᵀX is
its covariance. Off its diagonal, the shrunk inverse (XᵀX + λ)⁻¹ is -WᵀW / λ, where
W = chol(XXᵀ + λ)⁻¹ X. So only a matrix of rows by rows is ever factored, and the
21 × 21 block of any pair is one product of two slices of W.
"""

import math
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from contactfold.devices import product_type
from contactfold.protein.alignment import Profile, neighbour_matches
from contactfold.protein.alphabet import GAP, STATES

SHRINKAGE = 3.0
"""Divided by the root of Neff, this is λ."""
_LEAST_NEFF = 1.001
# Bfloat16 holds whole numbers exactly up to here.
_COLUMNS_PER_COUNT = 256


class Covariation(NamedTuple):
    """An alignment's view of L positions.

    Attributes:
        whitened: float32 [L, 21, rows]: W, scaled so that the block of a usual pair
            that does not covary has a norm of 1.
        energy: float32 [L, rows]: its squares, summed over the amino acids.
        frequencies: float32 [L, 21].
    """

    whitened: Tensor
    energy: Tensor
    frequencies: Tensor
    neff: float

    def profile(self) -> Profile:
        """Return Neff and the frequencies."""
        return Profile(self.neff, self.frequencies.cpu().numpy())


@torch.no_grad()
def covariation(rows: NDArray[np.uint8], device: torch.device) -> Covariation | None:
    """Whiten an alignment [rows, L], unless it amounts to one sequence."""
    states = torch.from_numpy(np.minimum(rows.T, GAP, order="C")).to(device)
    letters = torch.arange(STATES, dtype=torch.uint8, device=device)
    is_state = states[:, None] == letters[:, None]  # [L, 21, rows]
    parts = (
        part.flatten(0, 1).to(product_type(device))
        for part in is_state.split(_COLUMNS_PER_COUNT)
    )
    gram = reduce(Tensor.add_, ((part.T @ part).float() for part in parts))

    # So far it counts the columns in which rows agree, which also gives their weights.
    weights = 1 / (gram >= neighbour_matches(len(states))).count_nonzero(1)
    if (neff := weights.sum(dtype=torch.float64).item()) <= _LEAST_NEFF:
        return None
    shares, one_hot = weights / neff, is_state.float()
    frequencies = one_hot @ shares
    gram -= gram @ shares
    gram -= (gram @ shares)[:, None]
    gram.mul_(shares.sqrt()).mul_(shares.sqrt()[:, None])
    gram.diagonal().add_(SHRINKAGE / math.sqrt(neff))

    whitened = one_hot.sub_(frequencies[..., None]).mul_(shares.sqrt())
    design = whitened.flatten(0, 1).T
    torch.linalg.solve_triangular(
        torch.linalg.cholesky(gram), design, upper=False, out=design
    )
    energy = torch.zeros_like(whitened[:, GAP])
    for amino_acid in whitened.unbind(1)[:GAP]:
        energy.addcmul_(amino_acid, amino_acid)
    noise = (energy + whitened[:, GAP].square()).mean(0).norm().clamp_min(1e-6)
    return Covariation(whitened.div_(noise.sqrt()), energy / noise, frequencies, neff)
