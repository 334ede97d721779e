"""One run of one job, inside its DBOS workflow."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from typing import Any

from dbos import DBOS
from google.protobuf.message import Message

from contactfold import progress
from contactfold.errors import ContactfoldError, UnavailableError
from contactfold.gateway.store import INPUT, JobStore, digest
from contactfold.options import JobState, Settings
from contactfold.pipeline import recipes
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import Runner, Stage
from contactfold.protein.target import Target
from contactfold.rpc.allowance import InputPool
from contactfold.rpc.calls import Call, serving
from contactfold.rpc.codecs import CODECS
from contactfold.rpc.messages import from_options, to_options
from contactfold.rpc.predictions import WHOLE, encode_prediction
from contactfold.rpc.retry import retrying
from contactfold.rpc.statuses import public_message
from contactfold.rpc.targets import decode_target, encode_target
from contactfold.v1.gateway_pb2 import GetJobResultResponse, SubmitJobRequest

_log = logging.getLogger(__name__)
_SECONDS_BETWEEN_REPORTS = 0.5


def stored_request(target: Target, settings: Settings) -> list[Message]:
    """Return a job's input as it is kept: already read, so it can never be refused."""
    requests = [SubmitJobRequest(input=piece) for piece in encode_target(target)]
    requests[0].options.CopyFrom(to_options(settings))
    return list(requests)


@dataclass
class JobRun:
    """Runs a job's recipe, keeping each stage's result so that a later run resumes.

    Attributes:
        stopping: Set when the gateway shuts down, and its failures are not the job's.
    """

    job_id: str
    store: JobStore
    runner: Runner
    stopping: Event
    _last_report: float = field(default=0.0, init=False)

    def execute(self) -> None:
        """Take the job to its end. One that has ended already is left as it is."""
        try:
            job = retrying(partial(self.store.get, self.job_id))
            with serving(Call(job.owner, "jobs", self.job_id)):
                with progress.listening(self._report):
                    prediction = self._predict()
                retrying(partial(self._succeed, prediction))
        except Exception as error:
            if self.stopping.is_set():
                Event().wait()  # Returning would tell DBOS that the work is done.
            if not isinstance(error, ContactfoldError):
                _log.exception("a job failed", extra={"fields": {"job": self.job_id}})
            cause = public_message(error)
            retrying(partial(self.store.end, self.job_id, JobState.FAILED, error=cause))

    def run[Request, Result](
        self, stage: Stage[Request, Result], request: Request
    ) -> Result:
        codec = CODECS[stage.name]
        key = f"{stage.name}/{digest(codec.encode_request(request))}"
        computed: list[Result] = []

        def ensure_stored() -> None:
            if not retrying(partial(self.store.messages, self.job_id, key)):
                computed.append(result := self.runner.run(stage, request))
                retrying(
                    lambda: self.store.put(
                        self.job_id, key, codec.encode_result(result)
                    )
                )

        if stage.is_sharded:  # They end in no fixed order, which DBOS cannot replay.
            ensure_stored()
        else:
            _durable_step(key, ensure_stored)
        if computed:
            return computed[0]
        stored: Result = codec.decode_result(self._read(key, codec.response_type))
        return stored

    def width(self, stage: Stage[Any, Any]) -> int:
        return self.runner.width(stage)

    def _predict(self) -> Prediction:
        retrying(partial(self.store.report, self.job_id, "starting", 0, 1))
        self._last_report = time.monotonic()
        requests = list(self._read(INPUT, SubmitJobRequest))
        with InputPool().allowance() as unlimited:
            target = decode_target((one.input for one in requests), unlimited)
        settings = from_options(requests[0].options)
        del requests
        return recipes.predict(target, settings, self)

    def _read(self, key: str, message_type: type) -> Iterator[Any]:
        return retrying(partial(self.store.read, self.job_id, key, message_type))

    def _succeed(self, prediction: Prediction) -> None:
        parts = encode_prediction(prediction, WHOLE)
        result = (GetJobResultResponse(**part) for part in parts)
        self.store.end(self.job_id, JobState.SUCCEEDED, result=result)

    def _report(self, activity: str, done: int, total: int) -> None:
        """Record progress now and then, which is also how a cancellation arrives."""
        if time.monotonic() - self._last_report > _SECONDS_BETWEEN_REPORTS:
            self._last_report = time.monotonic()
            with suppress(UnavailableError):
                self.store.report(self.job_id, activity, done, total)


def _durable_step(reference: str, work: Callable[[], None]) -> None:
    """Have DBOS record that the value `reference` is stored, running `work` if not.

    DBOS replays steps by position. All of ours have one name, so the steps of another
    recipe replay without complaint, and are passed over for naming other values.
    """
    failures: list[Exception] = []

    def step() -> str:
        try:
            work()
        except Exception as error:  # DBOS would store it, and raise it on every replay.
            failures.append(error)
            return ""
        return reference

    while DBOS.run_step({"name": "stage"}, step) != reference:
        if failures:
            raise failures[0]
