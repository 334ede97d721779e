"""From a target to a prediction."""

import time
from dataclasses import dataclass, field

from contactfold import limits
from contactfold.classification.stage import ClassificationRequest
from contactfold.classification.windows import WINDOW, reach
from contactfold.coevolution.stage import CoevolutionRequest
from contactfold.errors import InputError
from contactfold.options import Method, Settings
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import (
    CLASSIFICATION,
    COEVOLUTION,
    Request,
    Result,
    Runner,
    Stage,
)
from contactfold.protein.contacts import ContactMap
from contactfold.protein.target import Target


def check(target: Target, settings: Settings) -> None:
    """Refuse, before any work is queued, a target that the method cannot take."""
    if settings.method is Method.FUSION:
        return
    if target.alignment.depth == 1:
        raise InputError(
            f"method: {settings.method} needs an alignment of homologues, and "
            f"{target.name} is only a query; give one, or use fusion"
        )
    CoevolutionRequest(target.alignment, settings.method, settings.seed)


def predict(target: Target, settings: Settings, runner: Runner) -> Prediction:
    """Run the recipe of `settings.method`."""
    check(target, settings)
    timed = _Timed(runner)
    recipe = _fusion if settings.method is Method.FUSION else _coevolution
    prediction = recipe(target, settings, timed)
    prediction.seconds.update(timed.seconds)
    if target.alignment.depth > limits.MAX_WEIGHED_ROWS:
        prediction.warnings.append(
            f"a random {limits.MAX_WEIGHED_ROWS:,} of the alignment's rows were used"
        )
    return prediction


def _fusion(target: Target, settings: Settings, runner: Runner) -> Prediction:
    request = ClassificationRequest(target.sequence, settings.model)
    result = runner.run(CLASSIFICATION, request)
    prediction = Prediction.of(
        target, settings, ContactMap(target.sequence, result.score)
    )
    prediction.distogram = result.distogram
    prediction.runtime[CLASSIFICATION.name] = result.runtime
    if target.alignment.depth > 1:
        summary = CoevolutionRequest(target.alignment, None, settings.seed)
        prediction.profile = runner.run(COEVOLUTION, summary).profile
        prediction.warnings.append(
            "fusion used only the query, not the alignment's other rows; "
            "method gremlin reads them"
        )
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
