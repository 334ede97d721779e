"""A server's ports and its life: starting, ready, draining."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import grpc
import prometheus_client
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from contactfold.errors import ContactfoldError
from contactfold.rpc.addresses import Address
from contactfold.rpc.interceptor import MAX_CALLS_PER_CALLER, Guard
from contactfold.rpc.security import ServerSecurity

MAX_MESSAGE_BYTES = 16 * 2**20
LIVENESS = "liveness"
"""The health check that passes from the start, while the models are still loading."""

_log = logging.getLogger(__name__)
_MAX_CALLS = 4 * MAX_CALLS_PER_CALLER
# By default a second server could bind the same port, and take half of the calls.
_EXCLUSIVE_PORT = ("grpc.so_reuseport", 0)
_OPTIONS = [
    _EXCLUSIVE_PORT,
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    ("grpc.keepalive_time_ms", 60_000),
]


@dataclass(frozen=True)
class Ports:
    """Where a server listens. `health` and `metrics` are plaintext."""

    listen: Address
    health: Address | None = None
    metrics: Address | None = None


class Server:
    """Add services to `grpc`, then `start`, `set_ready` and at last `drain`."""

    def __init__(
        self,
        ports: Ports,
        security: ServerSecurity,
        cores: int = 1,
        *,
        is_worker: bool = False,
    ) -> None:
        credentials = security.credentials(ports.listen)
        self._ready, self._health = Event(), health.HealthServicer()
        self._services: Sequence[str] = ()
        self.grpc = grpc.server(
            ThreadPoolExecutor(_MAX_CALLS),
            interceptors=[Guard(security, self._ready, cores, is_worker=is_worker)],
            options=_OPTIONS,
            maximum_concurrent_rpcs=_MAX_CALLS,
        )
        self._probes = grpc.server(ThreadPoolExecutor(4), options=[_EXCLUSIVE_PORT])
        for server in (self.grpc, self._probes):
            health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        self.ports = Ports(
            _bind(self.grpc, ports.listen, credentials),
            ports.health and _bind(self._probes, ports.health, None),
            ports.metrics and _serve_metrics(ports.metrics),
        )

    def start(self, services: Sequence[str]) -> None:
        """Answer health checks, and nothing else yet."""
        self._services = services
        names = [*services, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self.grpc)
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        self._announce("starting", health_pb2.HealthCheckResponse.NOT_SERVING)
        self.grpc.start()
        self._probes.start()

    def set_ready(self) -> None:
        """Begin to take calls."""
        self._ready.set()
        self._announce("ready", health_pb2.HealthCheckResponse.SERVING)

    def drain(self, grace_seconds: float) -> Event:
        """Take no new call; return an event that marks the open ones' end."""
        self._ready.clear()
        self._announce("draining", health_pb2.HealthCheckResponse.NOT_SERVING)
        return self.grpc.stop(grace_seconds)

    def _announce(self, state: str, status: Any) -> None:
        for service in ("", *self._services):
            self._health.set(service, status)
        ports = {name: str(port) for name, port in vars(self.ports).items() if port}
        _log.info(state, extra={"fields": {"services": self._services, **ports}})


def _bind(
    server: grpc.Server, address: Address, credentials: grpc.ServerCredentials | None
) -> Address:
    with _binding(address):
        if credentials:
            return replace(
                address, port=server.add_secure_port(str(address), credentials)
            )
        return replace(address, port=server.add_insecure_port(str(address)))


def _serve_metrics(address: Address) -> Address:
    with _binding(address):
        server, _ = prometheus_client.start_http_server(address.port, address.host)
    return replace(address, port=server.server_port)


@contextmanager
def _binding(address: Address) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError) as error:
        message = f"cannot listen on {address}: it is in use, or not this machine's"
        raise ContactfoldError(message) from error
