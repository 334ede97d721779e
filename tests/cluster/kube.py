"""The test's own cluster, through kubectl and helm."""

import json
import subprocess
from base64 import b64decode
from pathlib import Path

from benchmarks.servers import read_metric
from tests.samples import ROOT

NAMESPACE, NODE_ADDRESS = "lab", "10.244.0.1"
CHART = ROOT / "k8s/contactfold"


def _run(program, arguments, namespace, text=None):
    command = [program, f"--namespace={namespace}", *map(str, arguments)]
    ran = subprocess.run(command, input=text, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


def kubectl(*arguments, text=None, namespace=NAMESPACE):
    return _run("kubectl", arguments, namespace, text)


def helm(*arguments, namespace=NAMESPACE):
    return _run("helm", arguments, namespace)


def install(*arguments, namespace=NAMESPACE):
    values = f"--values={Path(__file__).with_name('values.yaml')}"
    release = ("upgrade", "--install", "contactfold", CHART, values)
    return helm(*release, "--timeout=5m", *arguments, namespace=namespace)


def restricted_namespace(name):
    kubectl("create", "namespace", name)
    modes = ("enforce", "warn")
    labels = (f"pod-security.kubernetes.io/{mode}=restricted" for mode in modes)
    kubectl("label", "namespace", name, *labels)


def get(*arguments, namespace=NAMESPACE):
    return json.loads(kubectl("get", *arguments, "-o=json", namespace=namespace))


def secret(name, key):
    return b64decode(get("secret", f"contactfold-{name}")["data"][key]).decode()


def pods(service):
    return get("pods", f"--selector=app.kubernetes.io/component={service}")["items"]


def is_ready(pod):
    conditions = {c["type"]: c["status"] for c in pod["status"].get("conditions", [])}
    is_leaving = "deletionTimestamp" in pod["metadata"]
    return conditions.get("Ready") == "True" and not is_leaving


def metric(pod, name, **labels):
    return read_metric(f"{pod['status']['podIP']}:9090", name, **labels)
