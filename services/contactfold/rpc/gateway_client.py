"""The gateway's methods, with retries, in our own types."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

from contactfold import progress
from contactfold.alignment.stage import Hits
from contactfold.errors import NotFoundError, UnavailableError
from contactfold.options import JobState, Search, Settings
from contactfold.pipeline.effects import Effects
from contactfold.pipeline.homologues import Homologues
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import ALIGNMENT
from contactfold.protein.target import Target
from contactfold.rpc.addresses import Address
from contactfold.rpc.codecs import CODECS
from contactfold.rpc.connection import Connection
from contactfold.rpc.effects import decode_effects
from contactfold.rpc.messages import to_options, to_search
from contactfold.rpc.predictions import WHOLE, decode_prediction
from contactfold.rpc.retry import retrying
from contactfold.rpc.security import Credentials
from contactfold.rpc.targets import encode_target
from contactfold.v1 import gateway_pb2 as pb
from contactfold.v1.gateway_pb2_grpc import GatewayServiceStub

_BUSY_SECONDS = 3600


@dataclass(frozen=True)
class Job:
    """A job on a server, as it stood when asked.

    Attributes:
        activity: What it was doing, if it was running.
        error: Why it failed, if it did.
    """

    id: str
    name: str
    state: JobState
    activity: str
    error: str
    created: datetime
    ended: datetime | None


class GatewayClient:
    """A connection to a gateway. Safe to share between threads.

    Args:
        address: `HOST:PORT`.
        credentials: By default, those in the environment.
        retry_seconds: How long to keep trying a server that is away. One that is
            only busy is tried for an hour.
    """

    def __init__(
        self,
        address: str,
        credentials: Credentials | None = None,
        *,
        retry_seconds: float = 30,
    ) -> None:
        self._connection = Connection(
            Address.parse("server", address),
            credentials or Credentials.from_environment(),
        )
        self._stub = GatewayServiceStub(self._connection.channel)
        self._retry_seconds = retry_seconds

    @property
    def address(self) -> str:
        """The gateway's `HOST:PORT`."""
        return str(self._connection.address)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the connection and its open calls. Jobs go on."""
        self._connection.channel.close()

    def predict_target(self, target: Target, settings: Settings) -> Prediction:
        """Predict a target that has been read, while waiting."""
        head = pb.PredictRequest(options=to_options(settings), view=WHOLE)
        return self._receive(
            self._stub.Predict, partial(_upload, head, target), decode_prediction
        )

    def align_target(self, target: Target, search: Search) -> Homologues:
        """Search one of the server's databases, while waiting."""
        decode = CODECS[ALIGNMENT.name].decode_result

        def find(sequence: str) -> Hits:
            request = pb.FindHomologuesRequest(
                sequence=sequence, search=to_search(search)
            )
            hits: Hits = self._receive(
                self._stub.FindHomologues, lambda: request, decode
            )
            return hits

        return Homologues.of(target, search, [*map(find, target.parts)])

    def scan_target(self, target: Target, settings: Settings) -> Effects:
        """Score every substitution of a target that has been read, while waiting."""
        head = pb.ScanMutationsRequest(options=to_options(settings), arrays=True)
        return self._receive(
            self._stub.ScanMutations, partial(_upload, head, target), decode_effects
        )

    def submit_target(
        self, target: Target, settings: Settings, idempotency_key: str | None = None
    ) -> Job:
        """Store a target that has been read as a job."""
        key = idempotency_key or uuid.uuid4().hex
        head = pb.SubmitJobRequest(options=to_options(settings), idempotency_key=key)
        call = partial(self._connection.call, self._stub.SubmitJob)
        return _job(self._retrying(lambda: call(_upload(head, target))).job)

    def job(self, job_id: str) -> Job:
        """Return a job as it stands."""
        return _job(self._call(self._stub.GetJob, pb.GetJobRequest(id=job_id)).job)

    def jobs(self) -> Iterator[Job]:
        """Yield all of the caller's jobs, newest first."""
        request = pb.ListJobsRequest()
        while True:
            page = self._call(self._stub.ListJobs, request)
            yield from map(_job, page.jobs)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def wait(self, job_id: str) -> Job:
        """Return a job once it has ended, however often the gateway restarts."""
        while True:
            job = self._retrying(partial(self._watch, job_id))
            if job.state.has_ended:
                return job

    def result(self, job_id: str) -> Prediction:
        """Wait for a job, and fetch its prediction."""
        self.wait(job_id)
        request = pb.GetJobResultRequest(id=job_id, view=WHOLE)
        return self._receive(
            self._stub.GetJobResult, lambda: request, decode_prediction
        )

    def cancel(self, job_id: str) -> Job:
        """Stop a job, unless it has ended."""
        return _job(
            self._call(self._stub.CancelJob, pb.CancelJobRequest(id=job_id)).job
        )

    def delete(self, job_id: str) -> None:
        """Remove a job and its result, stopping it if need be."""
        self.job(job_id)
        with suppress(NotFoundError):  # A retry may find its own work done.
            self._call(self._stub.DeleteJob, pb.DeleteJobRequest(id=job_id))

    def _watch(self, job_id: str) -> Job:
        """Return the last state heard; after one, a lost stream is no failure."""
        request, latest = pb.WatchJobRequest(id=job_id), None
        try:
            with self._connection.stream(self._stub.WatchJob, request) as responses:
                for response in responses:
                    latest, report = response.job, response.job.progress
                    progress.report(
                        report.activity or "queued", report.done, report.total
                    )
        except UnavailableError:
            if latest is None:
                raise
        assert latest is not None
        return _job(latest)

    def _call(self, method: Callable[..., Any], request: Any) -> Any:
        return self._retrying(partial(self._connection.call, method, request))

    def _receive[Result](
        self, method: Any, request: Callable[[], Any], decode: Callable[[Any], Result]
    ) -> Result:
        def attempt() -> Result:
            with self._connection.stream(method, request()) as responses:
                return decode(responses)

        return self._retrying(attempt)

    def _retrying[Result](self, attempt: Callable[[], Result]) -> Result:
        return retrying(
            attempt, unavailable_seconds=self._retry_seconds, busy_seconds=_BUSY_SECONDS
        )


def _upload(head: Any, target: Target) -> Iterator[Any]:
    inputs = encode_target(target)
    head.input.CopyFrom(next(inputs))
    yield head
    yield from (type(head)(input=piece) for piece in inputs)


def _job(job: pb.Job) -> Job:
    return Job(
        id=job.id,
        name=job.name,
        state=JobState[pb.JobState.Name(job.state).removeprefix("JOB_STATE_")],
        activity=job.progress.activity,
        error=job.error,
        created=job.create_time.ToDatetime(UTC),
        ended=job.end_time.ToDatetime(UTC) if job.HasField("end_time") else None,
    )
