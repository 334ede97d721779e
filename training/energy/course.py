"""Counts the tables, weighs the terms, and folds the SVMs' training decoys."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from contactfold.decoys.energy import RESTRAINTS
from contactfold.decoys.protocol import WEIGHTS, Weights, shipped_weights
from contactfold.folding.potentials import TABLES
from training.chains import read_chains
from training.energy.decoy_sets import DecoySet, decoy_set
from training.energy.subjects import Subject, on_all_cores
from training.energy.tables import count_potentials
from training.energy.weights import (
    RESTRAINTS_IN_RANKING,
    Trials,
    compacting,
    fit_sampling_weights,
    telling_weights,
    write_weights,
)
from training.reserve import is_whole, reserved_families

EFFORT = 0.5
"""The share of a user's decoy's moves that a training decoy gets."""
_COUNTED_EVERY = 4


def train(data: Path, work: Path) -> None:
    """Make the tables and both sets of weights."""
    whole = [chain for chain in read_chains(data, "train") if is_whole(chain)]
    save_file(asdict(count_potentials(whole[::_COUNTED_EVERY])), TABLES)
    subjects, kept = reserved_subjects(data), work / "sampling.npy"
    if not kept.exists():
        np.save(kept, fit_sampling_weights(subjects, EFFORT))
    fit_ranking(subjects, np.load(kept), work)


def fit_ranking(subjects: list[Subject], sampling: np.ndarray, work: Path) -> None:
    """Learn from the unbiased decoys what marks the best."""
    sets = decoy_sets(subjects, sampling, work)
    seen = Trials(
        np.array([s.terms[0] for s in sets]), np.array([s.quality[0] for s in sets])
    )
    ranking = compacting(telling_weights(seen, sampling))
    ranking[RESTRAINTS] = RESTRAINTS_IN_RANKING
    write_weights(Weights(sampling, ranking), WEIGHTS)
    shipped_weights.cache_clear()


def reserved_subjects(data: Path) -> list[Subject]:
    """Prepare the families that the local predictor has not seen."""
    return [
        Subject.of(one, number) for number, one in enumerate(reserved_families(data))
    ]


def decoy_sets(
    subjects: list[Subject], sampling: np.ndarray, work: Path
) -> list[DecoySet]:
    """Fold, or read back, each subject's decoys."""
    fold = partial(decoy_set, weights=sampling, effort=EFFORT, folder=work / "decoys")
    return on_all_cores(fold, subjects)
