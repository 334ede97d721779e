"""Sends each stage of a recipe to this process or to its workers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from contactfold.errors import ContactfoldError, PreconditionError
from contactfold.pipeline.stages import Runner, Stage
from contactfold.rpc.codecs import CODECS
from contactfold.rpc.remote import WorkerLostError, Workers
from contactfold.rpc.retry import retrying

# A request that has outlived this many workers is taken to be what kills them.
_MAX_WORKERS_LOST = 8
_DIRECT_SECONDS_UNAVAILABLE = 10


@dataclass(frozen=True)
class Router:
    """Runs a stage once, wherever it is served."""

    local: Runner
    local_services: Collection[str]
    workers: Mapping[str, Workers]

    def run[Request, Result](
        self, stage: Stage[Request, Result], request: Request
    ) -> Result:
        if stage.service in self.local_services:
            return self.local.run(stage, request)
        result: Result = self._workers(stage).run(CODECS[stage.name], request)
        return result

    def width(self, stage: Stage[Any, Any]) -> int:
        if stage.service in self.local_services:
            return self.local.width(stage)
        return self._workers(stage).width

    def _workers(self, stage: Stage[Any, Any]) -> Workers:
        if stage.service not in self.workers:
            raise PreconditionError(f"this gateway was given no {stage.service} worker")
        return self.workers[stage.service]


@dataclass
class _Relay:
    runner: Runner

    def width(self, stage: Stage[Any, Any]) -> int:
        return self.runner.width(stage)


class Patient(_Relay):
    """For jobs: waits out busy and absent workers, for as long as it takes."""

    def run[Request, Result](
        self, stage: Stage[Request, Result], request: Request
    ) -> Result:
        lost = 0

        def attempt() -> Result:
            nonlocal lost
            try:
                return self.runner.run(stage, request)
            except WorkerLostError as error:
                lost += 1
                if lost == _MAX_WORKERS_LOST:
                    cause = f"{lost} {stage.service} workers died on it: out of memory?"
                    raise ContactfoldError(cause) from error
                raise

        return retrying(attempt)


@dataclass
class Direct(_Relay):
    """For one direct call: refused at once if there is no room, but never halfway."""

    has_begun: bool = False

    def run[Request, Result](
        self, stage: Stage[Request, Result], request: Request
    ) -> Result:
        if not self.has_begun:
            self.has_begun = True
            return self.runner.run(stage, request)
        return retrying(
            lambda: self.runner.run(stage, request),
            unavailable_seconds=_DIRECT_SECONDS_UNAVAILABLE,
        )
