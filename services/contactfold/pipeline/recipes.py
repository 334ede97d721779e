"""From a target to a prediction."""

from functools import partial

from contactfold import limits
from contactfold.alignment.stage import AlignmentRequest
from contactfold.classification.cmappro.stage import CmapproRequest, check_length
from contactfold.classification.stage import ClassificationRequest
from contactfold.classification.windows import WINDOW, reach
from contactfold.coevolution.stage import CoevolutionRequest
from contactfold.errors import InputError
from contactfold.options import Method, Search, Settings
from contactfold.pipeline import complex_recipes, decoy_recipes, fold_recipes
from contactfold.pipeline.course import Course
from contactfold.pipeline.homologues import Homologues
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import (
    ALIGNMENT,
    CLASSIFICATION,
    CMAPPRO,
    COEVOLUTION,
    Runner,
)
from contactfold.profiles.thinning import diverse_rows
from contactfold.protein.contacts import ContactMap
from contactfold.protein.target import Target


def check(target: Target, settings: Settings) -> None:
    """Refuse, before any work is queued, a target that the method cannot take."""
    method = settings.method
    if method.needs_homologues:
        CoevolutionRequest(target.alignment, method, settings.seed)
    if target.chains.breaks:
        complex_recipes.check(target, settings)
    if settings.potts:
        limits.check_dense("potts", len(target.sequence))
    if method is Method.CMAPPRO:
        check_length(target.sequence)
    if not settings.search:
        _check_depth(target, settings, "give one, or search a database")
    _check_decoys_and_models(target, settings)
    if target.profile and not (method.reads_profile or target.contacts):
        raise InputError(f"method: {method} reads an alignment, and not a profile")
    if target.profile and (settings.search or target.alignment.depth > 1):
        raise InputError("profile: the input has homologues too; give only one")


def predict(target: Target, settings: Settings, runner: Runner) -> Prediction:
    """Search if asked to, and run the recipe of `settings.method`."""
    check(target, settings)
    course = Course(runner)
    if settings.search:
        target = align(target, settings.search, course).target
        _check_depth(target, settings, "the search found none")
    recipe: complex_recipes.Recipe = {
        Method.FUSION: _fusion,
        Method.CMAPPRO: _cmappro,
        Method.COUNTING: decoy_recipes.counting,
        Method.EPCMAP: decoy_recipes.epcmap,
    }.get(settings.method, _coevolution)
    if target.contacts:
        recipe = fold_recipes.given
    elif target.chains.breaks:
        recipe = partial(complex_recipes.by_parts, recipe)
    prediction = recipe(target, settings, course)
    if settings.potts and not prediction.potts:
        request = CoevolutionRequest(
            target.alignment, Method.GREMLIN, settings.seed, potts=True
        )
        prediction.potts = course.run(COEVOLUTION, request).potts
    if settings.folding:
        fold_recipes.fold(prediction, target, settings.folding, course)
    prediction.seconds, prediction.runtime = course.seconds, course.runtime
    if target.alignment.depth > (most := limits.weighed_rows(len(target.sequence))):
        prediction.warnings.append(
            f"the alignment was thinned: at most {most:,} diverse rows were used"
        )
    return prediction


def align(target: Target, search: Search, runner: Runner) -> Homologues:
    """Find the homologues of a target's query; in a complex, pair its chains'."""
    hits = [
        runner.run(ALIGNMENT, AlignmentRequest(one, search)) for one in target.parts
    ]
    return Homologues.of(target, search, hits)


def _check_decoys_and_models(target: Target, settings: Settings) -> None:
    method = settings.method
    assembles = settings.folding and not fold_recipes.uses_distogram(target, settings)
    if settings.folding:
        fold_recipes.check(target, settings, settings.folding)
    elif target.contacts or target.start is not None:
        raise InputError("contacts and start apply only to folding")
    if target.contacts and method is not Settings.method:
        raise InputError("contacts and method exclude each other")
    if method.uses_decoys:
        decoy_recipes.check(target, settings)
    elif (
        target.decoys
        or settings.keep
        or settings.features
        or (settings.decoys and not assembles)
    ):
        raise InputError(f"method: {method} uses no decoys; counting and epcmap do")


def _check_depth(target: Target, settings: Settings, remedy: str) -> None:
    method = settings.method
    if settings.potts and target.alignment.depth == 1:
        raise InputError(f"format: potts needs an alignment of homologues; {remedy}")
    if method.needs_homologues and target.alignment.depth == 1:
        raise InputError(
            f"method: {method} needs an alignment of homologues, and {target.name} "
            f"is only a query; {remedy}. fusion needs none"
        )


def _fusion(target: Target, settings: Settings, runner: Runner) -> Prediction:
    alignment = target.alignment
    few = diverse_rows(alignment, limits.MAX_FUSED_ROWS, settings.seed)
    result = runner.run(
        CLASSIFICATION, ClassificationRequest(few, settings.model, target.chains.breaks)
    )
    prediction = Prediction.of(
        target, settings, ContactMap(target.sequence, result.score)
    )
    prediction.distogram = result.distogram
    prediction.profile = result.profile if few is alignment else None
    if alignment.depth > 1 and not prediction.profile:
        summary = CoevolutionRequest(alignment, None, settings.seed)
        prediction.profile = runner.run(COEVOLUTION, summary).profile
    if (length := len(target.sequence)) > WINDOW:
        prediction.warnings.append(
            f"the chain was read in windows of {WINDOW:,} residues: pairs more than "
            f"{reach(length)} apart were not examined, and score 0"
        )
    return prediction


def _cmappro(target: Target, settings: Settings, course: Course) -> Prediction:
    profile = decoy_recipes.profile_of(target, settings, course)
    result = course.run(CMAPPRO, CmapproRequest(target.sequence, profile))
    prediction = Prediction.of(
        target, settings, ContactMap(target.sequence, result.score)
    )
    prediction.elements = result.elements
    if profile.neff > 1:
        prediction.profile = profile
    else:
        prediction.warnings.append(
            "with no homologues the profile is only substitution pseudocounts, "
            "and cmappro is much less precise; give an alignment, or use fusion"
        )
    return prediction


def _coevolution(target: Target, settings: Settings, runner: Runner) -> Prediction:
    request = CoevolutionRequest(
        target.alignment,
        settings.method,
        settings.seed,
        target.chains.breaks,
        potts=settings.potts and settings.method is Method.GREMLIN,
    )
    result = runner.run(COEVOLUTION, request)
    assert result.score is not None
    prediction = Prediction.of(
        target, settings, ContactMap(target.sequence, result.score)
    )
    prediction.profile, prediction.potts = result.profile, result.potts
    if result.profile.neff < len(target.sequence):
        prediction.warnings.append(
            f"Neff is {result.profile.neff:.1f}, less than the length: too few "
            f"distinct homologues for {settings.method} to be trusted; try fusion"
        )
    return prediction
