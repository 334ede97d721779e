"""Progress reports from long computations, which double as cancellation points."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from threading import Event

from contactfold.errors import CancelledError, ContactfoldError

Listener = Callable[[str, int, int], None]
"""Hears (activity, steps done, steps in all). It may raise to stop the work."""

_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())


def listening(listener: Listener) -> AbstractContextManager[None]:
    """Also send the reports made in this block to `listener`."""
    return _heard_by((listener, *_listeners.get()))


def unheard() -> AbstractContextManager[None]:
    """Keep this block's reports from the listeners outside it."""
    return _heard_by(())


@contextmanager
def _heard_by(listeners: tuple[Listener, ...]) -> Iterator[None]:
    token = _listeners.set(listeners)
    try:
        yield
    finally:
        _listeners.reset(token)


def cancelled_by(event: Event) -> AbstractContextManager[None]:
    """Stop this block's work at its first report after `event` is set."""

    def check(*_: object) -> None:
        if event.is_set():
            raise CancelledError("the work was cancelled")

    return listening(check)


def limited_to(seconds: float | None) -> AbstractContextManager[None]:
    """Fail this block's work at its first report after so long, if there is a limit."""
    start = time.monotonic()

    def check(*_: object) -> None:
        if seconds and time.monotonic() - start > seconds:
            raise ContactfoldError(f"timeout: not done in {seconds:g} s")

    return listening(check)


def report(activity: str, done: int, total: int) -> None:
    """Tell the listeners how far `activity` has come."""
    for listener in _listeners.get():
        listener(activity, done, total)


def track[Item](activity: str, items: Sequence[Item]) -> Iterator[Item]:
    """Iterate over `items`, reporting before each one and after the last."""
    for done, item in enumerate(items):
        report(activity, done, len(items))
        yield item
    report(activity, len(items), len(items))
