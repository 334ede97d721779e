"""How near a model is to a native, by their Cα atoms: each float [n, 3], in Å."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactfold.protein.geometry import distances

Points = NDArray[np.floating]

_GDT_CUTOFFS = (1.0, 2.0, 4.0, 8.0)
_SHORTEST_SEED, _SEED_LENGTHS, _LEAST_FITTED = 4, 6, 3
_DISTANCES_AT_ONCE = 2**20
LDDT_REACH, LDDT_TOLERANCES = 15.0, (0.5, 1.0, 2.0, 4.0)


class Likeness(NamedTuple):
    """Scores, each at the superposition that suits it best.

    Attributes:
        tm_score: From 0 to 1.
        gdt_ts: From 0 to 100.
        rmsd: In Å.
    """

    tm_score: float
    gdt_ts: float
    rmsd: float


def superposed(mobile: Points, fixed: Points, weights: Points) -> Points:
    """Fit `mobile` by least squares under each row of `weights` [k, n]: [k, n, 3]."""
    shares = weights / weights.sum(1, keepdims=True)
    own, theirs = shares @ mobile, shares @ fixed
    products = (mobile[:, :, None] * fixed[:, None, :]).reshape(-1, 9)
    covariance = (shares @ products).reshape(-1, 3, 3) - own[..., None] * theirs[
        :, None
    ]
    left, _, right = np.linalg.svd(covariance)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[:, None]  # Never a mirror.
    rotations = left @ right
    return np.asarray(mobile @ rotations + (theirs[:, None] - own[:, None] @ rotations))


def likeness(
    model: Points, native: Points, length: int | None = None, *, quick: bool = False
) -> Likeness:
    """Search superpositions as Zhang and Skolnick 2004 do.

    Scores are shares of `length`, the native's whole size. A `quick` search tries
    far fewer, and comes out a little low.
    """
    model, native = (np.asarray(p - p.mean(0), np.float32) for p in (model, native))
    count, length = len(native), length or len(native)
    scale = max(1.24 * np.cbrt(length - 15) - 1.8, 0.5)
    reach, tm_score = np.clip(scale, 4.5, 8), 0.0
    within, seeds = np.zeros(len(_GDT_CUTOFFS)), _seeds(count, quick)
    for fitted in np.array_split(seeds, 1 + seeds.size // _DISTANCES_AT_ONCE):
        for turn in range(3 if quick else 21):
            offsets = superposed(model, native, fitted.astype(np.float32)) - native
            squares = np.einsum("knx,knx->kn", offsets, offsets)
            tm_score = max(tm_score, (1 / (1 + squares / scale**2)).sum(1).max())
            counts = [(squares < cutoff**2).sum(1).max() for cutoff in _GDT_CUTOFFS]
            within = np.maximum(within, counts)
            least = min(_LEAST_FITTED, count) - 1
            enough = np.partition(squares, least, axis=1)[:, least, None]
            near = squares <= np.maximum((reach + (1 if turn else -1)) ** 2, enough)
            fitted = _distinct(near[(near != fitted).any(1)])
            if not len(fitted):
                break
    offsets = superposed(model, native, np.ones((1, count)))[0] - native
    rmsd = float(np.sqrt((offsets**2).sum(1).mean()))
    return Likeness(float(tm_score / length), float(100 * within.mean() / length), rmsd)


def lddt(model: Points, native: Points) -> tuple[NDArray[np.float64], float]:
    """Return how well distances are kept (Mariani et al. 2013): by residue, in all."""
    true, modelled = distances(native), distances(model)
    near = (true < LDDT_REACH) & ~np.eye(len(true), dtype=bool)
    errors = np.where(near, np.abs(true - modelled), np.inf)
    kept = np.mean([(errors < bound).sum(1) for bound in LDDT_TOLERANCES], axis=0)
    return kept / near.sum(1).clip(1), float(kept.sum() / near.sum().clip(1))


def _seeds(count: int, quick: bool) -> NDArray[np.bool_]:
    """Return stretches of the chain, from all of it down to a few residues: [k, n]."""
    shortest = min(_SHORTEST_SEED, count)
    sizes = {max(count >> halvings, shortest) for halvings in range(_SEED_LENGTHS - 1)}
    positions, seeds = np.arange(count), []
    for size in sorted(sizes if quick else sizes | {shortest}):
        # Neighbouring starts on a long chain lead to the same superposition.
        step = max(size // 2, 8) if quick else 1 + count // 400
        starts = np.arange(0, count - size + 1, step)[:, None]
        seeds.append((positions >= starts) & (positions < starts + size))
    return np.concatenate(seeds)


def _distinct(rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return rows[[*{row.tobytes(): place for place, row in enumerate(rows)}.values()]]
