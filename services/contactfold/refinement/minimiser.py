"""L-BFGS over torsions, in coordinates that move the atoms evenly."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize

from contactfold import progress
from contactfold.folding.backbone import built
from contactfold.protein.geometry import CA, CB, C, Floats, N
from contactfold.refinement.energy import Energy, Weights

# About how the energy curves: by a torsion, per rad², and by a Cβ's place, per Å².
_TORSION_STIFFNESS, _PLACE_STIFFNESS = (30.0, 30.0, 200.0), 2.0


class Descent(NamedTuple):
    """Some steps, under one set of weights."""

    weights: Weights
    steps: int


class Fold(NamedTuple):
    """φ, ψ and ω [L, 3], and their energy under the last weights."""

    torsions: Floats
    energy: float


def minimised(
    energy: Energy,
    torsions: Floats,
    descents: list[Descent],
    anchors: Floats | None = None,
) -> Fold:
    """Go down each descent in turn."""
    fold = Fold(torsions, 0.0)
    for descent in progress.track("minimising", descents):
        fold = _descend(energy, fold.torsions, descent, anchors)
    return fold


def _descend(
    energy: Energy, start: Floats, descent: Descent, anchors: Floats | None
) -> Fold:
    basis = _even_basis(built(start))

    def torsions_at(place: NDArray[np.float64]) -> Floats:
        return start + (basis @ place.astype(np.float32)).reshape(start.shape)

    def value_and_slopes(
        place: NDArray[np.float64],
    ) -> tuple[float, NDArray[np.float64]]:
        value, slopes = energy(torsions_at(place), descent.weights, anchors)
        return value, (slopes.ravel() @ basis).astype(float)

    options = {"maxfun": descent.steps, "ftol": 1e-6}
    found = optimize.minimize(
        value_and_slopes,
        np.zeros(start.size),
        jac=True,
        method="L-BFGS-B",
        options=options,
    )
    return Fold(torsions_at(found.x), float(found.fun))


def _even_basis(atoms: Floats) -> Floats:
    """Return [3L, 3L]: combinations of torsions that cost about the same energy.

    One torsion swings half the chain, so plain descent would crawl; these undo with
    one torsion what another does to the far atoms.
    """
    beta = atoms[:, CB] - atoms[:, CB].mean(0)
    backbone = atoms[:, [N, CA, C]].reshape(-1, 3) - atoms[:, CB].mean(0)
    axes = np.diff(backbone, axis=0, append=backbone[-1:])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True).clip(1e-6)
    is_beyond = np.arange(len(axes))[:, None] <= 3 * np.arange(len(beta))
    motions = np.cross(axes[:, None], beta - backbone[:, None]) * is_beyond[..., None]
    turns = np.cross(np.eye(3)[:, None], beta).reshape(3, -1)
    rigid = np.linalg.qr(np.vstack([turns, np.tile(np.eye(3), len(beta))]).T)[0]
    motions = motions.reshape(len(axes), -1).astype(float)
    motions -= motions @ rigid @ rigid.T
    curvature = _PLACE_STIFFNESS * motions @ motions.T
    curvature[np.diag_indices(len(axes))] += np.tile(_TORSION_STIFFNESS, len(beta))
    inverse, _ = linalg.lapack.dtrtri(linalg.cholesky(curvature, check_finite=False))
    return np.asarray(inverse, np.float32)
