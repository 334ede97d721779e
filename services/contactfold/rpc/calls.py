"""Who the current work is for."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

REQUEST_ID_HEADER = "x-request-id"
SHARE_HEADER = "contactfold-share"
CORES_HEADER = "contactfold-cores"
"""In a server's reply: how many calls it computes at once."""


@dataclass(frozen=True)
class Call:
    """One request, followed from the gateway to the workers.

    Attributes:
        caller: The name of the token or certificate; empty where none is needed.
        share: Divides a caller's turns: a gateway names its own callers here.
    """

    caller: str = ""
    share: str = ""
    request_id: str = field(default_factory=lambda: uuid.uuid4().hex)


_current: ContextVar[Call | None] = ContextVar("call", default=None)


def current_call() -> Call | None:
    """Return the call that this thread is serving."""
    return _current.get()


def this_call() -> Call:
    """Return the current call, or an anonymous one outside a server."""
    return _current.get() or Call()


@contextmanager
def serving(call: Call) -> Iterator[None]:
    """Do this block's work on behalf of `call`."""
    token = _current.set(call)
    try:
        yield
    finally:
        _current.reset(token)
