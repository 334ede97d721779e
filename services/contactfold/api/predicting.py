"""`predict`, `predict_all` and `save`."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from contactfold import progress
from contactfold.api.aligning import SearchOptions, plan_search
from contactfold.api.batches import (
    REMOTE_LANES,
    Batch,
    Failure,
    connected,
    for_one_target,
    listed,
    or_failure,
)
from contactfold.api.natives import Natives
from contactfold.errors import InputError
from contactfold.evaluation.native import match_native
from contactfold.evaluation.summary import Evaluation
from contactfold.files import PathLike
from contactfold.formats.source import Source
from contactfold.formats.targets import PendingTarget, find_targets
from contactfold.options import Format, Hardware, Method, Model, Settings, choose
from contactfold.pipeline import recipes
from contactfold.pipeline.outputs import Output
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import Embedded
from contactfold.protein.target import Target
from contactfold.resources import usable_memory

if TYPE_CHECKING:
    from contactfold.rpc.gateway_client import GatewayClient, Job

# What any target needs, but for `gremlin` on the very longest chains.
_BYTES_PER_LANE = 6 * 2**30


@dataclass(frozen=True)
class Predictions(Batch[Prediction]):
    """Targets to predict.

    Attributes:
        here: This process, which asks an MSA server itself even if `engine` is remote.
    """

    settings: Settings
    use_alignment: bool
    natives: Natives | None
    output: Output | None
    engine: "Embedded | GatewayClient"
    here: Embedded

    def submit(self) -> "Iterator[Job | Failure]":
        """Store each target as a job on the server, instead of waiting for it."""
        return map(or_failure(self.submit_one), progress.track("targets", self.targets))

    def run(self, pending: PendingTarget) -> Prediction:
        """Read, predict, evaluate and write one target."""
        target, native = pending.load(use_alignment=self.use_alignment), None
        if self.natives:
            native = match_native(target.sequence, *self.natives.chains(target.name))
        if isinstance(self.engine, Embedded):
            prediction = recipes.predict(target, self.settings, self.engine)
        else:
            prediction = self.engine.predict_target(*self._for_server(target))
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
        return self.engine.submit_target(*self._for_server(target), key)

    def _for_server(self, target: Target) -> tuple[Target, Settings]:
        if not (self.settings.search and self.here.hardware.databases):
            return target, self.settings
        found = recipes.align(target, self.settings.search, self.here)
        return found.target, replace(self.settings, search=None)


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
    **search: Unpack[SearchOptions],
) -> Predictions:
    """Predict many targets: iterate for a `Prediction` or a `Failure` for each.

    Args:
        inputs: FASTA files, alignments, folders or bare sequences.
        msa: An alignment that has the query among its rows.
        no_msa: Use only the query of any alignment.
        method: `fusion`, `gremlin`, `psicov` or `mi`.
        model: The language model's size: `large` or `small`.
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
        search: `database` or `msa_server`, and the rest of `SearchOptions`.
    """
    hardware = Hardware.chosen(threads, device, number_type)
    chosen, hardware = plan_search(search, hardware, has_server=bool(server))
    if sum(map(bool, (msa, no_msa, chosen))) > 1:
        raise InputError("msa, no_msa, database and msa_server exclude each other")
    settings = Settings(
        choose("method", Method, method), choose("model", Model, model), seed, chosen
    )
    targets = find_targets(listed(inputs), Source.open(os.fspath(msa)) if msa else None)
    here, lanes = _embedded(hardware, len(targets))
    return Predictions(
        targets,
        REMOTE_LANES if server else lanes,
        settings,
        use_alignment=not no_msa,
        natives=Natives(native, chain) if native else None,
        output=Output.prepared(Path(output), format, top) if output else None,
        engine=connected(server) if server else here,
        here=here,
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


predict = for_one_target(predict_all)
