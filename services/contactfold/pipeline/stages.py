"""The stages as a recipe sees them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from contactfold.alignment import stage as alignment
from contactfold.classification import stage as classification
from contactfold.coevolution import stage as coevolution
from contactfold.options import Hardware

Request = TypeVar("Request")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Stage(Generic[Request, Result]):
    """A stateless step: its result depends on its request alone.

    Attributes:
        memory: Estimates the most bytes that `compute` holds at once.
    """

    name: str
    compute: Callable[[Request, Hardware], Result]
    memory: Callable[[Request], int]
    warm_up: Callable[[Hardware], None]


ALIGNMENT = Stage("alignment", alignment.align, alignment.memory, alignment.warm_up)
COEVOLUTION = Stage(
    "coevolution", coevolution.coevolve, coevolution.memory, coevolution.warm_up
)
CLASSIFICATION = Stage(
    "classification",
    classification.classify,
    classification.memory,
    classification.warm_up,
)
STAGES: tuple[Stage[Any, Any], ...] = (ALIGNMENT, COEVOLUTION, CLASSIFICATION)


class Runner(Protocol):
    """Gets a stage's result: here, from a service, or from an earlier attempt."""

    def run(self, stage: Stage[Request, Result], request: Request) -> Result:
        """Return the result of `request`."""


@dataclass(frozen=True)
class Embedded:
    """Runs every stage in this process."""

    hardware: Hardware

    def run(self, stage: Stage[Request, Result], request: Request) -> Result:
        return stage.compute(request, self.hardware)
