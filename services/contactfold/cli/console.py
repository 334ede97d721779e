"""What the commands show: progress, warnings and errors on standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from contactfold import progress
from contactfold.errors import InputError

if TYPE_CHECKING:
    from rich.progress import TaskID

_SECONDS_BETWEEN_LOG_LINES = 10


def say(kind: str, message: str) -> None:
    """Print one line. Control characters in a user's text are shown, not obeyed."""
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
    print(f"{kind}: {shown}", file=sys.stderr)


def exit_code(error: BaseException) -> int:
    """Return 2 for bad input or usage, and 1 for anything else."""
    return 2 if isinstance(error, InputError) else 1


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show bars in a terminal, and elsewhere a line now and then."""
    if not sys.stderr.isatty():
        with progress.listening(_log_lines()):
            yield
        return
    from rich.console import Console
    from rich.progress import Progress

    bars = Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    tasks: dict[tuple[int, str], TaskID] = {}

    def show(activity: str, done: int, total: int) -> None:
        key = threading.get_ident(), activity
        if key not in tasks:
            tasks[key] = bars.add_task(activity)
        bars.update(tasks[key], completed=done, total=total, visible=done < total)

    with bars, progress.listening(show):
        yield


def _log_lines() -> progress.Listener:
    last = time.monotonic()

    def log(activity: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            say("working", f"{activity}, {done} of {total}")

    return log
