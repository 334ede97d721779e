"""A gateway finds its workers through a stand-in for the Kubernetes API."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from threading import Thread

import pytest
import trustme

from benchmarks.servers import wait_until
from contactfold import Client, InputError, UnavailableError
from contactfold.rpc.discovery import ready_pods, workers_named

NAME = "coevolution.lab.svc"


def endpoint(host, ready=True, pod=None):
    return {
        "addresses": [host],
        "conditions": {"ready": ready},
        "targetRef": {"uid": pod or host},
    }


def endpoint_slice(*endpoints, family="IPv4"):
    metadata = {"name": "slice", "resourceVersion": "1"}
    return {"metadata": metadata, "addressType": family, "endpoints": endpoints or None}


@pytest.fixture
def cluster(tmp_path):
    """Yield a kubeconfig, and a queue of events for whoever watches."""
    events = Queue()

    class Api(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            assert "/namespaces/lab/endpointslices" in self.path
            assert "service-name%3Dcoevolution" in self.path
            self.send_response(200)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            listing = {
                "metadata": {"resourceVersion": "1"},
                "items": [endpoint_slice()],
            }
            for one in iter(events.get, None) if "watch=" in self.path else [listing]:
                line = json.dumps(one).encode() + b"\n"
                self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
            self.wfile.write(b"0\r\n\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as api:
        Thread(target=api.serve_forever, daemon=True).start()
        server = {"server": f"http://127.0.0.1:{api.server_port}"}
        config = {
            "current-context": "mock",
            "contexts": [{"name": "mock", "context": {"cluster": "mock"}}],
            "clusters": [{"name": "mock", "cluster": server}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        yield tmp_path / "kubeconfig", events
        events.put(None)
        api.shutdown()


def test_a_job_waits_for_a_pod_with_the_services_certificate(
    servers, cluster, family, tmp_path, monkeypatch
):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    (kubeconfig, events), authority = cluster, trustme.CA()
    pem, ca, tokens = (tmp_path / name for name in ("own.pem", "ca.pem", "tokens"))
    authority.cert_pem.write_to_path(ca)
    tokens.write_text("gateway 0123456789abcdef\n")

    def certify(name):
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(pem)

    certify("decoys.lab.svc")
    worker = servers.start(
        "coevolution", f"--tls-cert={pem}", f"--tls-key={pem}", f"--tokens={tokens}"
    )
    host, port = worker.address.split(":")
    gateway = servers.start(
        *("gateway", f"--coevolution=kubernetes://{NAME}:{port}"),
        KUBECONFIG=str(kubeconfig),
        CONTACTFOLD_CA=str(ca),
        CONTACTFOLD_TOKEN_FILE=str(tokens),
    )
    client = Client(gateway.address, retry_seconds=0)
    job = client.submit(family, method="mi")
    wait_until(lambda: gateway.metric("contactfold_backlog", stage="coevolution") == 1)

    events.put({"type": "MODIFIED", "object": endpoint_slice(endpoint(host))})
    assert "name" in gateway.wait_for("a worker is unavailable")["cause"].lower()
    assert client.job(job.id).state == "running"

    certify(NAME)  # The worker takes it up with no restart.
    assert client.wait(job.id).state == "succeeded"
    assert gateway.metric("contactfold_backlog") == 0

    events.put({"type": "DELETED", "object": endpoint_slice(endpoint(host))})
    wait_until(lambda: gateway.metric("contactfold_workers") == 0)
    with pytest.raises(UnavailableError):
        client.predict(family, method="mi")


def test_each_ready_pod_is_listed_once():
    slices = [
        endpoint_slice(endpoint("::1", pod="a"), family="IPv6"),
        endpoint_slice(endpoint("127.0.0.1", pod="a"), endpoint("127.0.0.2", False)),
        endpoint_slice({"addresses": ["127.0.0.3"]}),
        endpoint_slice(),
    ]
    assert [*map(str, ready_pods(slices, 1))] == ["127.0.0.1:1", "127.0.0.3:1"]


@pytest.mark.parametrize(
    "entries",
    [["kubernetes://decoys:1"], ["kubernetes://a.b"], ["kubernetes://a.b:1", ":2"]],
)
def test_a_service_must_be_whole_and_alone(entries):
    with pytest.raises(InputError, match="decoys: "):
        workers_named("decoys", entries)
