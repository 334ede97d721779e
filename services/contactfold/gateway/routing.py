"""Sends each stage of a recipe to this process or to its workers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from contactfold.errors import ContactfoldError, PreconditionError
from contactfold.pipeline.stages import Request, Result, Runner, Stage
from contactfold.rpc.remote import WorkerLostError, Workers
from contactfold.rpc.retry import retrying

# A request that has outlived this many workers is taken to be what kills them.
_MAX_WORKERS_LOST = 8
_DIRECT_SECONDS_UNAVAILABLE = 10


@dataclass(frozen=True)
class Router:
    """Runs a stage once, wherever it is served."""

    local: Runner
    local_stages: Collection[str]
    workers: Mapping[str, Workers[Any, Any]]

    def run(self, stage: Stage[Request, Result], request: Request) -> Result:
        if stage.name in self.local_stages:
            return self.local.run(stage, request)
        if stage.name not in self.workers:
            raise PreconditionError(f"this gateway was given no {stage.name} worker")
        result: Result = self.workers[stage.name].run(request)
        return result


@dataclass(frozen=True)
class Patient:
    """For jobs: waits out busy and absent workers, for as long as it takes."""

    runner: Runner

    def run(self, stage: Stage[Request, Result], request: Request) -> Result:
        lost = 0

        def attempt() -> Result:
            nonlocal lost
            try:
                return self.runner.run(stage, request)
            except WorkerLostError as error:
                lost += 1
                if lost == _MAX_WORKERS_LOST:
                    cause = f"{lost} {stage.name} workers died on it: out of memory?"
                    raise ContactfoldError(cause) from error
                raise

        return retrying(attempt)


@dataclass
class Direct:
    """For one direct call: refused at once if there is no room, but never halfway."""

    runner: Runner
    has_begun: bool = False

    def run(self, stage: Stage[Request, Result], request: Request) -> Result:
        if not self.has_begun:
            self.has_begun = True
            return self.runner.run(stage, request)
        return retrying(
            lambda: self.runner.run(stage, request),
            unavailable_seconds=_DIRECT_SECONDS_UNAVAILABLE,
        )
