"""Where minimisation begins: distance geometry, and likely torsions."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from contactfold.folding.splines import BIN_CENTRES
from contactfold.protein.distogram import Distogram
from contactfold.protein.geometry import Floats, distances
from contactfold.refinement.tables import NEAR_DISTANCES

_NEIGHBOUR_ANGSTROMS = 5.5
_SURE_ENOUGH = (0.5, 0.9)  # How sure of being near a pair must be, varied by start.
_PATH_WEIGHT = 0.002
_MAJORISATIONS = 40
_TEMPERATURE = 0.4


def embedded_points(distogram: Distogram, rng: np.random.Generator) -> Floats:
    """Place each Cβ: [L, 3]. Distances cannot tell this from its mirror image."""
    length, chances = len(distogram.torsions), distogram.distance[:, :-1].astype(float)
    near = chances.sum(1).clip(1e-6)
    means = chances @ NEAR_DISTANCES / near
    variances = chances @ NEAR_DISTANCES**2 / near - means**2 + 0.5
    sure = near > rng.uniform(*_SURE_ENOUGH)
    known, weights = np.zeros((2, length, length))
    steps = np.arange(length - 1)
    known[steps, steps + 1], weights[steps, steps + 1] = _NEIGHBOUR_ANGSTROMS, 1
    wanted = means + 0.3 * np.sqrt(variances) * rng.normal(size=len(means))
    known[*distogram.pairs[sure].T] = wanted[sure].clip(NEAR_DISTANCES[0])
    weights[*distogram.pairs[sure].T] = (near**2 / variances)[sure]
    paths = csgraph.shortest_path(sparse.csr_array(known), directed=False)
    known, weights = known + known.T, weights + weights.T
    targets = np.where(weights > 0, known, paths)
    return _majorised(_scaled(targets), targets, np.maximum(weights, _PATH_WEIGHT))


def _scaled(targets: np.ndarray) -> np.ndarray:
    """Classical scaling."""
    squares, length = targets**2, len(targets)
    gram = (squares.mean(0) + squares.mean(1)[:, None] - squares - squares.mean()) / 2
    values, vectors = linalg.eigh(
        gram, subset_by_index=(max(length - 3, 0), length - 1)
    )
    points = vectors * np.sqrt(values.clip(1e-3))
    return np.pad(points, [(0, 0), (0, 3 - len(values))])


def _majorised(points: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Floats:
    """Lower the weighted stress by SMACOF (de Leeuw 1977)."""
    spread = linalg.inv(np.diag(weights.sum(1)) - weights + 1)
    for _ in range(_MAJORISATIONS):
        pulls = weights * targets / distances(points).clip(1e-3)
        points = spread @ (pulls.sum(1)[:, None] * points - pulls @ points)
    return points.astype(np.float32)


def likely_torsions(costs: Floats, rng: np.random.Generator) -> Floats:
    """Draw φ, ψ and ω [L, 3] from near the low points of `costs` [L, 36, 36]."""
    noisy = (costs - _TEMPERATURE * rng.gumbel(size=costs.shape)).reshape(
        len(costs), -1
    )
    phi, psi = np.unravel_index(noisy.argmin(1), costs.shape[1:])
    trans = np.full(len(costs), np.pi)
    return np.stack([BIN_CENTRES[phi], BIN_CENTRES[psi], trans], 1, dtype=np.float32)
