"""A model against its native, by their Cα atoms."""

from dataclasses import dataclass

import numpy as np

from contactfold.errors import InputError
from contactfold.evaluation.native import Native
from contactfold.evaluation.superposition import lddt, likeness
from contactfold.protein.geometry import CA, Floats

_LEAST_SHARED = 3


@dataclass(frozen=True)
class ModelScores:
    """The first two are shares of the native's whole chain, as in `TMscore`.

    Attributes:
        tm_score: From 0 to 1.
        gdt_ts: From 0 to 100.
        lddt: From 0 to 1, over the residues that both have.
        rmsd: In Å, over the same.
    """

    tm_score: float
    gdt_ts: float
    lddt: float
    rmsd: float

    @classmethod
    def of(cls, atoms: Floats, native: Native) -> ModelScores:
        """Score a model [L, 5, 3], in which a missing residue is NaN."""
        shared = native.resolved & ~np.isnan(atoms[:, CA, 0])
        if shared.sum() < _LEAST_SHARED:
            raise InputError("native: it shares fewer than 3 residues with the model")
        ours, true = atoms[shared, CA], native.atoms[shared, CA]
        tm_score, gdt_ts, rmsd = likeness(ours, true, native.size)
        return cls(tm_score, gdt_ts, lddt(ours, true)[1], rmsd)
