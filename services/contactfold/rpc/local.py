"""Runs stages in a server's own process, and serves them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from threading import Thread
from typing import Any

import grpc

from contactfold.options import Hardware
from contactfold.pipeline.stages import Stage
from contactfold.resources import return_freed_memory
from contactfold.rpc import metrics
from contactfold.rpc.admission import Admission
from contactfold.rpc.allowance import InputPool
from contactfold.rpc.calls import this_call
from contactfold.rpc.codecs import Codec
from contactfold.rpc.streaming import with_progress
from contactfold.threads import in_own_thread


@dataclass(frozen=True)
class Admitted:
    """A runner whose calls take turns at the cores."""

    hardware: Hardware
    admission: Admission

    def run[Request, Result](
        self, stage: Stage[Request, Result], request: Request
    ) -> Result:
        call, memory = this_call(), stage.memory(request)
        with (
            self.admission.admit((call.caller, call.share), memory) as threads,
            metrics.STAGE_SECONDS.labels(stage.name).time(),
        ):
            try:
                hardware = replace(self.hardware, threads=threads)
                return in_own_thread(partial(stage.compute, request, hardware))
            finally:
                # Beside the reply, not before it: it can take tens of milliseconds.
                Thread(target=return_freed_memory, daemon=True).start()

    def width(self, stage: Stage[Any, Any]) -> int:
        return self.hardware.threads


def stage_handler(
    codec: Codec[Any, Any], runner: Admitted, inputs: InputPool
) -> grpc.GenericRpcHandler:
    """Return a stage's method."""

    def handle(requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
        with inputs.allowance("array") as allowance:
            request = codec.decode_request(requests, allowance.reserve)
            work = partial(runner.run, codec.stage, request)
            result = yield from with_progress(work, codec.response_type, context)
        yield from codec.encode_result(result)

    handler: Any = grpc.stream_stream_rpc_method_handler(
        handle, codec.request_type.FromString, codec.response_type.SerializeToString
    )
    return grpc.method_handlers_generic_handler(
        codec.service, {codec.method.name: handler}
    )
