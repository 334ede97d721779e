"""Training decoys, at three strengths of bias toward the native."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from contactfold.decoys.protocol import Assembler
from contactfold.files import whole_file
from contactfold.protein.geometry import Floats, chain_torsions
from contactfold.protein.local import FRAGMENTS
from training.energy.subjects import Subject
from training.energy.weights import hurried

NATIVE_SHARES = (0.0, 0.04, 0.25)
"""Of the fragments, which are then the native's own, a little blurred."""
_DECOYS, _BLUR = 40, np.radians([6, 6, 0])


class DecoySet(NamedTuple):
    """One chain's decoys. Each shape starts with [biases, decoys].

    Attributes:
        atoms: [L, 5, 3].
        terms: [TERMS].
        quality: [].
    """

    atoms: Floats
    terms: Floats
    quality: Floats


def decoy_set(
    subject: Subject, weights: Floats, effort: float, folder: Path
) -> DecoySet:
    """Fold the set, unless `folder` holds it."""
    path = folder / f"{subject.chain.name.encode().hex()}.npz"
    if not path.exists():
        made = [
            [
                assembler.fold([bias, k], weights, hurried(effort))
                for k in range(_DECOYS)
            ]
            for bias, share in enumerate(NATIVE_SHARES)
            for assembler in [_biased(subject, share)]
        ]
        atoms, terms = ([[one[part] for one in row] for row in made] for part in (0, 1))
        quality = [[*map(subject.quality, row)] for row in atoms]
        with whole_file(path) as scratch:
            np.savez(scratch, atoms=atoms, terms=terms, quality=quality)
    return DecoySet(**np.load(path))


def _biased(subject: Subject, share: float) -> Assembler:
    torsions = subject.local.torsions.copy()
    own = torsions[: round(share * FRAGMENTS)]
    noise = np.random.default_rng(0).normal(0, _BLUR, own.shape)
    own[:] = chain_torsions(subject.chain.atoms) + noise
    return Assembler.of(
        subject.chain.sequence, replace(subject.local, torsions=torsions)
    )
