"""Relays the gateway's backlog to the HPA controller, as prometheus-adapter would."""

import json
import ssl
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import trustme

from tests.cluster.kube import NODE_ADDRESS, is_ready, kubectl, metric, pods

API, METRIC, PORT = "external.metrics.k8s.io/v1beta1", "contactfold_backlog", 8443
REGISTRATION = f"""
kind: Service
apiVersion: v1
metadata: {{name: adapter}}
spec: {{ports: [{{port: 443}}]}}
---
kind: Endpoints
apiVersion: v1
metadata: {{name: adapter}}
subsets: [{{addresses: [{{ip: {NODE_ADDRESS}}}], ports: [{{port: {PORT}}}]}}]
---
kind: APIService
apiVersion: apiregistration.k8s.io/v1
metadata: {{name: v1beta1.external.metrics.k8s.io}}
spec:
  group: external.metrics.k8s.io
  version: v1beta1
  service: {{name: adapter, namespace: default}}
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
"""


def _reply(path):
    if path.endswith(API):
        resource = {"name": METRIC, "namespaced": True, "verbs": ["get"]}
        return {"kind": "APIResourceList", "groupVersion": API, "resources": [resource]}
    gateways = [*filter(is_ready, pods("gateway"))] if path.endswith(METRIC) else []
    if not gateways:
        raise OSError("there is nothing to relay")
    sample = {
        "metricName": METRIC,
        "timestamp": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "value": str(int(metric(gateways[0], METRIC, stage="decoys"))),
    }
    return {"kind": "ExternalMetricValueList", "apiVersion": API, "items": [sample]}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            body = json.dumps(_reply(self.path.partition("?")[0])).encode()
        except OSError:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def relaying():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert(NODE_ADDRESS).configure_cert(tls)
    with ThreadingHTTPServer((NODE_ADDRESS, PORT), _Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        kubectl("apply", "--filename=-", text=REGISTRATION, namespace="default")
        yield
        server.shutdown()
