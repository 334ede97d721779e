"""The choices that users make, under the same names everywhere. Quick to import."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeVar

from contactfold.errors import InputError
from contactfold.resources import usable_cores

Choice = TypeVar("Choice", bound=StrEnum)

MAX_SEED = 2**32 - 1


class Method(StrEnum):
    """How contacts are predicted."""

    FUSION = "fusion"
    GREMLIN = "gremlin"
    MI = "mi"


class Model(StrEnum):
    """The size of the language model under `fusion`."""

    LARGE = "large"


class Device(StrEnum):
    """Where to compute. `auto` gives `fusion` a GPU if there is one."""

    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class NumberType(StrEnum):
    """The type of ESM-2's large products. `float32` also holds for all else."""

    AUTO = "auto"
    INT8 = "int8"
    BFLOAT16 = "bfloat16"
    FLOAT32 = "float32"


class Format(StrEnum):
    """The files of a result."""

    CSV = "csv"
    NPZ = "npz"
    RR = "rr"
    PNG = "png"


class Service(StrEnum):
    """What a server can run."""

    ALL = "all"
    GATEWAY = "gateway"
    COEVOLUTION = "coevolution"
    CLASSIFICATION = "classification"


class JobState(StrEnum):
    """Where a job on a server stands."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def has_ended(self) -> bool:
        """Whether it will never change again."""
        return self not in (JobState.QUEUED, JobState.RUNNING)


@dataclass(frozen=True)
class Settings:
    """What is asked for. It travels with a request."""

    method: Method = Method.FUSION
    model: Model = Model.LARGE
    seed: int = 0

    def __post_init__(self) -> None:
        check_range("seed", self.seed, 0, MAX_SEED)


@dataclass(frozen=True)
class Hardware:
    """What computes it. It belongs to the process that does the work."""

    threads: int = field(default_factory=usable_cores)
    device: Device = Device.AUTO
    number_type: NumberType = NumberType.AUTO

    @classmethod
    def chosen(cls, threads: int | None, device: str, number_type: str) -> "Hardware":
        """Check a user's choices. More threads than cores would only be slower."""
        cores = usable_cores()
        if threads is not None:
            check_range("threads", threads, 1)
        return cls(
            min(threads or cores, cores),
            choose("device", Device, device),
            choose("number_type", NumberType, number_type),
        )


@dataclass(frozen=True)
class JobPolicy:
    """The operator's choices for jobs.

    Attributes:
        database_url: PostgreSQL or SQLite; None for a file under `CONTACTFOLD_HOME`.
        concurrency: How many of each caller's jobs a gateway runs at once.
        max_unfinished: How many jobs each caller may have queued or running.
        retention_seconds: How long ended jobs stay; None for until deleted.
    """

    database_url: str | None
    concurrency: int
    max_unfinished: int
    retention_seconds: float | None


def choose(option: str, choices: type[Choice], name: str) -> Choice:
    """Look up `name`, or say what `option` takes."""
    try:
        return choices(str(name).strip().lower())
    except ValueError:
        raise InputError(
            f"{option}: {name!r:.40} is not one of {', '.join(choices)}"
        ) from None


def check_range(option: str, value: int, least: int, most: int = 2**31 - 1) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if not hasattr(value, "__index__") or not least <= value <= most:
        raise InputError(f"{option}: {value!r} is not from {least} to {most:,}")
