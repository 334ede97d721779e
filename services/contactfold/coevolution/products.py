"""The Potts model's two inner products: by sums on a CPU, by matrices on a GPU.

Both multiply by the design matrix X [rows, L × 21], the one-hot alignment with each
column's weighted mean taken out. An output is one state of one site being fitted.
"""

from types import ModuleType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from contactfold.coevolution.row_sums import WIDTH, index_ones, sum_rows
from contactfold.kernels import kernel
from contactfold.profiles.weights import WeightedRows
from contactfold.protein.alphabet import STATES

Array = Any
"""A float32 array of the products' own library."""
Floats = NDArray[np.float32]


class Products(Protocol):
    """What the optimiser needs of a device."""

    library: ModuleType
    sites_at_once: int

    def put(self, values: NDArray[Any]) -> Array:
        """Copy to the device, as float32."""

    def get(self, values: Array) -> Floats:
        """Copy from the device."""

    def forward(self, couplings: Array) -> Array:
        """Map [L × 21, outputs] to the transpose of X @ couplings: [outputs, rows]."""

    def backward(self, residuals: Array, out: Array) -> None:
        """Map [outputs, rows] to X.T @ residuals.T, in `out` [L × 21, outputs]."""


class SparseProducts:
    """Adds up table rows, and skips each column's commonest state.

    Centring makes that exact: a constant added to a column's couplings cancels, and
    a column's gradients add up to zero.
    """

    library: ModuleType = np
    sites_at_once = WIDTH // STATES

    def __init__(self, rows: WeightedRows, frequencies: Floats) -> None:
        depth, length = rows.states.shape
        self._shares = rows.weights / rows.weights.sum()
        self._commonest = frequencies.argmax(1)
        rare = rows.states != self._commonest.astype(np.uint8)
        row = np.repeat(np.arange(depth, dtype=np.uint32), rare.sum(1))
        feature = (rows.states + STATES * np.arange(length, dtype=np.uint32))[rare]
        self._by_row = index_ones(row, feature, (depth, length * STATES))
        self._by_feature = index_ones(feature, row, (length * STATES, depth))

    def put(self, values: NDArray[Any]) -> Floats:
        return np.ascontiguousarray(values, np.float32)

    def get(self, values: Floats) -> Floats:
        return values

    def forward(self, couplings: Floats) -> Floats:
        return _forward(*self._by_row, self._commonest, self._shares, couplings)

    def backward(self, residuals: Floats, out: Floats) -> None:
        _backward(*self._by_feature, self._commonest, self._shares, residuals, out)


class DenseProducts:
    """Multiplies by the design matrix itself, with torch."""

    sites_at_once = 48

    def __init__(self, rows: WeightedRows, frequencies: Floats, device: str) -> None:
        import torch

        self.library: ModuleType = torch
        self._device = device
        states = torch.from_numpy(rows.states).to(device)
        one_hot = states[..., None] == torch.arange(STATES, device=device)
        self._design = one_hot.float().sub_(self.put(frequencies)).flatten(1)

    def put(self, values: NDArray[Any]) -> Array:
        return self.library.asarray(values.astype(np.float32), device=self._device)

    def get(self, values: Array) -> Floats:
        return np.asarray(values.cpu())

    def forward(self, couplings: Array) -> Array:
        return couplings.T @ self._design.T

    def backward(self, residuals: Array, out: Array) -> None:
        self.library.matmul(self._design.T, residuals.T, out=out)


@kernel
def _forward(
    ends: NDArray[np.int64],
    features: NDArray[np.uint32],
    commonest: NDArray[np.int64],
    shares: Floats,
    couplings: Floats,
) -> Floats:
    outputs, depth = couplings.shape[1], len(shares)
    table = np.zeros((len(couplings), WIDTH), np.float32)
    for feature in range(len(couplings)):
        column = feature // STATES
        skipped = column * STATES + commonest[column]
        for k in range(outputs):
            table[feature, k] = couplings[feature, k] - couplings[skipped, k]
    sums = sum_rows(ends, features, table, depth)
    mean = np.zeros(WIDTH, np.float32)
    for row in range(depth):
        for k in range(WIDTH):
            mean[k] += shares[row] * sums[row, k]
    logits = np.empty((outputs, depth), np.float32)
    for row in range(depth):
        for k in range(outputs):
            logits[k, row] = sums[row, k] - mean[k]
    return logits


@kernel
def _backward(
    ends: NDArray[np.int64],
    rows: NDArray[np.uint32],
    commonest: NDArray[np.int64],
    shares: Floats,
    residuals: Floats,
    gradient: Floats,
) -> None:
    outputs, depth = residuals.shape
    totals = np.zeros(outputs, np.float32)
    for k in range(outputs):
        total = np.float32(0)
        for row in range(depth):
            total += residuals[k, row]
        totals[k] = total
    table = np.zeros((depth, WIDTH), np.float32)
    for row in range(depth):
        for k in range(outputs):
            table[row, k] = residuals[k, row] - shares[row] * totals[k]
    sums = sum_rows(ends, rows, table, len(gradient))
    for column in range(len(commonest)):
        rest = np.zeros(WIDTH, np.float32)
        for feature in range(column * STATES, (column + 1) * STATES):
            for k in range(outputs):
                gradient[feature, k] = sums[feature, k]
                rest[k] -= sums[feature, k]
        for k in range(outputs):
            gradient[column * STATES + commonest[column], k] = rest[k]
