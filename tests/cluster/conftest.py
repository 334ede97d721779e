import os
import subprocess
from pathlib import Path

import pytest

import contactfold
from tests.cluster import adapter, kube
from tests.search.databases import fasta_text

VOLUME = """
kind: PersistentVolume
apiVersion: v1
metadata: {{name: {claim}}}
spec:
  storageClassName: local
  capacity: {{storage: 1Gi}}
  accessModes: [ReadWriteOnce]
  local: {{path: {path}}}
  claimRef: {{namespace: {namespace}, name: {claim}}}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {{key: kubernetes.io/hostname, operator: In, values: [node]}}
"""
CLAIM = """
kind: PersistentVolumeClaim
apiVersion: v1
metadata: {name: sequences}
spec:
  storageClassName: local
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
"""


def local_volume(claim):
    path = Path(os.environ["CLUSTER_WORK"], "node", claim)
    path.mkdir()
    manifest = VOLUME.format(claim=claim, path=path, namespace=kube.NAMESPACE)
    kube.kubectl("apply", "--filename=-", text=manifest)
    return path


@pytest.fixture(scope="session")
def gateway(tmp_path_factory):
    """Install the chart, and return where it listens and how to call it."""
    kube.restricted_namespace(kube.NAMESPACE)
    local_volume("home-contactfold-gateway-0")
    (local_volume("sequences") / "proteins.fasta").write_text(fasta_text())
    kube.kubectl("apply", "--filename=-", text=CLAIM)
    with adapter.relaying():
        kube.install("--wait")
        [port] = kube.get("service", "contactfold-gateway")["spec"]["ports"]
        authority = tmp_path_factory.mktemp("credentials") / "ca.crt"
        authority.write_text(kube.secret("gateway-tls", "ca.crt"))
        token = kube.secret("tokens", "callers").split()[1]
        address = f"{kube.NODE_ADDRESS}:{port['nodePort']}"
        yield address, contactfold.Credentials(token, authority)


@pytest.fixture
def client(gateway):
    with contactfold.Client(*gateway, retry_seconds=120) as client:
        yield client


def pytest_exception_interact(report):
    for command in (
        "get pods,hpa,nodes --all-namespaces --output=wide",
        "events --all-namespaces --types=Warning",
        f"logs --namespace={kube.NAMESPACE} --prefix --selector=app.kubernetes.io/name",
    ):
        shown = subprocess.run(
            ["kubectl", *command.split()], capture_output=True, text=True
        )
        report.sections.append((f"Captured stdout of kubectl {command}", shown.stdout))
