"""A client's channel to one server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import grpc

from contactfold.rpc.addresses import Address
from contactfold.rpc.calls import REQUEST_ID_HEADER, SHARE_HEADER, current_call
from contactfold.rpc.security import Credentials
from contactfold.rpc.statuses import from_rpc_error

_OPTIONS: list[tuple[str, int | str]] = [
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Notices a server whose machine has gone without closing its connections.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Connection:
    """Adds our headers to calls, and turns their failures into our exceptions.

    Args:
        address: Where to connect.
        credentials: What to show, and whom to trust.
        service: For a pod's address, the name that its certificate must hold.
    """

    def __init__(
        self, address: Address, credentials: Credentials, service: str | None = None
    ) -> None:
        self.address = address
        self._metadata = credentials.metadata()
        # A proxy from the environment would take a call off the machine or the cluster.
        may_relay = not (address.is_loopback or service)
        options = [*_OPTIONS, ("grpc.enable_http_proxy", int(may_relay))]
        if service:
            options.append(("grpc.ssl_target_name_override", service))
        target = f"dns:///{address}"
        if tls := credentials.for_channel(address):
            self.channel = grpc.secure_channel(target, tls, options)
        else:
            self.channel = grpc.insecure_channel(target, options)

    def call(self, method: Callable[..., Any], request: Any) -> Any:
        """Make a call that has one response."""
        try:
            return method(request, metadata=self._headers())
        except grpc.RpcError as error:
            raise from_rpc_error(error, str(self.address)) from None

    @contextmanager
    def stream(
        self, method: Callable[..., Any], request: Any
    ) -> Iterator[Iterator[Any]]:
        """Yield a call's responses. Leaving the block ends the call, and its work."""
        responses = method(request, metadata=self._headers())
        try:
            yield responses
        except grpc.RpcError as error:
            raise from_rpc_error(error, str(self.address)) from None
        finally:
            responses.cancel()

    def _headers(self) -> tuple[tuple[str, str], ...]:
        if (call := current_call()) is None:
            return tuple(self._metadata)
        share = quote(f"{call.caller}/{call.share}")
        return (
            *self._metadata,
            (REQUEST_ID_HEADER, call.request_id),
            (SHARE_HEADER, share),
        )
