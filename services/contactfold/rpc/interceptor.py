"""What happens around every call: identity, bounds, status, metrics and the log."""

import logging
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Lock
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from contactfold.errors import BusyError, ContactfoldError, InputError, UnavailableError
from contactfold.rpc import metrics
from contactfold.rpc.calls import (
    CORES_HEADER,
    REQUEST_ID_HEADER,
    SHARE_HEADER,
    Call,
    serving,
)
from contactfold.rpc.security import ServerSecurity
from contactfold.rpc.statuses import to_status

MAX_CALLS_PER_CALLER = 128

_log = logging.getLogger(__name__)
_HEALTH = "/grpc.health.v1.Health/"
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Guard(grpc.ServerInterceptor):
    """Wraps each handler, so that servicers only translate.

    Only a worker honours shares, which its gateway names. On a gateway, a caller
    could make up shares to get more turns.
    """

    def __init__(
        self, security: ServerSecurity, ready: Event, cores: int, *, is_worker: bool
    ) -> None:
        self._cores = CORES_HEADER, str(cores)
        self._security, self._ready, self._is_worker = security, ready, is_worker
        self._open_calls: Counter[str] = Counter()
        self._lock = Lock()

    def intercept_service(self, continuation: Any, details: Any) -> Any:
        handler, method = continuation(details), details.method
        if handler is None or method.startswith(_HEALTH):
            return handler
        behaviour = (
            handler.unary_unary
            or handler.unary_stream
            or handler.stream_unary
            or handler.stream_stream
        )

        # Every kind of method looks the same on the wire. As streams, their requests
        # are read only once the caller is known.
        def guarded(stream: Iterator[bytes], context: Any) -> Iterator[Any]:
            with self._around(method, context):
                requests = _decoded(stream, handler.request_deserializer)
                if handler.request_streaming:
                    answer = behaviour(requests, context)
                else:
                    empty = handler.request_deserializer(b"")
                    answer = behaviour(next(requests, empty), context)
                yield from answer if handler.response_streaming else [answer]

        return grpc.stream_stream_rpc_method_handler(
            guarded, None, handler.response_serializer
        )

    @contextmanager
    def _around(self, method: str, context: Any) -> Iterator[None]:
        headers = dict(context.invocation_metadata())
        given = _REQUEST_ID.fullmatch(headers.get(REQUEST_ID_HEADER, ""))
        call = Call(request_id=given[0]) if given else Call()
        context.send_initial_metadata(
            [(REQUEST_ID_HEADER, call.request_id), self._cores]
        )
        start, code, status = time.monotonic(), grpc.StatusCode.CANCELLED, None
        try:
            caller = self._security.identify(headers.get("authorization", ""), context)
            share = headers.get(SHARE_HEADER, "") if self._is_worker else ""
            call = Call(caller, share, call.request_id)
            with serving(call), self._counted(method, caller):
                yield
            code = grpc.StatusCode.OK
        except Exception as error:
            if context.is_active():
                status = to_status(error)
                code = status.code
            if not isinstance(error, ContactfoldError | grpc.RpcError):
                with serving(call):
                    _log.exception("a call failed")
        finally:
            seconds = time.monotonic() - start
            metrics.CALLS.labels(method, code.name).inc()
            metrics.CALL_SECONDS.labels(method).observe(seconds)
            fields = {"method": method, "code": code.name, "seconds": round(seconds, 4)}
            with serving(call):
                _log.info("call", extra={"fields": fields})
        if status:
            context.abort_with_status(status)

    @contextmanager
    def _counted(self, method: str, caller: str) -> Iterator[None]:
        if not self._ready.is_set():
            raise UnavailableError("the server is starting, or stopping")
        with self._lock:
            if self._open_calls[caller] >= MAX_CALLS_PER_CALLER:
                raise BusyError(f"a caller may have {MAX_CALLS_PER_CALLER} calls open")
            self._open_calls[caller] += 1
        try:
            with metrics.CALLS_IN_FLIGHT.labels(method).track_inprogress():
                yield
        finally:
            with self._lock:
                self._open_calls[caller] -= 1


def _decoded(stream: Iterator[bytes], decode: Callable[[bytes], Any]) -> Iterator[Any]:
    try:
        yield from map(decode, stream)
    except DecodeError:
        raise InputError("request: not a message of this method's type") from None
