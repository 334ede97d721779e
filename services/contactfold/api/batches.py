"""What all work on many targets shares."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Generic, ParamSpec, TypeVar

from contactfold.errors import (
    AuthenticationError,
    CancelledError,
    InputError,
    UnavailableError,
)
from contactfold.files import PathLike
from contactfold.formats.targets import PendingTarget
from contactfold.threads import in_threads

if TYPE_CHECKING:
    from contactfold.rpc.gateway_client import GatewayClient

Options = ParamSpec("Options")
Outcome = TypeVar("Outcome")

REMOTE_LANES = 4


@dataclass(frozen=True)
class Failure:
    """A target that could not be done. The rest of its batch goes on."""

    name: str
    error: Exception


@dataclass(frozen=True)
class Batch(Generic[Outcome]):
    """Targets to work on. Iterating does the work, and yields in input order.

    Attributes:
        lanes: How many are worked on at once.
    """

    targets: list[PendingTarget]
    lanes: int

    def __len__(self) -> int:
        return len(self.targets)

    def __iter__(self) -> Iterator[Outcome | Failure]:
        return in_threads("targets", or_failure(self.run), self.targets, self.lanes)

    def only(self) -> PendingTarget:
        """Return the target, of which there must be one."""
        if len(self) > 1:
            raise InputError(
                f"the input holds {len(self)} targets: use a function named *_all"
            )
        return self.targets[0]

    def run(self, pending: PendingTarget) -> Outcome:
        """Do one target's work."""
        raise NotImplementedError


def or_failure(
    work: Callable[[PendingTarget], Outcome],
) -> Callable[[PendingTarget], Outcome | Failure]:
    """Make `work` return its errors, but for those that would stop any target."""

    def attempt(pending: PendingTarget) -> Outcome | Failure:
        try:
            return work(pending)
        except (AuthenticationError, CancelledError, UnavailableError):
            raise
        except Exception as error:
            return Failure(pending.name, error)

    return attempt


def for_one_target(
    plan: Callable[Options, Batch[Outcome]],
) -> Callable[Options, Outcome]:
    """Turn `predict_all` into `predict`, and the like."""

    @wraps(plan, assigned=("__module__",))
    def one(*inputs: Options.args, **options: Options.kwargs) -> Outcome:
        batch = plan(*inputs, **options)
        return batch.run(batch.only())

    one.__name__ = one.__qualname__ = plan.__name__.removesuffix("_all")
    one.__doc__ = f"Like `{plan.__name__}`, but return one target's result, or raise."
    return one


def listed(inputs: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Accept one input or several."""
    return [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)


def connected(server: "str | GatewayClient") -> "GatewayClient":
    """Accept an address or a client."""
    from contactfold.rpc.gateway_client import GatewayClient

    return GatewayClient(server) if isinstance(server, str) else server
