"""The stages as a recipe sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from contactfold.alignment import stage as alignment
from contactfold.classification import stage as fusion
from contactfold.classification import substitutions
from contactfold.classification.cmappro import stage as cmappro
from contactfold.classification.epcmap import stage as svm
from contactfold.classification.local import stage as local
from contactfold.coevolution import stage as coevolution
from contactfold.decoys import stage as decoys
from contactfold.featurization import stage as featurization
from contactfold.options import Hardware, Service
from contactfold.refinement import stage as refinement


@dataclass(frozen=True)
class Stage[Request, Result]:
    """A stateless step: its result depends on its request alone.

    Attributes:
        service: Which servers run it.
        memory: Estimates the most bytes that `compute` holds at once.
        is_sharded: Whether a recipe sends many requests at once.
    """

    name: str
    service: Service
    compute: Callable[[Request, Hardware], Result]
    memory: Callable[[Request], int]
    warm_up: Callable[[Hardware], None]
    is_sharded: bool = False


def _stage[Request, Result](
    service: Service,
    module: Any,
    compute: Callable[[Request, Hardware], Result],
    name: str | None = None,
    *,
    is_sharded: bool = False,
) -> Stage[Request, Result]:
    name = name or service.value
    return Stage(name, service, compute, module.memory, module.warm_up, is_sharded)


ALIGNMENT = _stage(Service.ALIGNMENT, alignment, alignment.align)
COEVOLUTION = _stage(Service.COEVOLUTION, coevolution, coevolution.coevolve)
CLASSIFICATION = _stage(Service.CLASSIFICATION, fusion, fusion.classify)
LOCAL = _stage(Service.CLASSIFICATION, local, local.predict_local, "local")
SVM = _stage(Service.CLASSIFICATION, svm, svm.judge, "svm")
CMAPPRO = _stage(Service.CLASSIFICATION, cmappro, cmappro.predict_cmappro, "cmappro")
SUBSTITUTIONS = _stage(
    Service.CLASSIFICATION,
    substitutions,
    substitutions.score_substitutions,
    "substitutions",
)
DECOYS = _stage(Service.DECOYS, decoys, decoys.assemble, is_sharded=True)
RESCORING = _stage(Service.DECOYS, decoys, decoys.rescore, "rescoring")
FEATURIZATION = _stage(Service.FEATURIZATION, featurization, featurization.featurize)
REFINEMENT = _stage(Service.REFINEMENT, refinement, refinement.refine)


class Runner(Protocol):
    """Gets a stage's result: here, from a service, or from an earlier attempt."""

    def run[Request, Result](
        self, stage: Stage[Request, Result], request: Request
    ) -> Result:
        """Return the result of `request`."""

    def width(self, stage: Stage[Any, Any]) -> int:
        """Return how many requests at once keep the stage's cores busy just now."""


@dataclass(frozen=True)
class Embedded:
    """Runs every stage in this process."""

    hardware: Hardware

    def run[Request, Result](
        self, stage: Stage[Request, Result], request: Request
    ) -> Result:
        return stage.compute(request, self.hardware)

    def width(self, stage: Stage[Any, Any]) -> int:
        return self.hardware.threads
