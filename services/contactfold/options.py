"""The choices that users make, under the same names everywhere. Quick to import."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Real
from pathlib import Path

from contactfold.errors import InputError
from contactfold.limits import MAX_DECOYS, MAX_MODELS, MAX_ROUNDS
from contactfold.resources import usable_cores

MAX_SEED = 2**32 - 1
MAX_ITERATIONS = 8
USUAL_DECOYS = 1000
UNIPROT = "https://ftp.uniprot.org/pub/databases/uniprot/current_release"
_MAX_DATABASE_CHARACTERS = 4096


class Method(StrEnum):
    """How contacts are predicted."""

    FUSION = "fusion"
    GREMLIN = "gremlin"
    PSICOV = "psicov"
    MI = "mi"
    COUNTING = "counting"
    EPCMAP = "epcmap"
    CMAPPRO = "cmappro"

    @property
    def needs_homologues(self) -> bool:
        """Whether it is a coevolution method, which has nothing else to go by."""
        return self in (Method.GREMLIN, Method.PSICOV, Method.MI)

    @property
    def uses_decoys(self) -> bool:
        """Whether it reads contacts from an ensemble of rough folds."""
        return self in (Method.COUNTING, Method.EPCMAP)

    @property
    def reads_profile(self) -> bool:
        """Whether a profile can stand in for an alignment."""
        return self.uses_decoys or self is Method.CMAPPRO

    @property
    def takes_complexes(self) -> bool:
        """Whether it scores pairs between chains."""
        return self is Method.FUSION or self.needs_homologues

    @property
    def is_calibrated(self) -> bool:
        """Whether its scores are probabilities."""
        return self in (Method.FUSION, Method.EPCMAP, Method.CMAPPRO)


class Model(StrEnum):
    """The size of the language model under `fusion`."""

    LARGE = "large"
    SMALL = "small"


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
    HTML = "html"
    PSICOV = "psicov"
    CCMPRED = "ccmpred"
    EVCOUPLINGS = "evcouplings"
    TRROSETTA = "trrosetta"
    ROSETTA = "rosetta"
    PYMOL = "pymol"
    CHIMERAX = "chimerax"
    POTTS = "potts"

    @classmethod
    def _missing_(cls, value: object) -> Format | None:
        """Know a format by its file's suffix too."""
        suffixes = {
            "mat": cls.CCMPRED,
            "cst": cls.ROSETTA,
            "pml": cls.PYMOL,
            "cxc": cls.CHIMERAX,
        }
        return suffixes.get(str(value))


USUAL_FORMATS = (Format.CSV, Format.NPZ, Format.RR, Format.PNG, Format.HTML)


class Graph(StrEnum):
    """EPC-map's graphs: around one residue, shared by two, or touching either."""

    NEIGHBOURHOOD = "neighbourhood"
    SHARED = "shared"
    IMMEDIATE = "immediate"


class Service(StrEnum):
    """What a server can run."""

    ALL = "all"
    GATEWAY = "gateway"
    ALIGNMENT = "alignment"
    COEVOLUTION = "coevolution"
    DECOYS = "decoys"
    FEATURIZATION = "featurization"
    CLASSIFICATION = "classification"
    REFINEMENT = "refinement"


STAGE_SERVICES = tuple(
    one for one in Service if one not in (Service.ALL, Service.GATEWAY)
)


