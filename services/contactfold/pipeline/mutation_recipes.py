"""From a target to the effect of each substitution."""

import numpy as np
from numpy.typing import NDArray

from contactfold.classification.substitutions import SubstitutionRequest
from contactfold.coevolution.stage import CoevolutionRequest
from contactfold.options import Method, Settings
from contactfold.pipeline.course import Course
from contactfold.pipeline.effects import Effects
from contactfold.pipeline.recipes import align
from contactfold.pipeline.stages import COEVOLUTION, SUBSTITUTIONS, Runner
from contactfold.protein.alphabet import GAP, encode
from contactfold.protein.target import Target


def scan(target: Target, settings: Settings, runner: Runner) -> Effects:
    """Ask ESM-2 about each chain and, if there are homologues, a Potts model of all."""
    course = Course(runner)
    if settings.search:
        target = align(target, settings.search, course).target
    by_chain = [
        course.run(SUBSTITUTIONS, SubstitutionRequest(part, settings.model)).effects
        for part in target.parts
    ]
    effects = Effects(
        target.name,
        target.sequence,
        target.chains,
        settings,
        target.alignment.depth,
        _against_wild_type(np.concatenate(by_chain), target.sequence),
        seconds=course.seconds,
        runtime=course.runtime,
        warnings=[*target.warnings],
    )
    if target.alignment.depth > 1:
        request = CoevolutionRequest(target.alignment, Method.GREMLIN, settings.seed)
        family = course.run(COEVOLUTION, request)
        assert family.effects is not None
        effects.potts = _against_wild_type(family.effects, target.sequence)
        effects.profile = family.profile
        if thin := effects.thin.sum():
            effects.warnings.append(
                f"few homologues cover {thin} of {len(target.sequence)} positions, "
                "which are marked thin"
            )
    return effects


def _against_wild_type(
    logits: NDArray[np.float32], sequence: str
) -> NDArray[np.float32]:
    codes = np.minimum(encode(sequence), GAP)
    padded = np.pad(logits, [(0, 0), (0, 1)], constant_values=np.nan)
    return np.asarray(logits - padded[range(len(codes)), codes, None])
