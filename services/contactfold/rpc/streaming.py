"""Streams a computation's progress, and stops it when its call ends."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from threading import Event
from typing import Any

import grpc

from contactfold import progress
from contactfold.rpc.admission import WAITING
from contactfold.v1.common_pb2 import Progress

_FIRST_REPORT_SECONDS, _SECONDS_BETWEEN_REPORTS = 0.02, 0.25


def with_progress[Result](
    work: Callable[[], Result], response_type: Any, context: grpc.ServicerContext
) -> Generator[Any, None, Result]:
    """Yield progress responses while `work` runs, and return its result."""
    ended, latest = Event(), Progress(activity=WAITING, total=1)
    # Called on cancellation and on a missed deadline alike.
    if not context.add_callback(ended.set):
        ended.set()

    def hear(activity: str, done: int, total: int) -> None:
        nonlocal latest
        latest = Progress(activity=activity, done=done, total=total)

    def run() -> Result:
        with progress.cancelled_by(ended), progress.listening(hear):
            return work()

    with ThreadPoolExecutor(1) as pool:
        future, pause = pool.submit(copy_context().run, run), _FIRST_REPORT_SECONDS
        try:
            while not wait([future], pause).done:
                yield response_type(progress=latest)
                pause = _SECONDS_BETWEEN_REPORTS
        finally:
            ended.set()
        return future.result()
