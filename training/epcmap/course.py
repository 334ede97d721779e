"""Makes the SVM ensemble, and then the combination."""

import json
from pathlib import Path

import numpy as np
from safetensors.torch import save_file

from contactfold.classification.epcmap import combination, svm
from contactfold.classification.epcmap.combination import DEEP_ROWS_PER_RESIDUE
from contactfold.decoys.protocol import shipped_weights
from contactfold.files import whole_file
from contactfold.options import Method, Settings
from contactfold.pipeline import decoy_recipes as recipes
from contactfold.pipeline.course import Course
from contactfold.pipeline.ensemble import Ensemble
from contactfold.pipeline.stages import Embedded
from contactfold.protein.decoys import Decoys
from contactfold.protein.geometry import contact_distances
from contactfold.protein.target import Target
from training.chains import Chain, read_families
from training.energy.course import decoy_sets, reserved_subjects
from training.energy.subjects import ONE_CORE, Subject, on_all_cores
from training.epcmap.machines import train_ensemble
from training.epcmap.mixing import Case, fit_mix
from training.epcmap.samples import sample_of
from training.evidence import alignment_of, thinned

_SETTINGS = Settings(Method.EPCMAP, decoys=100)
# Deep families are few, so longer ones are taken too.
_LONGEST, _LONGEST_DEEP = 150, 190


def train(data: Path, work: Path) -> None:
    """Make both files."""
    train_svms(reserved_subjects(data), work)
    fit_combination(data, work)


def train_svms(subjects: list[Subject], work: Path) -> None:
    """Learn from the decoys that fitting the energy left."""
    sets = decoy_sets(subjects, shipped_weights().sampling, work)
    samples = on_all_cores(
        lambda pair: sample_of(*pair), [*zip(subjects, sets, strict=True)]
    )
    ensemble = train_ensemble(samples)
    tensors = vars(ensemble) | {"support": ensemble.support.half()}
    with whole_file(svm.WEIGHTS) as scratch:
        save_file({name: one.contiguous() for name, one in tensors.items()}, scratch)
    svm.shipped_ensemble.cache_clear()


def fit_combination(data: Path, work: Path) -> None:
    """Fit a mix for each class of depth."""
    cases = on_all_cores(lambda pair: _case(*pair, work), validation_targets(data))
    mixes = {
        name: fit_mix(
            [case for case in cases if case.sources.is_deep == is_deep]
        )._asdict()
        for name, is_deep in (("shallow", False), ("deep", True))
    }
    with whole_file(combination.WEIGHTS) as scratch:
        scratch.write_text(json.dumps(mixes) + "\n")


def validation_targets(data: Path) -> list[tuple[Chain, Target]]:
    """List short validation families thinned below L rows, and the deep ones whole."""
    rng, targets = np.random.default_rng(0), []
    for family in read_families(data, "validation"):
        whole, length = alignment_of(family), len(family.sequence)
        alignments = [thinned(whole, int(rng.integers(2, length)), rng)] * (
            length <= _LONGEST
        )
        is_deep = whole.depth >= DEEP_ROWS_PER_RESIDUE * length
        if (
            length <= (_LONGEST_DEEP if is_deep else _LONGEST)
            and whole.depth >= 2 * length
        ):
            alignments.append(whole)
        targets += [
            (family, Target(f"{family.name} {one.depth}", one)) for one in alignments
        ]
    return targets


def validation_ensemble(target: Target, work: Path) -> Ensemble:
    """Fold a target's decoys, unless `work` holds them."""
    path = work / "validation decoys" / f"{target.name.encode().hex()}.npz"
    course = Course(Embedded(ONE_CORE))
    if not path.exists():
        with whole_file(path) as scratch:
            np.savez(
                scratch, **vars(recipes.ensemble_of(target, _SETTINGS, course).decoys)
            )
    profile = recipes.profile_of(target, _SETTINGS, course)
    return Ensemble(target.sequence, Decoys(**np.load(path)), profile)


def _case(family: Chain, target: Target, work: Path) -> Case:
    rest = target, _SETTINGS, Course(Embedded(ONE_CORE))
    ensemble = recipes.featurized(validation_ensemble(target, work), *rest)
    distances = contact_distances(family.atoms, family.sequence)
    return Case(recipes.sources(ensemble, *rest), distances)
