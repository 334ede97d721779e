"""How many requests this process's recipes have for each service, begun or not."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

from contactfold.options import Service

_owed: Counter[Service] = Counter()
_lock = Lock()


def backlog(service: Service) -> int:
    """Count the requests that have no result yet."""
    return _owed[service]


@contextmanager
def owing(service: Service, count: int) -> Iterator[Callable[[], None]]:
    """Add to the backlog until the block ends; yield what takes one request off."""
    own = 0

    def add(change: int) -> None:
        nonlocal own
        with _lock:
            own += change
            _owed[service] += change

    add(count)
    try:
        yield lambda: add(-1)
    finally:
        add(-own)
