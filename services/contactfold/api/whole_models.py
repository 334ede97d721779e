"""Makes a user's model cover the whole query."""

from itertools import product
from typing import NamedTuple

import numpy as np

from contactfold.errors import InputError
from contactfold.evaluation.native import match_native
from contactfold.evaluation.superposition import superposed
from contactfold.protein.geometry import CA, CB, Floats, O, completed
from contactfold.protein.structure import Structure

_EXTENDED = np.radians([-120, 140, 180])
_JOINT_ANGLES = np.radians(range(0, 360, 60))
_CROWDED_WITHIN = 12.0  # In Å.


class WholeModel(NamedTuple):
    """`atoms` is [L, 5, 3]; `span` holds the positions that the file had."""

    atoms: Floats
    span: range


def whole_model(sequence: str, chains: list[Structure], place: str) -> WholeModel:
    """Place any missing O and Cβ, and lead a trimmed end away from the fold."""
    matched = match_native(sequence, chains, place)
    if matched.mismatches:
        raise InputError(
            f"{place}: it differs from the query at {matched.mismatches} places"
        )
    first, last = np.flatnonzero(matched.resolved)[[0, -1]]
    atoms = completed(matched.atoms[first : last + 1])
    if len(lacking := np.flatnonzero(np.isnan(atoms[:, :CB]).any((1, 2)))):
        raise InputError(
            f"{place}: position {first + lacking[0] + 1} lacks N, CA or C; is the "
            "file cut off, or only a trace? Rebuild its backbone first"
        )
    atoms -= np.round(atoms.mean((0, 1)))
    ends = _tail(atoms, first, 0), _tail(atoms, len(sequence) - last - 1, -1)
    return WholeModel(np.concatenate([ends[0], atoms, ends[1]]), range(first, last + 1))


def _tail(atoms: Floats, length: int, end: int) -> Floats:
    """Return an extended stretch for before the chain (0), or for after it (-1)."""
    if not length:
        return atoms[:0]
    from contactfold.folding.backbone import built

    joint, tails = -1 - end, []
    for phi, psi in product(_JOINT_ANGLES, repeat=2):
        torsions = np.tile(_EXTENDED, (length + 1, 1))
        torsions[[joint, 1 if end else -2], :2] = phi, psi
        chain, anchor = built(torsions), np.zeros((length + 1, *atoms.shape[1:]))
        is_shared = np.zeros(chain.shape[:2])
        anchor[joint], is_shared[joint, :O] = atoms[end], 1
        moved = superposed(
            chain.reshape(-1, 3), anchor.reshape(-1, 3), is_shared.reshape(1, -1)
        )
        tails.append(np.delete(moved.reshape(chain.shape), joint, axis=0))

    def crowding(tail: np.ndarray) -> float:
        gaps = np.linalg.norm(tail[:, None, CA] - atoms[:, CA], axis=-1)
        return float(((_CROWDED_WITHIN - gaps).clip(0) ** 2).sum())

    return min(tails, key=crowding).astype(np.float32)
