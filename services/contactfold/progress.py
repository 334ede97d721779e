"""Progress reports from long computations, which double as cancellation points."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

Listener = Callable[[str, int, int], None]
"""Hears (activity, steps done, steps in all). It may raise to stop the work."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the reports made in this block, on this thread, to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(activity: str, done: int, total: int) -> None:
    """Tell the current listener, if there is one, how far `activity` has come."""
    if listener := _listener.get():
        listener(activity, done, total)


def track(activity: str, items: Sequence[Item]) -> Iterator[Item]:
    """Iterate over `items`, reporting before each one and after the last."""
    for done, item in enumerate(items):
        report(activity, done, len(items))
        yield item
    report(activity, len(items), len(items))
