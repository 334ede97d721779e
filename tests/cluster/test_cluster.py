"""The real images and chart. The tests share one release, and run in order."""

import json
import ssl
import subprocess
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

import contactfold
from benchmarks.servers import wait_until
from contactfold.errors import AuthenticationError
from contactfold.options import STAGE_SERVICES
from tests.cluster import kube
from tests.samples import UBIQUITIN

LONG_JOB = {"method": "counting", "decoys": 1200, "keep": 1200}
GPU_NODE = """
kind: Node
apiVersion: v1
metadata: {name: gpu, labels: {nvidia.com/gpu.present: "true"}}
spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]}
status:
  capacity: &all {cpu: "64", memory: 256Gi, pods: "50", nvidia.com/gpu: "2"}
  allocatable: *all
  conditions: [{type: Ready, status: "True"}]
"""


def backlog():
    gateways = filter(kube.is_ready, kube.pods("gateway"))
    return sum(
        kube.metric(pod, "contactfold_backlog", stage="decoys") for pod in gateways
    )


def log_of(pod):
    lines = kube.kubectl("logs", pod["metadata"]["name"]).splitlines()
    return [json.loads(line) for line in lines]


def test_the_decoy_image_is_small_and_has_no_torch():
    image = "localhost/contactfold-decoys:test"
    [details] = json.loads(subprocess.check_output(["podman", "inspect", image]))
    root = subprocess.check_output(["podman", "image", "mount", image], text=True)
    found = subprocess.check_output(["find", root.strip(), "-name", "libtorch*"])
    print(
        subprocess.check_output(
            ["podman", "images", "--filter=reference=*:test"], text=True
        )
    )
    assert details["Size"] < 700e6
    assert not found


def test_helm_test_passes(gateway):
    assert "Succeeded" in kube.helm("test", "contactfold")


@pytest.mark.parametrize(
    "options",
    [
        {"method": "fusion"},
        {"method": "epcmap", "decoys": 24},
        {"method": "cmappro"},
        {"method": "fusion", "fold": True},
    ],
    ids=str,
)
def test_results_are_the_embedded_ones(client, database, options):
    options = options | {"model": "small"}
    job = client.submit(UBIQUITIN, database="proteins", **options)
    found = client.result(job.id)
    expected = contactfold.predict(UBIQUITIN, database=database, threads=1, **options)
    assert found.depth == expected.depth > 1
    assert np.array_equal(found.score, expected.score)
    assert np.array_equal(found.best_model, expected.best_model)


def test_those_went_through_every_service(gateway):
    # The decoy workers may have gone again; the next test counts their calls.
    for service in set(STAGE_SERVICES) - {"decoys"}:
        [pod] = kube.pods(service)
        assert kube.metric(pod, "contactfold_calls_total", code="OK") > 0


def test_a_call_without_the_token_is_refused(gateway):
    address, credentials = gateway
    for token in (None, kube.secret("tokens", "workers").split()[1]):
        stranger = contactfold.Client(address, replace(credentials, token=token))
        with pytest.raises(AuthenticationError):
            stranger.predict(UBIQUITIN)


def test_a_backlog_brings_workers_that_work_at_once_and_then_go(client):
    wait_until(lambda: not kube.pods("decoys"), 120)
    job = client.submit(UBIQUITIN, **LONG_JOB)
    wait_until(lambda: sum(map(kube.is_ready, kube.pods("decoys"))) == 3, 120)
    for pod in kube.pods("decoys"):
        [call, *_] = wait_until(
            lambda pod=pod: [one for one in log_of(pod) if one.get("code") == "OK"]
        )
        [ready] = [one for one in log_of(pod) if one["message"] == "ready"]
        ended, since = (datetime.fromisoformat(one["time"]) for one in (call, ready))
        delay = (ended - since).total_seconds() - call["seconds"]
        print(f"A pod's first shard began {delay:.1f} s after it was ready.")
        assert call["request_id"] == job.id
        assert delay < 5
    assert client.wait(job.id).state == "succeeded"
    wait_until(lambda: not kube.pods("decoys"), 120)


def test_a_job_outlives_a_worker_the_gateway_and_an_upgrade(client, gateway):
    [undisturbed, *_] = client.jobs()
    before = {name: kube.secret("tokens", name) for name in ("callers", "workers")}
    certificate = kube.secret("gateway-tls", "tls.crt")
    job = client.submit(UBIQUITIN, **LONG_JOB)

    def let_it_advance():
        left = wait_until(backlog, 120)
        wait_until(lambda: 0 < backlog() < left - 1, 120)

    let_it_advance()
    worker = next(filter(kube.is_ready, kube.pods("decoys")))
    kube.kubectl("delete", "pod", worker["metadata"]["name"], "--now")
    let_it_advance()
    kube.kubectl("delete", "pod", "contactfold-gateway-0", "--now")
    let_it_advance()
    replaced = {pod["metadata"]["uid"] for pod in kube.get("pods")["items"]}
    kube.install("--set=defaults.podAnnotations.revision=two")
    assert client.job(job.id).state == "running"

    found, expected = (client.result(one.id).ensemble for one in (job, undisturbed))
    assert np.array_equal(found.decoys.atoms, expected.decoys.atoms)
    wait_until(
        lambda: replaced.isdisjoint(
            p["metadata"]["uid"] for p in kube.get("pods")["items"]
        ),
        180,
    )
    assert before == {name: kube.secret("tokens", name) for name in before}
    assert certificate == kube.secret("gateway-tls", "tls.crt")


def test_certificates_are_rotated_with_no_restart(client, gateway):
    host, port = gateway[0].split(":")
    [pod], old = kube.pods("gateway"), kube.secret("gateway-tls", "tls.crt")
    kube.install("--reuse-values", "--set=security.certificateGeneration=2")
    new = kube.secret("gateway-tls", "tls.crt")
    assert new != old
    wait_until(lambda: ssl.get_server_certificate((host, int(port))) == new, 120)
    assert kube.pods("gateway")[0]["metadata"]["uid"] == pod["metadata"]["uid"]
    assert client.predict(UBIQUITIN, model="small").depth == 1


def test_only_the_gpu_services_go_to_the_gpu_pool(gateway):
    kube.helm("uninstall", "contactfold", "--wait")
    kube.restricted_namespace("gpu")
    kube.kubectl("create", "--filename=-", text=GPU_NODE)
    kube.install(
        f"--values={kube.CHART}/values-gpu.yaml",
        *("--set=jobs.postgresSecret=absent", "--set=databases=null"),
        "--set=services.decoys.autoscaling.minReplicas=1",
        namespace="gpu",
    )

    def nodes():
        pods = kube.get("pods", namespace="gpu")["items"]
        found = {
            p["spec"]["containers"][0]["name"]: p["spec"].get("nodeName") for p in pods
        }
        return len(found) == 7 and all(found.values()) and found

    on_gpu = {name for name, node in wait_until(nodes).items() if node == "gpu"}
    assert on_gpu == {"coevolution", "classification"}
