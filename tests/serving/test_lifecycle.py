"""Readiness, cancellation, overload and draining."""

import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

import contactfold
from benchmarks.servers import wait_until
from contactfold.rpc.addresses import Address
from contactfold.rpc.security import ServerSecurity
from contactfold.rpc.server import Ports, Server
from contactfold.v1 import gateway_pb2 as pb
from contactfold.v1.gateway_pb2_grpc import (
    GatewayServiceServicer,
    GatewayServiceStub,
    add_GatewayServiceServicer_to_server,
)
from tests.samples import random_sequence
from tests.serving.steered import HELD

Code = grpc.StatusCode


def held_call(stub, family, **options):
    request = pb.PredictRequest(
        input={"alignment_file": family.read_bytes()},
        options={"method": "METHOD_MI", "seed": HELD},
    )
    return stub.Predict(iter([request]), **options)


def outcome(call):
    try:
        list(call)
    except grpc.RpcError as error:
        return error.code()
    return Code.OK


def is_serving(channel, service=""):
    response = HealthStub(channel).Check(HealthCheckRequest(service=service))
    return response.status == HealthCheckResponse.SERVING


def test_a_server_is_alive_before_it_is_ready(servers):
    any_port = Address("127.0.0.1", 0)
    server = Server(Ports(any_port, any_port), ServerSecurity())
    add_GatewayServiceServicer_to_server(GatewayServiceServicer(), server.grpc)
    server.start(["contactfold.v1.GatewayService"])
    main, probes = (
        servers.channel(str(p)) for p in (server.ports.listen, server.ports.health)
    )

    def watch(channel):
        return outcome(GatewayServiceStub(channel).WatchJob(pb.WatchJobRequest()))

    assert (is_serving(probes, "liveness"), is_serving(probes)) == (True, False)
    assert watch(main) == Code.UNAVAILABLE
    server.set_ready()
    assert is_serving(main, "contactfold.v1.GatewayService")
    assert watch(probes) == Code.UNIMPLEMENTED
    with pytest.raises(contactfold.ContactfoldError, match="in use"):
        Server(Ports(server.ports.listen), ServerSecurity())
    server.drain(0).wait()
    assert not is_serving(probes)


def test_a_deadline_or_cancellation_reaches_the_worker(
    lasting, gateway, workers, family
):
    stub, worker = lasting.stub(gateway), workers["coevolution"]
    assert outcome(held_call(stub, family, timeout=2)) == Code.DEADLINE_EXCEEDED
    call = held_call(stub, family)
    assert any(one.progress.activity == "held" for one in call)
    call.cancel()
    wait_until(lambda: worker.metric("contactfold_calls_in_flight") == 0)
    assert not [one for one in worker.events("computed") if one["seed"] == HELD]


def test_cancellation_stops_the_language_model(lasting, gateway, workers):
    worker, request = workers["classification"], {"sequence": random_sequence(5000)}
    call = lasting.stub(gateway).Predict(iter([pb.PredictRequest(input=request)]))
    assert any(one.progress.activity == "language model" for one in call)
    call.cancel()
    wait_until(lambda: worker.metric("contactfold_calls_total", code="CANCELLED"))
    assert worker.metric("contactfold_calls_in_flight") == 0


def test_overload_is_refused_and_our_client_backs_off(servers, family):
    worker = servers.start("coevolution", "--threads=1")
    gateway = servers.start("gateway", f"--coevolution={worker.address}")
    stub, client = servers.stub(gateway), contactfold.Client(gateway.address)

    def refusals():
        return gateway.metric("contactfold_calls_total", code="RESOURCE_EXHAUSTED")

    with ThreadPoolExecutor(11) as pool:
        plain = [pool.submit(outcome, held_call(stub, family)) for _ in range(10)]
        try:
            wait_until(lambda: refusals() == 7)  # One runs, and two wait.
            patient = pool.submit(client.predict, family, method="mi")
            wait_until(lambda: refusals() > 8)
        finally:
            servers.gate.touch()
    codes = [future.result() for future in plain]
    assert (codes.count(Code.OK), codes.count(Code.RESOURCE_EXHAUSTED)) == (3, 7)
    assert patient.result().depth == 300


def test_sigterm_lets_open_calls_finish(servers, family):
    server = servers.start("gateway", "coevolution", "--grace-seconds=120")
    stub, probes = (
        servers.stub(server),
        servers.channel(server.wait_for("ready")["health"]),
    )
    call = held_call(stub, family)
    server.wait_for("held")
    server.process.send_signal(signal.SIGTERM)
    server.wait_for("draining")
    assert not is_serving(probes)
    assert outcome(held_call(stub, family)) in (Code.UNAVAILABLE, Code.CANCELLED)
    servers.gate.touch()
    assert outcome(call) == Code.OK
    assert server.process.wait() == 0


def test_a_client_gives_up_on_an_absent_server(servers):
    server = servers.start("coevolution")
    address = server.address
    server.kill()
    with pytest.raises(contactfold.UnavailableError, match=address):
        contactfold.Client(address, retry_seconds=0.2).job("any")
