"""Sparse inverse covariance, as in PSICOV (Jones et al. 2012)."""

import numpy as np
from numpy.typing import NDArray

from contactfold import progress
from contactfold.coevolution.graphical_lasso import GraphicalLasso
from contactfold.coevolution.pair_counts import pair_frequencies
from contactfold.kernels import kernel
from contactfold.profiles.weights import WeightedRows, weigh
from contactfold.protein.alignment import Alignment
from contactfold.protein.alphabet import GAP, STATES
from contactfold.threads import in_threads

DENSITY = 0.03
"""The share of the inverse's entries that the penalty is steered to leave."""
_PSEUDOCOUNT = 1.0
_KRYLOV_STEPS = 25
_LEAST_RIDGE = 0.01
_RADIUS_TIMES_IDENTITY, _WIDEST_RADIUS = 0.1216, 0.6
_SWEEPS = 5
_SAMPLED_SITES = 16
# The first penalty would leave this many times too much, were there no other variables.
_FIRST_EXCESS = 3
_DENSITY_EXPONENT = 0.8
_LEAST_PENALTY = 1e-5


def reweigh(rows: WeightedRows, threads: int = 1) -> WeightedRows:
    """Weigh as PSICOV does: the more diverse a family, the wider a neighbourhood."""
    depth, length = rows.states.shape
    unweighted = WeightedRows(rows.states, np.ones(depth, np.float32)).profile
    mean_identity = (unweighted.frequencies**2).sum(1).mean()
    radius = min(_RADIUS_TIMES_IDENTITY / mean_identity, _WIDEST_RADIUS)
    matches = min(length - int(radius * length) + 1, length)
    return weigh(Alignment(rows.states), threads=threads, matches=matches)


def inverse_covariance_strengths(
    rows: WeightedRows, threads: int = 1
) -> NDArray[np.float32]:
    """Return the L1 norm of each pair's amino-acid block of the inverse: [L, L]."""
    length = rows.states.shape[1]
    matrix = covariance(reweigh(rows, threads), _PSEUDOCOUNT, threads)
    matrix[np.diag_indices_from(matrix)] += max(least_ridge(matrix), _LEAST_RIDGE)
    lasso = GraphicalLasso(matrix, STATES, threads)
    sites = matrix.reshape(length, STATES, -1)[:: max(length // _SAMPLED_SITES, 1)]
    penalty = float(np.quantile(np.abs(sites), 1 - _FIRST_EXCESS * DENSITY))
    for _ in progress.track("sparse inverse", range(_SWEEPS)):
        density = lasso.sweep(max(penalty, _LEAST_PENALTY))
        penalty *= (density / DENSITY) ** _DENSITY_EXPONENT
    blocks = lasso.inverse().reshape(length, STATES, length, STATES)
    norms = np.abs(blocks, out=blocks)[:, :GAP, :, :GAP].sum((1, 3))
    return np.asarray((norms + norms.T) / 2)


def least_ridge(matrix: NDArray[np.float32]) -> float:
    """Estimate what the variances must gain for the matrix to be positive definite.

    That is with the covariances within each site set to zero, as PSICOV has them.
    """
    sites = np.arange(len(matrix) // STATES)
    within = matrix.reshape(len(sites), STATES, -1, STATES)[sites, :, sites]
    within *= 1 - np.eye(STATES, dtype=np.float32)
    vector = np.random.default_rng(0).standard_normal((len(matrix), 1), np.float32)
    basis = np.empty((len(matrix), 0), np.float32)
    for _ in range(min(_KRYLOV_STEPS, len(matrix))):
        basis = np.linalg.qr(np.hstack([basis, vector], dtype=np.float32))[0]
        vector = _between_sites(matrix, within, basis[:, -1:])
    images = _between_sites(matrix, within, basis)
    return -float(np.linalg.eigvalsh(basis.T @ images)[0])


def _between_sites(
    matrix: NDArray[np.float32],
    within: NDArray[np.float32],
    vectors: NDArray[np.float32],
) -> NDArray[np.float32]:
    inner = within @ vectors.reshape(len(within), STATES, -1)
    return matrix @ vectors - inner.reshape(vectors.shape)


def covariance(
    rows: WeightedRows, pseudocount: float, threads: int = 1
) -> NDArray[np.float32]:
    """Return the weighted covariance of the one-hot alignment: [L × 21, L × 21].

    Each state gains `pseudocount`, as if from rows of independent, random letters.
    """
    columns = np.ascontiguousarray(rows.states.T)
    total = rows.profile.neff + STATES * pseudocount
    shares, prior = rows.weights.astype(float) / total, pseudocount / total
    frequencies = rows.profile.frequencies * (rows.profile.neff / total) + prior
    matrix = np.empty(2 * frequencies.shape, np.float32)

    def fill(i: int) -> None:
        _fill_blocks(columns, shares, prior, frequencies, i, matrix)

    for _ in in_threads("covariance", fill, range(len(columns)), threads):
        pass
    return matrix.reshape(frequencies.size, -1)


@kernel
def _fill_blocks(
    columns: NDArray[np.uint8],
    shares: NDArray[np.float64],
    prior: float,
    frequencies: NDArray[np.float32],
    i: int,
    matrix: NDArray[np.float32],
) -> None:
    """Fill both blocks of site i with each site up to it, in [L, 21, L, 21]."""
    for j in range(i + 1):
        table = pair_frequencies(columns[i], columns[j], shares)
        for a in range(STATES):
            for b in range(STATES):
                joint = table[a, b] + prior * (1 / STATES if i != j else a == b)
                entry = joint - frequencies[i, a] * frequencies[j, b]
                matrix[i, a, j, b] = matrix[j, b, i, a] = entry
