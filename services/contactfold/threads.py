"""Spreads work over threads."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from contextvars import copy_context
from functools import partial
from operator import call, length_hint
from threading import Event

from contactfold import progress

_MOST_AT_ONCE, _SECONDS_BETWEEN_LOOKS = 1024, 0.25


def in_own_thread[Result](work: Callable[[], Result]) -> Result:
    """Run `work` in a thread that ends with it.

    A thread that has used torch keeps its OpenMP team. Once the teams outnumber the
    cores, idle or not, OpenMP stops spinning and the models take half as long again.
    """
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(copy_context().run, work).result()


def in_threads[Item, Result](
    activity: str,
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    expected: int = 0,
) -> Generator[Result]:
    """Yield each item's result in order, running only a few items ahead.

    So memory stays bounded. If the caller stops, work under way stops at its next
    progress report. `expected` stands in for the length of items that have none.
    """
    total, done = length_hint(items, expected), 0
    progress.report(activity, done, total)
    with closing(_results(work, iter(items), threads)) as results:
        for done, result in enumerate(results, 1):
            yield result
            progress.report(activity, done, max(done + 1, total) if expected else total)
    if expected:
        progress.report(activity, done, done)


def _results[Item, Result](
    work: Callable[[Item], Result], items: Iterator[Item], threads: int
) -> Generator[Result]:
    if threads == 1:
        yield from map(work, items)
        return
    abandoned, pool = Event(), ThreadPoolExecutor(threads)

    def run(item: Item) -> Result:
        with progress.cancelled_by(abandoned):
            return work(item)

    calls = (partial(copy_context().run, run, item) for item in items)
    try:
        yield from pool.map(call, calls, buffersize=2 * threads)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def as_room_allows[Item, Result](
    activity: str,
    work: Callable[[Item], Result],
    items: Sequence[Item],
    width: Callable[[], int],
) -> list[Result]:
    """Return each item's result, with as many under way as `width` says at the time.

    A slow item holds up no other. Only the whole is reported, not an item's progress.
    """
    abandoned, pool = Event(), ThreadPoolExecutor(_MOST_AT_ONCE)
    started: list[Future[Result]] = []
    running: set[Future[Result]] = set()

    def run(item: Item) -> Result:
        with progress.unheard(), progress.cancelled_by(abandoned):
            return work(item)

    try:
        while running or len(started) < len(items):
            progress.report(activity, len(started) - len(running), len(items))
            room = max(width(), 1) - len(running)
            for item in items[len(started) : len(started) + max(room, 0)]:
                started.append(pool.submit(copy_context().run, run, item))
                running.add(started[-1])
            ended, running = wait(running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED)
            for future in ended:
                future.result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
    progress.report(activity, len(items), len(items))
    return [future.result() for future in started]