class SequenceSet(StrEnum):
    """The databases that can be fetched from UniProt."""

    SWISSPROT = "swissprot"
    UNIREF50 = "uniref50"
    UNIREF90 = "uniref90"
    UNIREF100 = "uniref100"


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
class Search:
    """How homologues are found, and which are kept.

    Attributes:
        database: A name among the `Hardware.databases` of the process that searches.
        min_coverage: The least share of the query that a hit spans.
        min_identity: The least share of a hit's residues that match the query's.
        max_identity: The greatest share that may match a better hit's.
    """

    database: str
    iterations: int = 3
    evalue: float = 1e-3
    min_coverage: float = 0.0
    min_identity: float = 0.0
    max_identity: float = 1.0

    def __post_init__(self) -> None:
        if not 0 < len(self.database) <= _MAX_DATABASE_CHARACTERS:
            raise InputError("database: expected a name or a path")
        check_range("iterations", self.iterations, 1, MAX_ITERATIONS)
        if not isinstance(self.evalue, Real) or not 0 < self.evalue <= 1:
            raise InputError(f"evalue: {self.evalue!r} is not above 0 and at most 1")
        for name in ("min_coverage", "min_identity", "max_identity"):
            share = getattr(self, name)
            if not isinstance(share, Real) or not 0 <= float(share) <= 1:
                raise InputError(f"{name}: {share!r} is not a share from 0 to 1")

    @property
    def has_filters(self) -> bool:
        """Whether any hit could be dropped."""
        return bool(self.min_coverage or self.min_identity or self.max_identity < 1)


@dataclass(frozen=True)
class Folding:
    """How models are made.

    Attributes:
        relax: Whether side chains are added, and all atoms minimised.
        rounds: How often the models re-rank `fusion`'s contacts; once if None.
    """

    models: int = 5
    relax: bool = False
    rounds: int | None = None

    def __post_init__(self) -> None:
        check_range("models", self.models, 1, MAX_MODELS)
        if self.rounds is not None:
            check_range("rounds", self.rounds, 0, MAX_ROUNDS)


@dataclass(frozen=True)
class Settings:
    """What is asked for. It travels with a request. None stands for the default.

    Attributes:
        decoys: How many to make.
        keep: How many of the best to use.
        features: Whether the result holds those of their contacts.
        potts: Whether it holds the parameters of the alignment's Potts model.
    """

    method: Method = Method.FUSION
    model: Model = Model.LARGE
    seed: int = 0
    search: Search | None = None
    decoys: int | None = None
    keep: int | None = None
    features: bool = False
    folding: Folding | None = None
    potts: bool = False

    def __post_init__(self) -> None:
        check_range("seed", self.seed, 0, MAX_SEED)
        for name in ("decoys", "keep"):
            if (count := getattr(self, name)) is not None:
                check_range(name, count, 1, MAX_DECOYS)


@dataclass(frozen=True)
class Hardware:
    """What computes it. It belongs to the process that does the work.

    Attributes:
        databases: The path or URL behind each name that a search may use.
        cache: The folder in which searches are kept, if they are.
        model: The language model that a server loads before it takes calls.
    """

    threads: int = field(default_factory=usable_cores)
    device: Device = Device.AUTO
    number_type: NumberType = NumberType.AUTO
    databases: Mapping[str, str] = field(default_factory=dict)
    cache: Path | None = None
    model: Model = Model.LARGE

    @classmethod
    def chosen(cls, threads: int | None, device: str, number_type: str) -> Hardware:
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


def choose[Choice: StrEnum](option: str, choices: type[Choice], name: str) -> Choice:
    """Look up `name`, or say what `option` takes."""
    try:
        return choices(str(name).strip().lower())
    except ValueError:
        raise InputError(
            f"{option}: {name!r:.40} is not one of {', '.join(choices)}"
        ) from None


def choose_formats(formats: str | Iterable[str]) -> tuple[Format, ...]:
    """Look up a list of formats, or their names joined by commas."""
    names = formats.split(",") if isinstance(formats, str) else formats
    return (*dict.fromkeys(choose("format", Format, name) for name in names),)


def is_url(location: str) -> bool:
    """Tell an MSA server from a path."""
    return location.lower().startswith(("http://", "https://"))


def without_secrets(url: str) -> str:
    """Drop any `user:password@`, for messages and records."""
    return re.sub(r"(?<=//)[^/]*@", "", url, count=1)


def check_range(option: str, value: int, least: int, most: int = 2**31 - 1) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if not hasattr(value, "__index__") or not least <= value <= most:
        raise InputError(f"{option}: {value!r} is not from {least} to {most:,}")
