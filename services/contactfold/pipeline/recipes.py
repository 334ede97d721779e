"""From a target to a prediction."""

import time
from dataclasses import dataclass, field

from contactfold import limits
from contactfold.alignment.stage import AlignmentRequest
from contactfold.classification.stage import ClassificationRequest
from contactfold.classification.windows import WINDOW, reach
from contactfold.coevolution.stage import CoevolutionRequest
from contactfold.errors import InputError
from contactfold.options import Method, Search, Settings
from contactfold.pipeline.homologues import Homologues
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import (
    ALIGNMENT,
    CLASSIFICATION,
    COEVOLUTION,
    Request,
    Result,
    Runner,
    Stage,
)
from contactfold.profiles.thinning import diverse_rows
from contactfold.protein.contacts import ContactMap
from contactfold.protein.target import Target


def check(target: Target, settings: Settings) -> None:
    """Refuse, before any work is queued, a target that the method cannot take."""
    if settings.method is not Method.FUSION:
        CoevolutionRequest(target.alignment, settings.method, settings.seed)
    if not settings.search:
        _check_depth(target, settings.method, "give one, or search a database")


def predict(target: Target, settings: Settings, runner: Runner) -> Prediction:
    """Search if asked to, and run the recipe of `settings.method`."""
    check(target, settings)
    timed, runtime = _Timed(runner), {}
    if settings.search:
        homologues = align(target, settings.search, timed)
        target, runtime[ALIGNMENT.name] = homologues.target, homologues.runtime
        _check_depth(target, settings.method, "the search found none")
    recipe = _fusion if settings.method is Method.FUSION else _coevolution
    prediction = recipe(target, settings, timed)
    prediction.seconds.update(timed.seconds)
    prediction.runtime.update(runtime)
    if target.alignment.depth > (most := limits.weighed_rows(len(target.sequence))):
        prediction.warnings.append(
            f"the alignment was thinned: at most {most:,} diverse rows were used"
        )
    return prediction


def align(target: Target, search: Search, runner: Runner) -> Homologues:
    """Find the homologues of a target's query."""
    hits = runner.run(ALIGNMENT, AlignmentRequest(target.sequence, search))
    return Homologues.of(target, search, hits)


def _check_depth(target: Target, method: Method, remedy: str) -> None:
    if method is not Method.FUSION and target.alignment.depth == 1:
        raise InputError(
            f"method: {method} needs an alignment of homologues, and {target.name} "
            f"is only a query; {remedy}. fusion needs none"
        )


def _fusion(target: Target, settings: Settings, runner: Runner) -> Prediction:
    alignment = target.alignment
    few = diverse_rows(alignment, limits.MAX_FUSED_ROWS, settings.seed)
    result = runner.run(CLASSIFICATION, ClassificationRequest(few, settings.model))
    prediction = Prediction.of(
        target, settings, ContactMap(target.sequence, result.score)
    )
    prediction.distogram = result.distogram
    prediction.profile = result.profile if few is alignment else None
    if alignment.depth > 1 and not prediction.profile:
        summary = CoevolutionRequest(alignment, None, settings.seed)
        prediction.profile = runner.run(COEVOLUTION, summary).profile
    prediction.runtime[CLASSIFICATION.name] = result.runtime
    if (length := len(target.sequence)) > WINDOW:
        prediction.warnings.append(
            f"the chain was read in windows of {WINDOW:,} residues: pairs more than "
            f"{reach(length)} apart were not examined, and score 0"
        )
    return prediction


def _coevolution(target: Target, settings: Settings, runner: Runner) -> Prediction:
    request = CoevolutionRequest(target.alignment, settings.method, settings.seed)
    result = runner.run(COEVOLUTION, request)
    assert result.score is not None
    prediction = Prediction.of(
        target, settings, ContactMap(target.sequence, result.score)
    )
    prediction.profile = result.profile
    prediction.runtime[COEVOLUTION.name] = result.runtime
    if result.profile.neff < len(target.sequence):
        prediction.warnings.append(
            f"Neff is {result.profile.neff:.1f}, less than the length: too few "
            f"distinct homologues for {settings.method} to be trusted; try fusion"
        )
    return prediction


@dataclass
class _Timed:
    runner: Runner
    seconds: dict[str, float] = field(default_factory=dict)

    def run(self, stage: Stage[Request, Result], request: Request) -> Result:
        start = time.perf_counter()
        result = self.runner.run(stage, request)
        self.seconds[stage.name] = round(time.perf_counter() - start, 3)
        return result
