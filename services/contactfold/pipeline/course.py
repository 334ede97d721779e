"""One target's way through the stages."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from contactfold.pipeline.backlog import owing
from contactfold.pipeline.stages import Runner, Stage
from contactfold.threads import as_room_allows


@dataclass
class Course:
    """Runs stages, and keeps the record of each by its name.

    Attributes:
        seconds: The time of all its calls.
        runtime: What computed the last.
    """

    runner: Runner
    seconds: dict[str, float] = field(default_factory=dict)
    runtime: dict[str, dict[str, str]] = field(default_factory=dict)

    def run[Request, Result](
        self, stage: Stage[Request, Result], request: Request
    ) -> Result:
        """Return the result of one request."""
        with self._timed(stage), owing(stage.service, 1):
            return self._noted(stage, self.runner.run(stage, request))

    def run_all[Request, Result](
        self, stage: Stage[Request, Result], requests: Sequence[Request]
    ) -> list[Result]:
        """Spread shards over the cores or workers that there are at each moment."""
        with self._timed(stage), owing(stage.service, len(requests)) as settle:

            def work(request: Request) -> Result:
                result = self.runner.run(stage, request)
                settle()
                return result

            width = partial(self.width, stage)
            results = as_room_allows(stage.name, work, requests, width)
        return [self._noted(stage, result) for result in results]

    def width(self, stage: Stage[Any, Any]) -> int:
        """See `Runner`."""
        return self.runner.width(stage)

    def _noted[Result](self, stage: Stage[Any, Result], result: Result) -> Result:
        self.runtime[stage.name] = result.runtime  # type: ignore[attr-defined]
        return result

    @contextmanager
    def _timed(self, stage: Stage[Any, Any]) -> Iterator[None]:
        start = time.perf_counter() - self.seconds.get(stage.name, 0)
        yield
        self.seconds[stage.name] = round(time.perf_counter() - start, 3)
