"""Puts a server together from its parts, and runs it until it is told to stop."""

import logging
import signal
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from contactfold import progress
from contactfold.errors import CancelledError, InputError
from contactfold.options import STAGE_SERVICES, Hardware, JobPolicy, Service
from contactfold.pipeline.backlog import backlog
from contactfold.resources import usable_memory
from contactfold.rpc import metrics
from contactfold.rpc.addresses import Address
from contactfold.rpc.admission import Admission
from contactfold.rpc.allowance import InputPool
from contactfold.rpc.codecs import CODECS, Codec
from contactfold.rpc.discovery import ClusterService, follow
from contactfold.rpc.local import Admitted, stage_handler
from contactfold.rpc.remote import Workers
from contactfold.rpc.security import Credentials, ServerSecurity
from contactfold.rpc.server import Ports, Server
from contactfold.threads import in_own_thread

if TYPE_CHECKING:
    from contactfold.gateway.scheduler import Scheduler

_log = logging.getLogger(__name__)

# The rest is for the models, and for results on their way out.
_COMPUTING_SHARE, _INPUT_SHARE = 0.6, 0.15


@dataclass(frozen=True)
class Deployment:
    """What one server process runs, and within which limits.

    Attributes:
        workers: For the gateway, where each stage is that is not served here.
        max_input_bytes: For one request, before or after decompression.
        grace_seconds: How long open work may go on after SIGTERM.
    """

    services: Collection[Service]
    ports: Ports
    security: ServerSecurity
    hardware: Hardware
    workers: Mapping[str, Sequence[Address] | ClusterService]
    jobs: JobPolicy
    max_input_bytes: int
    grace_seconds: float

    def serves(self, name: str) -> bool:
        """Tell whether the stage or gateway `name` runs in this process."""
        return bool({name, Service.ALL} & set(self.services))

    @property
    def codecs(self) -> list[Codec[Any, Any]]:
        """Those of the stages that run in this process."""
        return [one for one in CODECS.values() if self.serves(one.stage.service)]


def prepare(deployment: Deployment) -> None:
    """Download and load the stages' models, and compile their kernels."""
    for warm_up in dict.fromkeys(codec.stage.warm_up for codec in deployment.codecs):
        in_own_thread(partial(warm_up, deployment.hardware))


def serve(deployment: Deployment) -> None:
    """Serve until SIGTERM or SIGINT, then drain."""
    stop, memory = Event(), usable_memory()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    codecs = deployment.codecs
    _check_workers(deployment, has_stages=bool(codecs))
    is_worker = not deployment.serves(Service.GATEWAY)
    hardware = deployment.hardware
    server = Server(
        deployment.ports, deployment.security, hardware.threads, is_worker=is_worker
    )
    runner = Admitted(
        hardware, Admission(hardware.threads, int(_COMPUTING_SHARE * memory))
    )
    inputs = InputPool(int(_INPUT_SHARE * memory), deployment.max_input_bytes)
    server.grpc.add_generic_rpc_handlers(
        [stage_handler(codec, runner, inputs) for codec in codecs]
    )
    for codec in codecs:  # To an autoscaler, a pod with no sample is not an idle one.
        metrics.CALLS_IN_FLIGHT.labels(codec.path)
    names, scheduler = sorted({codec.service for codec in codecs}), None
    if not is_worker:
        name, scheduler = _add_gateway(deployment, server, runner, inputs)
        names.append(name)

    server.start(names)
    try:
        with progress.cancelled_by(stop):
            prepare(deployment)
    except CancelledError:
        return
    if scheduler:
        scheduler.start()
    server.set_ready()

    stop.wait()
    drained = server.drain(deployment.grace_seconds)
    if scheduler:
        scheduler.stop(deployment.grace_seconds)
    drained.wait()
    _log.info("stopped")


def _check_workers(deployment: Deployment, *, has_stages: bool) -> None:
    for name in deployment.workers:
        if deployment.serves(name) or not deployment.serves(Service.GATEWAY):
            raise InputError(f"{name}: only a gateway without that stage takes workers")
    if deployment.hardware.databases and not deployment.serves(Service.ALIGNMENT):
        raise InputError("database: only a server with the alignment stage takes one")
    if not has_stages and not deployment.workers:
        options = ", ".join(f"--{name}" for name in STAGE_SERVICES)
        raise InputError(f"a gateway alone needs workers: give {options}, or serve all")


def _add_gateway(
    deployment: Deployment, server: Server, runner: Admitted, inputs: InputPool
) -> tuple[str, Scheduler]:
    from contactfold.gateway.routing import Patient, Router
    from contactfold.gateway.scheduler import Scheduler
    from contactfold.gateway.servicer import SERVICE, Gateway
    from contactfold.v1.gateway_pb2_grpc import add_GatewayServiceServicer_to_server

    workers = {name: _workers(where) for name, where in deployment.workers.items()}
    for name, own in workers.items():
        metrics.WORKERS.labels(name).set_function(own.__len__)
    for service in STAGE_SERVICES:
        metrics.BACKLOG.labels(service).set_function(partial(backlog, service))
    router = Router(runner, set(filter(deployment.serves, STAGE_SERVICES)), workers)
    scheduler = Scheduler(deployment.jobs, Patient(router))
    add_GatewayServiceServicer_to_server(
        Gateway(router, scheduler, inputs), server.grpc
    )
    return SERVICE, scheduler


def _workers(where: Sequence[Address] | ClusterService) -> Workers:
    credentials = Credentials.from_environment()
    if isinstance(where, ClusterService):
        workers = Workers(credentials, where.address.host)
        follow(where, workers.update)
    else:
        workers = Workers(credentials)
        workers.update(where)
    return workers
