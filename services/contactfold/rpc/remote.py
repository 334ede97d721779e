"""Runs a stage on whichever of its workers is least busy."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any, Generic

from contactfold.errors import AuthenticationError, BusyError, UnavailableError
from contactfold.pipeline.stages import Request, Result
from contactfold.rpc.addresses import Address
from contactfold.rpc.admission import WAITING
from contactfold.rpc.codecs import Codec
from contactfold.rpc.connection import Connection
from contactfold.rpc.security import Credentials

_log = logging.getLogger(__name__)


class WorkerLostError(UnavailableError):
    """A worker went away while it computed this very request."""


@dataclass
class _Worker:
    connection: Connection
    calls: int = 0


class Workers(Generic[Request, Result]):
    """The servers of one stage."""

    def __init__(
        self,
        codec: Codec[Request, Result],
        addresses: Sequence[Address],
        credentials: Credentials,
    ) -> None:
        self._codec = codec
        self._workers = [_Worker(Connection(one, credentials)) for one in addresses]
        self._lock = Lock()

    def run(self, request: Request) -> Result:
        """Offer the request to each worker once, until one takes it."""
        untried, is_busy, name = list(self._workers), False, self._codec.stage.name
        while untried:
            with self._lock:
                worker = min(untried, key=lambda worker: worker.calls)
                untried.remove(worker)
                worker.calls += 1
            try:
                return self._call(worker.connection, request)
            except WorkerLostError:
                raise
            except BusyError:
                is_busy = True
            except (UnavailableError, AuthenticationError) as error:
                # A refused token is the operator's to mend, and not our caller's.
                fields = {"stage": name, "cause": str(error)}
                _log.warning("a worker is unavailable", extra={"fields": fields})
            finally:
                with self._lock:
                    worker.calls -= 1
        if is_busy:
            raise BusyError(f"every {name} worker is busy; try again")
        raise UnavailableError(f"no {name} worker can be reached")

    def _call(self, connection: Connection, request: Request) -> Result:
        codec, has_begun = self._codec, False

        def noting(responses: Iterator[Any]) -> Iterator[Any]:
            nonlocal has_begun
            for response in responses:
                has_begun |= response.progress.activity != WAITING
                yield response

        method = connection.channel.stream_stream(
            f"/{codec.service}/{codec.method.name}",
            codec.request_type.SerializeToString,
            codec.response_type.FromString,
        )
        try:
            with connection.stream(method, codec.encode_request(request)) as responses:
                return codec.decode_result(noting(responses))
        except UnavailableError as error:
            if has_begun and not isinstance(error, BusyError):
                name = codec.stage.name
                raise WorkerLostError(f"a {name} worker stopped in mid-work") from error
            raise
