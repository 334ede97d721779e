"""The graphical lasso (Friedman et al. 2008), for thousands of variables."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from contactfold import progress
from contactfold.kernels import kernel
from contactfold.threads import in_threads

Floats = NDArray[np.float32]

_MAX_PASSES = 30
_TOLERANCE = 2e-5


class GraphicalLasso:
    """Finds a sparse inverse by regressing each variable on the others in turn.

    The diagonal is not penalised. Variables come in runs of `group_size`, within
    which the inverse is held at zero. So a group's regressions read nothing that
    another of them changes, and can run side by side.
    """

    def __init__(self, covariance: Floats, group_size: int, threads: int = 1) -> None:
        self._covariance, self._group_size = covariance, group_size
        self._threads = min(threads, group_size)
        self._estimate = covariance.copy()
        self._slopes = np.zeros_like(covariance)

    def sweep(self, penalty: float) -> float:
        """Refit every variable, and return the share of entries that are not zero."""
        size, used = len(self._covariance), 0
        rows = np.empty((self._group_size, size), np.float32)
        for first in progress.track("lasso", range(0, size, self._group_size)):
            group = slice(first, first + self._group_size)
            targets, slopes = self._covariance[group], self._slopes[group]
            given = targets, self._estimate, slopes, first, np.float32(penalty)
            refit = partial(_refit, *given, rows, self._threads)
            with progress.unheard():
                used += sum(in_threads("", refit, range(self._threads), self._threads))
            _take_up(self._estimate, slopes, first, rows)
        return used / size**2

    def inverse(self) -> Floats:
        """Return the inverse, in the memory of the regressions, which ends the fit."""
        left_over = self._estimate.diagonal() - np.vecdot(self._estimate, self._slopes)
        np.fill_diagonal(self._slopes, -1)
        self._slopes /= -left_over[:, None]
        return self._slopes


@kernel
def _refit(
    targets: Floats,
    estimate: Floats,
    slopes: Floats,
    first: int,
    penalty: np.float32,
    rows: Floats,
    shares: int,
    share: int,
) -> int:
    """Improve a share of a group's `slopes`, and count those in use.

    `targets`, `slopes` and `rows` are [group, variables]. `rows` is filled in.
    """
    used = 0
    for member in range(share, len(targets), shares):
        target, own, row = targets[member], slopes[member], rows[member]
        _multiply(estimate, own, row)
        is_candidate = (own != 0) | (np.abs(target - row) > penalty)
        is_candidate[first : first + len(targets)] = False
        candidates = np.flatnonzero(is_candidate).astype(np.uint32)
        own[candidates] = _lasso(
            estimate, candidates, target[candidates], own[candidates], penalty
        )
        _multiply(estimate, own, row)
        # The optimum lies this near the data, even where no slope has entered yet.
        for k in range(len(row)):
            row[k] = min(max(row[k], target[k] - penalty), target[k] + penalty)
        used += int(np.count_nonzero(own))
    return used


@kernel
def _take_up(estimate: Floats, slopes: Floats, first: int, rows: Floats) -> None:
    """Put a group's `rows` in `estimate`, with what they imply within the group."""
    for member in range(len(rows)):
        own = first + member
        rows[member, own] = estimate[own, own]
        for earlier in range(member):
            within = np.float32(0)
            for k in range(len(estimate)):
                within += slopes[member, k] * rows[earlier, k]
            rows[member, first + earlier] = rows[earlier, own] = within
    for member in range(len(rows)):
        for other in range(len(estimate)):
            estimate[first + member, other] = rows[member, other]
    for other in range(len(estimate)):
        for member in range(len(rows)):
            estimate[other, first + member] = rows[member, other]


@kernel
def _multiply(estimate: Floats, slopes: Floats, out: Floats) -> None:
    """Multiply by a sparse vector. Four rows at once keep the memory bus busy."""
    used = np.flatnonzero(slopes)
    whole = len(used) // 4 * 4
    out[:] = 0
    for at in range(0, whole, 4):
        a, b, c, d = used[at], used[at + 1], used[at + 2], used[at + 3]
        p, q, r, s = slopes[a], slopes[b], slopes[c], slopes[d]
        for k in range(len(out)):
            pair = p * estimate[a, k] + q * estimate[b, k]
            out[k] += pair + r * estimate[c, k] + s * estimate[d, k]
    for row in used[whole:]:
        slope = slopes[row]
        for k in range(len(out)):
            out[k] += slope * estimate[row, k]


@kernel
def _among(estimate: Floats, chosen: NDArray[np.uint32]) -> Floats:
    """Copy out some rows and the same columns, likewise four rows at once."""
    size = len(chosen)
    padded = np.append(chosen, np.zeros(3, np.uint32))
    part = np.empty((size + 3, size), np.float32)
    for at in range(0, size, 4):
        a, b = estimate[padded[at]], estimate[padded[at + 1]]
        c, d = estimate[padded[at + 2]], estimate[padded[at + 3]]
        for k, column in enumerate(chosen):
            part[at, k], part[at + 1, k] = a[column], b[column]
            part[at + 2, k], part[at + 3, k] = c[column], d[column]
    return part[:size]


@kernel
def _lasso(
    estimate: Floats,
    candidates: NDArray[np.uint32],
    target: Floats,
    slopes: Floats,
    penalty: np.float32,
) -> Floats:
    """Solve by coordinate descent, among the candidates alone."""
    size, gram = len(candidates), _among(estimate, candidates)
    residual, wanted, slopes = target.copy(), slopes, np.zeros_like(slopes)
    for step in range(_MAX_PASSES):
        largest = np.float32(0)
        for k in range(size):
            variance = gram[k, k]
            pull = residual[k] + variance * slopes[k]
            shrunk = (pull - min(max(pull, -penalty), penalty)) / variance
            # The first pass only takes up the slopes of the sweep before.
            change = (shrunk if step else wanted[k]) - slopes[k]
            if change == 0:
                continue
            for other in range(size):
                residual[other] -= change * gram[k, other]
            slopes[k] = shrunk if step else wanted[k]
            largest = max(largest, abs(change))
        if step and largest < _TOLERANCE:
            break
    return slopes
