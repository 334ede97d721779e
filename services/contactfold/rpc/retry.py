"""Trying again, after waits that grow."""

import math
import random
import time
from collections.abc import Callable

from contactfold import progress
from contactfold.errors import BusyError, UnavailableError

_FIRST_WAIT, _LONGEST_WAIT = 0.05, 2.0


def retrying[Result](
    attempt: Callable[[], Result],
    *,
    unavailable_seconds: float = math.inf,
    busy_seconds: float = math.inf,
) -> Result:
    """Repeat `attempt` while it finds its server away, or busy, for up to so long."""
    wait, since, was_busy = _FIRST_WAIT, 0.0, None
    while True:
        try:
            return attempt()
        except UnavailableError as error:
            now, is_busy = time.monotonic(), isinstance(error, BusyError)
            if is_busy != was_busy:
                since, was_busy = now, is_busy
            if now - since >= (busy_seconds if is_busy else unavailable_seconds):
                raise
        progress.report("waiting for a server", 0, 1)
        time.sleep(wait * random.uniform(0.5, 1.0))
        wait = min(2 * wait, _LONGEST_WAIT)
