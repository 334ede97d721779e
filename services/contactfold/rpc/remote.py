"""Runs a stage on whichever of its workers is least busy."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any

from contactfold.errors import AuthenticationError, BusyError, UnavailableError
from contactfold.rpc.addresses import Address
from contactfold.rpc.admission import WAITING
from contactfold.rpc.calls import CORES_HEADER
from contactfold.rpc.codecs import Codec
from contactfold.rpc.connection import Connection
from contactfold.rpc.security import Credentials

_log = logging.getLogger(__name__)


class WorkerLostError(UnavailableError):
    """A worker went away while it computed this very request."""


@dataclass(eq=False)
class _Worker:
    connection: Connection
    calls: int = 0
    cores: int = 1


class Workers:
    """The servers of one service. `certified_as` is as in `Connection`."""

    def __init__(
        self, credentials: Credentials, certified_as: str | None = None
    ) -> None:
        self._credentials, self._certified_as = credentials, certified_as
        self._workers: list[_Worker] = []
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._workers)

    def update(self, addresses: Sequence[Address]) -> None:
        """Send new calls to these. One that is left out still finishes those it has."""
        known = {worker.connection.address: worker for worker in self._workers}
        workers = [
            known.pop(address)
            if address in known
            else _Worker(Connection(address, self._credentials, self._certified_as))
            for address in dict.fromkeys(addresses)
        ]
        with self._lock:
            self._workers = workers
            for worker in known.values():
                self._close_if_retired(worker)

    @property
    def width(self) -> int:
        """A call for every core, and one more a worker to hide the time in transit."""
        return sum(worker.cores + 1 for worker in self._workers)

    def run[Request, Result](
        self, codec: Codec[Request, Result], request: Request
    ) -> Result:
        """Offer the request to each worker once, until one takes it."""
        tried: set[_Worker] = set()
        is_busy, name = False, codec.stage.service
        while worker := self._least_busy(tried):
            tried.add(worker)
            try:
                return self._call(worker, codec, request)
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
                    self._close_if_retired(worker)
        if is_busy:
            raise BusyError(f"every {name} worker is busy; try again")
        raise UnavailableError(f"no {name} worker can be reached")

    def _least_busy(self, tried: set[_Worker]) -> _Worker | None:
        """Choose a worker, and count the call against it."""
        with self._lock:
            untried = [worker for worker in self._workers if worker not in tried]
            if not untried:
                return None
            chosen = min(untried, key=lambda worker: worker.calls / worker.cores)
            chosen.calls += 1
            return chosen

    def _close_if_retired(self, worker: _Worker) -> None:
        if not worker.calls and worker not in self._workers:
            worker.connection.channel.close()

    def _call[Request, Result](
        self, worker: _Worker, codec: Codec[Request, Result], request: Request
    ) -> Result:
        connection, has_begun = worker.connection, False

        def noting(responses: Any) -> Iterator[Any]:
            nonlocal has_begun
            headers = dict(responses.initial_metadata() or ())
            worker.cores = int(headers.get(CORES_HEADER, worker.cores))
            for response in responses:
                has_begun |= response.progress.activity != WAITING
                yield response

        method = connection.channel.stream_stream(
            codec.path,
            codec.request_type.SerializeToString,
            codec.response_type.FromString,
        )
        try:
            with connection.stream(method, codec.encode_request(request)) as responses:
                return codec.decode_result(noting(responses))
        except UnavailableError as error:
            if has_begun and not isinstance(error, BusyError):
                name = codec.stage.service
                raise WorkerLostError(f"a {name} worker stopped in mid-work") from error
            raise
