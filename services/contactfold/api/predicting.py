"""`predict`, `predict_all` and `save`."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from contactfold import progress
from contactfold.api.natives import Natives, PathLike
from contactfold.errors import (
    AuthenticationError,
    CancelledError,
    InputError,
    UnavailableError,
)
from contactfold.evaluation.native import match_native
from contactfold.evaluation.summary import Evaluation
from contactfold.formats.source import Source
from contactfold.formats.targets import PendingTarget, find_targets
from contactfold.options import Format, Hardware, Method, Model, Settings, choose
from contactfold.pipeline import recipes
from contactfold.pipeline.outputs import Output
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import Embedded
from contactfold.resources import usable_memory
from contactfold.threads import in_threads

if TYPE_CHECKING:
    from contactfold.rpc.gateway_client import GatewayClient, Job

Options = ParamSpec("Options")
Outcome = TypeVar("Outcome")

# What the largest permitted target needs, so that any mix of targets fits.
_BYTES_PER_LANE = 6 * 2**30
_REMOTE_LANES = 4


@dataclass(frozen=True)
class Failure:
    """A target that could not be predicted. The rest of its batch goes on."""

    name: str
    error: Exception


@dataclass(frozen=True)
class Batch:
    """Targets to predict. Iterating does the work, and yields in input order."""

    targets: list[PendingTarget]
    settings: Settings
    use_alignment: bool
    natives: Natives | None
    output: Output | None
    engine: "Embedded | GatewayClient"
    lanes: int

    def __len__(self) -> int:
        return len(self.targets)

    def __iter__(self) -> Iterator[Prediction | Failure]:
        attempt = partial(_or_failure, self.run)
        return in_threads("targets", attempt, self.targets, self.lanes)

    def submit(self) -> "Iterator[Job | Failure]":
        """Store each target as a job on the server, instead of waiting for it."""
        attempt = partial(_or_failure, self.submit_one)
        return map(attempt, progress.track("targets", self.targets))

    def only(self) -> PendingTarget:
        """Return the target, of which there must be one."""
        if len(self) > 1:
            raise InputError(f"the input holds {len(self)} targets: use predict_all")
        return self.targets[0]

    def run(self, pending: PendingTarget) -> Prediction:
        """Read, predict, evaluate and write one target."""
        target, native = pending.load(use_alignment=self.use_alignment), None
        if self.natives:
            native = match_native(target.sequence, *self.natives.chains(target.name))
        if isinstance(self.engine, Embedded):
            prediction = recipes.predict(target, self.settings, self.engine)
        else:
            prediction = self.engine.predict_target(target, self.settings)
        if native:
            prediction.evaluation = Evaluation.of(
                target.name, prediction.contacts, native
            )
        if self.output:
            self.output.write(prediction)
        return prediction

    def submit_one(self, pending: PendingTarget, key: str | None = None) -> "Job":
        """Read one target, and store it as a job under an idempotency key."""
        if isinstance(self.engine, Embedded) or self.output or self.natives:
            raise InputError("a job needs a server, and takes no output or native")
        target = pending.load(use_alignment=self.use_alignment)
        return self.engine.submit_target(target, self.settings, key)


def _or_failure(
    work: Callable[[PendingTarget], Outcome], pending: PendingTarget
) -> Outcome | Failure:
    try:
        return work(pending)
    except (AuthenticationError, CancelledError, UnavailableError):
        raise  # No other target would do better.
    except Exception as error:
        return Failure(pending.name, error)


def predict_all(
    inputs: PathLike | Iterable[PathLike] = (),
    *,
    msa: PathLike | None = None,
    no_msa: bool = False,
    method: str = Method.FUSION,
    model: str = Model.LARGE,
    seed: int = 0,
    native: PathLike | None = None,
    chain: str | None = None,
    output: PathLike | None = None,
    format: str | Iterable[str] = tuple(Format),
    top: int | None = None,
    threads: int | None = None,
    device: str = "auto",
    number_type: str = "auto",
    server: "str | GatewayClient | None" = None,
) -> Batch:
    """Predict many targets: iterate for a `Prediction` or a `Failure` for each.

    Args:
        inputs: FASTA files, alignments, folders or bare sequences.
        msa: An alignment that has the query among its rows.
        no_msa: Use only the query of any alignment.
        method: `fusion`, `gremlin` or `mi`.
        model: The language model's size.
        seed: Chooses the rows of an alignment too deep to use whole.
        native: A PDB or mmCIF file to evaluate against, or a folder of them.
        chain: The native's chain; by default, the one that matches best.
        output: A folder to write to. By default nothing is written.
        format: Any of `csv`, `npz`, `rr` and `png`.
        top: How many pairs the written lists hold; 5L by default.
        threads: How many cores to use; all by default.
        device: `auto`, `cpu` or `cuda`.
        number_type: `auto`, `int8`, `bfloat16` or `float32`.
        server: A gateway's `HOST:PORT`, or a `Client`. Its hardware is then used.
    """
    if msa and no_msa:
        raise InputError("msa and no_msa exclude each other")
    settings = Settings(
        choose("method", Method, method), choose("model", Model, model), seed
    )
    hardware = Hardware.chosen(threads, device, number_type)
    listed = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    targets = find_targets(listed, Source.open(os.fspath(msa)) if msa else None)
    engine, lanes = _remote(server) if server else _embedded(hardware, len(targets))
    return Batch(
        targets,
        settings,
        use_alignment=not no_msa,
        natives=Natives(native, chain) if native else None,
        output=Output.prepared(Path(output), format, top) if output else None,
        engine=engine,
        lanes=lanes,
    )


def save(
    prediction: Prediction,
    output: PathLike,
    *,
    format: str | Iterable[str] = tuple(Format),
    top: int | None = None,
) -> Path:
    """Write a prediction's files to `output/NAME/`, and return that folder."""
    files = Output.prepared(Path(output), format, top)
    files.write(prediction)
    return files.path(prediction)


def _embedded(hardware: Hardware, targets: int) -> tuple[Embedded, int]:
    """Give each of several targets a core, which is quicker than all cores to one."""
    lanes = max(
        min(hardware.threads, targets // 4, usable_memory() // _BYTES_PER_LANE), 1
    )
    return Embedded(replace(hardware, threads=hardware.threads // lanes)), lanes


def _remote(server: "str | GatewayClient") -> "tuple[GatewayClient, int]":
    from contactfold.rpc.gateway_client import GatewayClient

    return GatewayClient(server) if isinstance(server, str) else server, _REMOTE_LANES


def _for_one_target(plan: Callable[Options, Batch]) -> Callable[Options, Prediction]:
    @wraps(plan, assigned=())
    def predict(*inputs: Options.args, **options: Options.kwargs) -> Prediction:
        """Predict one target's contacts. It takes the arguments of `predict_all`."""
        batch = plan(*inputs, **options)
        return batch.run(batch.only())

    return predict


predict = _for_one_target(predict_all)
