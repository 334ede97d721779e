"""Spreads work over threads."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from threading import Event
from typing import TypeVar

from contactfold import progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_own_thread(work: Callable[[], Result]) -> Result:
    """Run `work` in a thread that ends with it.

    A thread that has used torch keeps its OpenMP team. Once the teams outnumber the
    cores, idle or not, OpenMP stops spinning and the models take half as long again.
    """
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(copy_context().run, work).result()


def in_threads(
    activity: str, work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> Generator[Result, None, None]:
    """Yield each item's result in order, running only a few items ahead.

    So memory stays bounded. If the caller stops, work under way stops at its next
    progress report.
    """
    if threads == 1:
        yield from map(work, progress.track(activity, items))
        return
    abandoned, ahead = Event(), 2 * threads
    pool = ThreadPoolExecutor(threads)

    def run(item: Item) -> Result:
        with progress.cancelled_by(abandoned):
            return work(item)

    def start(item: Item) -> Future[Result]:
        return pool.submit(copy_context().run, run, item)

    try:
        running = deque(map(start, items[:ahead]))
        for following in progress.track(activity, range(ahead, ahead + len(items))):
            running.extend(map(start, items[following : following + 1]))
            yield running.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
