"""The graphical lasso (Friedman et al. 2008), for thousands of variables."""

import numpy as np
from numpy.typing import NDArray

from contactfold import progress
from contactfold.kernels import kernel

Floats = NDArray[np.float32]

_VARIABLES_PER_REPORT = 64
_MAX_PASSES = 30
_TOLERANCE = 2e-5


class GraphicalLasso:
    """Finds a sparse inverse by regressing each variable on the others in turn.

    The diagonal is not penalised. Variables come in runs of `group_size`, within
    which the inverse is held at zero.
    """

    def __init__(self, covariance: Floats, group_size: int) -> None:
        self._covariance, self._group_size = covariance, group_size
        self._estimate = covariance.copy()
        self._slopes = np.zeros_like(covariance)

    def sweep(self, penalty: float) -> float:
        """Refit every variable, and return the share of entries that are not zero."""
        size, used = len(self._covariance), 0
        for start in progress.track("lasso", range(0, size, _VARIABLES_PER_REPORT)):
            for variable in range(start, min(start + _VARIABLES_PER_REPORT, size)):
                used += _refit(
                    self._covariance[variable],
                    self._estimate,
                    self._slopes[variable],
                    variable,
                    self._group_size,
                    np.float32(penalty),
                )
        return used / size**2

    def inverse(self) -> Floats:
        """Return the inverse, in the memory of the regressions, which ends the fit."""
        left_over = self._estimate.diagonal() - np.vecdot(self._estimate, self._slopes)
        np.fill_diagonal(self._slopes, -1)
        self._slopes /= -left_over[:, None]
        return self._slopes


@kernel
def _refit(
    target: Floats,
    estimate: Floats,
    slopes: Floats,
    variable: int,
    group_size: int,
    penalty: np.float32,
) -> int:
    """Improve a variable's `slopes` and its part of `estimate`; count those in use."""
    is_candidate = (slopes != 0) | (
        np.abs(target - _fitted(estimate, slopes)) > penalty
    )
    first = variable - variable % group_size
    is_candidate[first : first + group_size] = False
    candidates = np.flatnonzero(is_candidate)
    slopes[candidates] = _lasso(
        estimate, candidates, target[candidates], slopes[candidates], penalty
    )
    fitted = _fitted(estimate, slopes)
    fitted[variable] = target[variable]
    for other in range(len(fitted)):
        # The optimum lies this near the data, even where no slope has entered yet.
        if other // group_size != variable // group_size:
            low, high = target[other] - penalty, target[other] + penalty
            fitted[other] = min(max(fitted[other], low), high)
        estimate[variable, other] = estimate[other, variable] = fitted[other]
    return int(np.count_nonzero(slopes))


@kernel
def _fitted(estimate: Floats, slopes: Floats) -> Floats:
    """Multiply by a sparse vector."""
    total = np.zeros_like(slopes)
    for row in np.flatnonzero(slopes):
        for k in range(len(total)):
            total[k] += slopes[row] * estimate[row, k]
    return total


@kernel
def _lasso(
    estimate: Floats,
    candidates: NDArray[np.int64],
    target: Floats,
    slopes: Floats,
    penalty: np.float32,
) -> Floats:
    """Solve by coordinate descent, among the candidates alone."""
    size = len(candidates)
    gram = np.empty((size, size), np.float32)
    is_gathered = np.zeros(size, np.bool_)
    residual, wanted, slopes = target.copy(), slopes, np.zeros_like(slopes)
    for step in range(_MAX_PASSES):
        largest = np.float32(0)
        for k in range(size):
            variance = estimate[candidates[k], candidates[k]]
            pull = residual[k] + variance * slopes[k]
            shrunk = (pull - min(max(pull, -penalty), penalty)) / variance
            # The first pass only takes up the slopes of the sweep before.
            change = (shrunk if step else wanted[k]) - slopes[k]
            if change == 0:
                continue
            if not is_gathered[k]:
                for other in range(size):
                    gram[k, other] = estimate[candidates[k], candidates[other]]
                is_gathered[k] = True
            for other in range(size):
                residual[other] -= change * gram[k, other]
            slopes[k] = shrunk if step else wanted[k]
            largest = max(largest, abs(change))
        if step and largest < _TOLERANCE:
            break
    return slopes
