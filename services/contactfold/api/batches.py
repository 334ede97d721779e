"""What all work on many targets shares."""

import errno
import os
import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, wraps
from typing import TYPE_CHECKING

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


REMOTE_LANES = 4


@dataclass(frozen=True)
class Failure:
    """A target that could not be done. The rest of its batch goes on."""

    name: str
    error: Exception


@dataclass(frozen=True)
class Batch[Outcome]:
    """Targets to work on. Iterating does the work, and yields in input order.

    Attributes:
        lanes: How many are worked on at once.
    """

    targets: list[PendingTarget]
    lanes: int

    def __len__(self) -> int:
        return len(self.targets)

    def __iter__(self) -> Iterator[Outcome | Failure]:
        return self.outcomes(self.run)

    def outcomes[Other](
        self, work: Callable[[PendingTarget], Other]
    ) -> Iterator[Other | Failure]:
        """Do some work on each target."""
        return in_threads("targets", or_failure(work), self.targets, self.lanes)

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


def attempt[Outcome](name: str, work: Callable[[], Outcome]) -> Outcome | Failure:
    """Return `work`'s errors too, but for those that would stop any target."""
    try:
        return work()
    except AuthenticationError, CancelledError, UnavailableError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        # A batch keeps its failures, and must not keep their arrays with them.
        cause: BaseException | None = error
        while cause:
            traceback.clear_frames(cause.__traceback__)
            cause = cause.__context__
        return Failure(name, error)


def or_failure[Outcome](
    work: Callable[[PendingTarget], Outcome],
) -> Callable[[PendingTarget], Outcome | Failure]:
    """Make each call of `work` an `attempt`."""
    return lambda pending: attempt(pending.name, partial(work, pending))


def for_one_target[**Options, Outcome](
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


def connected(server: str | GatewayClient) -> GatewayClient:
    """Accept an address or a client."""
    from contactfold.rpc.gateway_client import GatewayClient

    return GatewayClient(server) if isinstance(server, str) else server
