"""The gateway's gRPC methods."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import grpc

from contactfold.alignment.stage import AlignmentRequest
from contactfold.errors import InputError, PreconditionError, UnavailableError
from contactfold.formats.mutants import parse_mutants
from contactfold.formats.sequences import parse_sequence
from contactfold.formats.source import Source
from contactfold.formats.targets import safe_name
from contactfold.gateway.job_run import stored_request
from contactfold.gateway.routing import Direct
from contactfold.gateway.scheduler import Scheduler
from contactfold.gateway.store import RESULT, JobRow
from contactfold.options import Format, JobState, Settings, check_range, choose_formats
from contactfold.pipeline import recipes
from contactfold.pipeline.effect_files import effect_files
from contactfold.pipeline.exports import check_formats
from contactfold.pipeline.loading import prediction_from
from contactfold.pipeline.mutation_recipes import scan
from contactfold.pipeline.stages import ALIGNMENT, Runner
from contactfold.protein.target import Target
from contactfold.rpc import predictions
from contactfold.rpc.allowance import Allowance, InputPool
from contactfold.rpc.arrays import CHUNK_BYTES
from contactfold.rpc.calls import this_call
from contactfold.rpc.codecs import CODECS
from contactfold.rpc.effects import encode_effects
from contactfold.rpc.exported import file_parts, files_in_view, memory_for_files
from contactfold.rpc.messages import from_options, from_search
from contactfold.rpc.streaming import with_progress
from contactfold.rpc.targets import decode_target
from contactfold.v1 import gateway_pb2 as pb
from contactfold.v1.common_pb2 import Progress
from contactfold.v1.gateway_pb2_grpc import GatewayServiceServicer

Context = grpc.ServicerContext

SERVICE = pb.DESCRIPTOR.services_by_name["GatewayService"].full_name
_DEFAULT_PAGE, _LARGEST_PAGE = 100, 500
_MAX_KEY_CHARACTERS = 200
_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.02, 0.5


@dataclass(frozen=True)
class Gateway(GatewayServiceServicer):
    """Translates; `protos/contactfold/v1/gateway.proto` documents each method."""

    runner: Runner
    scheduler: Scheduler
    inputs: InputPool

    def Predict(
        self, requests: Iterator[pb.PredictRequest], context: Context
    ) -> Iterator[pb.PredictResponse]:
        head = next(requests, pb.PredictRequest())
        predictions.check_view(head.view)
        with self.inputs.allowance() as allowance:
            target, settings = _read(head, requests, allowance)
            formats = choose_formats(head.view.formats)
            check_formats(formats, settings, len(target.sequence))
            settings = replace(
                settings, potts=settings.potts or Format.POTTS in formats
            )
            native = predictions.native_in(head.view, allowance)
            allowance.claim(memory_for_files(head.view, len(target.sequence)))
            work = partial(recipes.predict, target, settings, Direct(self.runner))
            prediction = yield from with_progress(work, pb.PredictResponse, context)
            predictions.evaluate(prediction, native)
            for part in predictions.encode_prediction(prediction, head.view):
                yield pb.PredictResponse(**part)

    def ScanMutations(
        self, requests: Iterator[pb.ScanMutationsRequest], context: Context
    ) -> Iterator[pb.ScanMutationsResponse]:
        head = next(requests, pb.ScanMutationsRequest())
        with self.inputs.allowance() as allowance:
            target = decode_target(
                (one.input for one in chain([head], requests)), allowance
            )
            chosen = parse_mutants(head.mutants, target.sequence, target.chains)
            work = partial(
                scan, target, from_options(head.options), Direct(self.runner)
            )
            effects = yield from with_progress(work, pb.ScanMutationsResponse, context)
        files = file_parts(effect_files(effects) if head.files else {})
        for part in chain(
            encode_effects(effects, chosen, as_arrays=head.arrays), files
        ):
            yield pb.ScanMutationsResponse(**part)

    def ConvertContacts(
        self, requests: Iterator[pb.ConvertContactsRequest], context: Context
    ) -> Iterator[pb.ConvertContactsResponse]:
        head, content = next(requests, pb.ConvertContactsRequest()), io.BytesIO()
        predictions.check_view(head.view)
        query = parse_sequence(head.sequence) if head.sequence else None
        with self.inputs.allowance("file") as allowance:
            for request in chain([head], requests):
                allowance.reserve(len(request.file.data))
                content.write(request.file.data)
            source = Source(
                safe_name(head.file.name), content.getvalue(), allowance.limit
            )
            with allowance.expanding(content.tell()):
                prediction = prediction_from(source.stem, source, query)
            predictions.evaluate(
                prediction, predictions.native_in(head.view, allowance)
            )
            allowance.claim(memory_for_files(head.view, len(prediction.sequence)))
            for part in file_parts(files_in_view(prediction, head.view)):
                yield pb.ConvertContactsResponse(**part)

    def FindHomologues(
        self, request: pb.FindHomologuesRequest, context: Context
    ) -> Iterator[pb.FindHomologuesResponse]:
        sequence, _, chains = parse_sequence(request.sequence)
        if chains.breaks:
            raise InputError("sequence: give one chain at a time")
        asked = AlignmentRequest(sequence, from_search("search", request.search))
        work = partial(self.runner.run, ALIGNMENT, asked)
        hits = yield from with_progress(work, pb.FindHomologuesResponse, context)
        yield from CODECS[ALIGNMENT.name].encode_result(hits, pb.FindHomologuesResponse)

    def SubmitJob(
        self, requests: Iterator[pb.SubmitJobRequest], context: Context
    ) -> pb.SubmitJobResponse:
        head = next(requests, pb.SubmitJobRequest())
        key = head.idempotency_key
        if len(key) > _MAX_KEY_CHARACTERS or not key.isprintable():
            most = f"at most {_MAX_KEY_CHARACTERS} printable characters"
            raise InputError(f"idempotency_key: {most}")
        with self.inputs.allowance() as allowance:
            target, settings = _read(head, requests, allowance)
            request = stored_request(target, settings)
            job = self.scheduler.store.create(
                this_call().caller, key, target.name, request
            )
        if job.ended is None:
            self.scheduler.enqueue(job)
        return pb.SubmitJobResponse(job=_message(job))

    def GetJob(self, request: pb.GetJobRequest, context: Context) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=_message(self._own(request.id)))

    def WatchJob(
        self, request: pb.WatchJobRequest, context: Context
    ) -> Iterator[pb.WatchJobResponse]:
        sent, pause = None, _FIRST_POLL_SECONDS
        while context.is_active():
            job = self._own(request.id)
            if job != sent:
                yield pb.WatchJobResponse(job=_message(sent := job))
            if job.ended is not None:
                return
            if self.scheduler.stopping.wait(pause):
                raise UnavailableError("the gateway is stopping; watch again")
            pause = min(1.2 * pause, _LONGEST_POLL_SECONDS)

    def ListJobs(
        self, request: pb.ListJobsRequest, context: Context
    ) -> pb.ListJobsResponse:
        check_range("page_size", request.page_size, 0)
        size, token = (
            min(request.page_size or _DEFAULT_PAGE, _LARGEST_PAGE),
            request.page_token,
        )
        if token and not (token.isdecimal() and len(token) < 19):
            raise InputError("page_token: not one that ListJobs returned")
        before = int(token) if token else None
        jobs = self.scheduler.store.page(this_call().caller, before, size + 1)
        return pb.ListJobsResponse(
            jobs=map(_message, jobs[:size]),
            next_page_token=str(jobs[size - 1].number) if len(jobs) > size else "",
        )

    def CancelJob(
        self, request: pb.CancelJobRequest, context: Context
    ) -> pb.CancelJobResponse:
        self.scheduler.store.end(self._own(request.id).id, JobState.CANCELLED)
        return pb.CancelJobResponse(job=_message(self._own(request.id)))

    def DeleteJob(
        self, request: pb.DeleteJobRequest, context: Context
    ) -> pb.DeleteJobResponse:
        self.scheduler.store.delete(self._own(request.id).id)
        return pb.DeleteJobResponse()

    def GetJobResult(
        self, request: pb.GetJobResultRequest, context: Context
    ) -> Iterator[pb.GetJobResultResponse]:
        predictions.check_view(request.view)
        job = self._own(request.id)
        if job.state != JobState.SUCCEEDED:
            why = f"{job.state}: {job.error}" if job.error else job.state
            raise PreconditionError(f"job {job.id} has no result; its state is {why}")
        store = self.scheduler.store
        with self.inputs.allowance() as allowance:
            # The result is held packed, unpacked, and once more while it is ranked.
            allowance.claim(3 * CHUNK_BYTES * store.messages(job.id, RESULT))
            stored = store.read(job.id, RESULT, pb.GetJobResultResponse)
            prediction = predictions.decode_prediction(stored)
            predictions.evaluate(
                prediction, predictions.native_in(request.view, allowance)
            )
            allowance.claim(memory_for_files(request.view, len(prediction.sequence)))
            for part in predictions.encode_prediction(prediction, request.view):
                yield pb.GetJobResultResponse(**part)

    def _own(self, job_id: str) -> JobRow:
        return self.scheduler.store.get(job_id, this_call().caller)


def _read(
    head: Any, rest: Iterator[Any], allowance: Allowance
) -> tuple[Target, Settings]:
    settings = from_options(head.options)
    inputs = (request.input for request in chain([head], rest))
    target = decode_target(inputs, allowance)
    recipes.check(target, settings)
    return target, settings


def _message(job: JobRow) -> pb.Job:
    message = pb.Job(
        id=job.id,
        name=job.name,
        state=pb.JobState.Value(f"JOB_STATE_{JobState(job.state).name}"),
        error=job.error,
    )
    if job.activity:
        report = Progress(activity=job.activity, done=job.done, total=job.total)
        message.progress.CopyFrom(report)
    message.create_time.FromMicroseconds(int(job.created * 1e6))
    if job.ended is not None:
        message.end_time.FromMicroseconds(int(job.ended * 1e6))
    return message
