"""What every command does with its targets' outcomes."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from typer import Exit

from contactfold.cli.console import exit_code, say, showing_progress
from contactfold.errors import describe

if TYPE_CHECKING:
    from contactfold.api.batches import Failure


def show_all[Outcome](
    outcomes: Iterable[Outcome | Failure],
    targets: int,
    show: Callable[[Outcome], None],
) -> None:
    """Show each as it comes. Then list the failures, and exit non-zero for any."""
    from contactfold.api.batches import Failure

    failures = []
    with showing_progress():
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                failures.append(outcome)
            else:
                show(outcome)
    if targets == 1 and failures:
        raise failures[0].error
    for failure in failures:
        say("error", f"{failure.name}: {describe(failure.error)}")
    if failures:
        say("error", f"{len(failures)} of {targets} targets failed")
        raise Exit(min(exit_code(failure.error) for failure in failures))


def announce(name: str, warnings: Iterable[str], line: str) -> None:
    """Print a target's warnings, and then one line about it."""
    for warning in warnings:
        say("warning", f"{name}: {warning}")
    print(f"{name}: {line}", flush=True)
