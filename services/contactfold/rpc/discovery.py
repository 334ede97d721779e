"""Follows the ready pods of a Kubernetes Service, through its EndpointSlices."""

import json
import logging
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from threading import Thread
from typing import Any

from contactfold.errors import InputError
from contactfold.rpc.addresses import Address

SCHEME = "kubernetes://"

Slice = dict[str, Any]
"""An EndpointSlice, as the API sends it."""

_log = logging.getLogger(__name__)
_NAME = re.compile(r"([a-z0-9-]+)\.([a-z0-9-]+)(\.[a-z0-9.-]+)?")
# A watch ends this often, so that one whose server has gone silent is noticed.
_WATCH_SECONDS, _PATIENCE_SECONDS, _SECONDS_BETWEEN_TRIES = 120, 10, 1.0


@dataclass(frozen=True)
class ClusterService:
    """A Service whose pods listen on `address.port`, certified as `address.host`."""

    name: str
    namespace: str
    address: Address

    @classmethod
    def parse(cls, option: str, text: str) -> ClusterService:
        """Read `kubernetes://NAME.NAMESPACE[.svc]:PORT`."""
        address = Address.parse(option, text.removeprefix(SCHEME))
        if not (found := _NAME.fullmatch(address.host)):
            raise InputError(f"{option}: expected {SCHEME}NAME.NAMESPACE.svc:PORT")
        return cls(found[1], found[2], address)


def workers_named(option: str, entries: list[str]) -> list[Address] | ClusterService:
    """Read an option's entries: any number of addresses, or one Service."""
    if not any(entry.startswith(SCHEME) for entry in entries):
        return [Address.parse(option, entry) for entry in entries]
    if len(entries) > 1:
        raise InputError(f"{option}: give addresses, or one {SCHEME} Service")
    return ClusterService.parse(option, entries[0])


def ready_pods(slices: Iterable[Slice], port: int) -> list[Address]:
    """List each ready pod once, though it has an address of each family."""
    hosts: dict[str, str] = {}
    for own in sorted(slices, key=lambda one: one["addressType"]):
        for endpoint in own.get("endpoints") or ():
            if endpoint.get("conditions", {}).get("ready", True):
                host = endpoint["addresses"][0]
                hosts.setdefault(endpoint.get("targetRef", {}).get("uid", host), host)
    return [Address(host, port) for host in hosts.values()]


def follow(service: ClusterService, update: Callable[[list[Address]], None]) -> None:
    """Tell `update` of each change. While the API is away, the last list holds.

    The cluster is this pod's or, outside one, that of the kubeconfig.
    """
    from kubernetes import client, config

    try:
        is_in_pod = "KUBERNETES_SERVICE_HOST" in os.environ
        (config.load_incluster_config if is_in_pod else config.load_kube_config)()
    except config.ConfigException as error:
        raise InputError(f"{SCHEME} needs a cluster: {error}") from error
    api = client.DiscoveryV1Api()

    def keep_watching() -> None:
        while True:
            try:
                for slices in _states(api, service):
                    update(ready_pods(slices, service.address.port))
            except Exception as error:
                fields = {"service": service.name, "cause": str(error)[:200]}
                _log.warning("cannot watch the workers", extra={"fields": fields})
            time.sleep(_SECONDS_BETWEEN_TRIES)

    Thread(target=keep_watching, name="discovery", daemon=True).start()


def _states(api: Any, service: ClusterService) -> Iterator[Iterable[Slice]]:
    """Yield all the Service's slices, now and after each event."""
    from kubernetes import watch

    slices_of = api.list_namespaced_endpoint_slice
    selector = f"kubernetes.io/service-name={service.name}"
    # As plain JSON, since the client's models refuse a slice with no endpoints.
    response = slices_of(
        service.namespace,
        label_selector=selector,
        _preload_content=False,
        _request_timeout=_PATIENCE_SECONDS,
    )
    listed = json.loads(response.data)
    slices = {one["metadata"]["name"]: one for one in listed["items"]}
    yield slices.values()
    for event in watch.Watch().stream(
        slices_of,
        service.namespace,
        label_selector=selector,
        resource_version=listed["metadata"]["resourceVersion"],
        timeout_seconds=_WATCH_SECONDS,
        _request_timeout=_WATCH_SECONDS + _PATIENCE_SECONDS,
        deserialize=False,
    ):
        name = event["object"]["metadata"]["name"]
        slices[name] = event["object"]
        if event["type"] == "DELETED":
            del slices[name]
        yield slices.values()
