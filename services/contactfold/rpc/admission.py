"""Decides which call computes next, within the cores and the memory."""

from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Condition

from contactfold import progress
from contactfold.errors import BusyError, InputError

WAITING = "waiting for a core"
"""The activity of a call that has not begun to compute."""
_SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(eq=False)
class _Ticket:
    memory: int
    threads: int = 0


class Admission:
    """Runs one call on each core, taking callers in turn.

    Each caller has its own short line, so a busy one can neither fill the waiting
    room nor stand in front of a newcomer with more than one call.
    """

    def __init__(self, cores: int, memory: int) -> None:
        self._cores, self._memory = cores, memory
        self._changed = Condition()
        self._running: set[_Ticket] = set()
        # In the order of their turns.
        self._lines: dict[Hashable, deque[_Ticket]] = {}

    @contextmanager
    def admit(self, caller: Hashable, memory: int) -> Iterator[int]:
        """Wait for a turn, and yield how many threads the call may use."""
        if memory > self._memory:
            raise InputError(
                f"input: needs about {memory / 2**30:.1f} GiB, and this server has "
                f"{self._memory / 2**30:.1f} to give"
            )
        ticket = _Ticket(memory)
        with self._changed:
            line = self._lines.setdefault(caller, deque())
            if len(line) >= 2 * self._cores:
                raise BusyError("the server is busy with this caller's work; try again")
            line.append(ticket)
            self._dispatch()
        try:
            while not self._has_turn(ticket):
                progress.report(WAITING, 0, 1)
            yield ticket.threads
        finally:
            with self._changed:
                self._running.discard(ticket)
                if ticket in line:
                    line.remove(ticket)
                    if not line:
                        del self._lines[caller]
                self._dispatch()

    def _has_turn(self, ticket: _Ticket) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: ticket.threads, _SECONDS_BETWEEN_REPORTS)
            return ticket.threads > 0

    def _dispatch(self) -> None:
        while self._lines and len(self._running) < self._cores:
            caller, line = next(iter(self._lines.items()))
            taken = sum(ticket.memory for ticket in self._running)
            if taken + line[0].memory > self._memory:
                break  # If small calls went past it, a large one might never run.
            calls = len(self._running) + sum(map(len, self._lines.values()))
            ticket = line.popleft()
            ticket.threads = max(self._cores // calls, 1)
            self._running.add(ticket)
            del self._lines[caller]
            if line:
                self._lines[caller] = line
        self._changed.notify_all()
