"""`predict`, `predict_all` and `save`."""

# So that `inspect.signature` needs none of the names that load late.
from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from contactfold import progress
from contactfold.alignment.databases import open_database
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
from contactfold.api.given import Given
from contactfold.api.natives import Natives
from contactfold.api.resuming import Kept, digest_of
from contactfold.api.summaries import summary_row, write_summary
from contactfold.errors import InputError
from contactfold.evaluation.native import Native, match_chains
from contactfold.evaluation.summary import Evaluation
from contactfold.files import PathLike
from contactfold.formats.pairing import read_taxa
from contactfold.formats.source import Source
from contactfold.formats.targets import PendingTarget, find_targets
from contactfold.options import (
    USUAL_FORMATS,
    Folding,
    Format,
    Hardware,
    Method,
    Model,
    Settings,
    choose,
    choose_formats,
)
from contactfold.pipeline import recipes
from contactfold.pipeline.exports import check_formats
from contactfold.pipeline.outputs import Output
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import Embedded
from contactfold.protein.target import Target
from contactfold.refinement.stage import check_can_relax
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
    given: Given
    natives: Natives | None
    output: Output | None
    engine: Embedded | GatewayClient
    here: Embedded
    timeout: float | None = None

    def submit(self) -> Iterator[Job | Failure]:
        """Store each target as a job on the server, instead of waiting for it."""
        return map(or_failure(self.submit_one), progress.track("targets", self.targets))

    def __iter__(self) -> Iterator[Prediction | Failure]:
        return self._summarised(self.run)

    def resume(self) -> Iterator[Prediction | Kept | Failure]:
        """Like iterating, but yield `Kept` for each target that `output` already holds.

        A target is redone if its input, an option, the code or a file of it changed.
        """

        def run(pending: PendingTarget) -> Prediction | Kept:
            target, native, digest = self._read(pending)
            if self.output and (record := self.output.finished(target.name, digest)):
                return Kept(target.name, self.output.path(target.name), record)
            return self._finish(target, native, digest)

        return self._summarised(run)

    def run(self, pending: PendingTarget) -> Prediction:
        """Read, predict, evaluate and write one target."""
        return self._finish(*self._read(pending))

    def _read(self, pending: PendingTarget) -> tuple[Target, Native | None, str]:
        """Return a target, its native, and a digest of all that decides its files."""
        target, native = self.load(pending), None
        if self.natives:
            native = match_chains(
                target.sequence, target.chains, *self.natives.chains(target.name)
            )
        if not self.output:
            return target, native, ""
        check_formats(self.output.formats, self.settings, len(target.sequence))
        hardware = self.here.hardware
        databases = [
            open_database(one).identity() for one in hardware.databases.values()
        ]
        where = (
            (hardware.device, hardware.number_type)
            if isinstance(self.engine, Embedded)
            else self.engine.address
        )
        written = self.output.formats, self.output.top
        return (
            target,
            native,
            digest_of(target, native, self.settings, databases, where, written),
        )

    def _finish(self, target: Target, native: Native | None, digest: str) -> Prediction:
        prediction = self.predict(target)
        if native:
            prediction.evaluation = Evaluation.of(
                target.name, prediction.contacts, native, prediction.best_model
            )
        if self.output:
            self.output.write(prediction, digest)
        return prediction

    def _summarised[Done: Prediction | Kept](
        self, work: Callable[[PendingTarget], Done]
    ) -> Iterator[Done | Failure]:
        """Yield the outcomes, and leave their table however the batch ends."""
        rows = [summary_row(pending, None) for pending in self.targets]
        try:
            for place, outcome in enumerate(self.outcomes(work)):
                rows[place] = summary_row(self.targets[place], outcome)
                yield outcome
        finally:
            if self.output and len(rows) > 1:
                write_summary(self.output.folder, rows)

    def load(self, pending: PendingTarget) -> Target:
        """Read a target, and whatever else was given for it."""
        return self.given.added_to(pending.load(use_alignment=self.use_alignment))

    def predict(self, target: Target) -> Prediction:
        """Run the recipe, here or on the server."""
        with progress.limited_to(self.timeout):
            if isinstance(self.engine, Embedded):
                return recipes.predict(target, self.settings, self.engine)
            return self.engine.predict_target(*self.for_server(target))

    def submit_one(self, pending: PendingTarget, key: str | None = None) -> Job:
        """Read one target, and store it as a job under an idempotency key."""
        if isinstance(self.engine, Embedded) or self.output or self.natives:
            raise InputError("a job needs a server, and takes no output or native")
        return self.engine.submit_target(*self.for_server(self.load(pending)), key)

    def for_server(self, target: Target) -> tuple[Target, Settings]:
        """Return what to send: an MSA server is asked from here."""
        if not (self.settings.search and self.here.hardware.databases):
            return target, self.settings
        found = recipes.align(target, self.settings.search, self.here)
        return found.target, replace(self.settings, search=None)


def predict_all(
    inputs: PathLike | Iterable[PathLike] = (),
    *,
    msa: PathLike | Iterable[PathLike] | None = None,
    taxa: PathLike | None = None,
    no_msa: bool = False,
    profile: PathLike | None = None,
    method: str = Method.FUSION,
    model: str = Model.LARGE,
    seed: int = 0,
    decoys: int | None = None,
    decoy_dir: PathLike | None = None,
    keep: int | None = None,
    fold: bool = False,
    contacts: Prediction | PathLike | None = None,
    start: PathLike | None = None,
    models: int | None = None,
    rounds: int | None = None,
    relax: bool = False,
    native: PathLike | None = None,
    chain: str | None = None,
    output: PathLike | None = None,
    format: str | Iterable[str] = USUAL_FORMATS,
    top: int | None = None,
    timeout: float | None = None,
    threads: int | None = None,
    device: str = "auto",
    number_type: str = "auto",
    server: str | GatewayClient | None = None,
    **search: Unpack[SearchOptions],
) -> Predictions:
    """Predict many targets: iterate for a `Prediction` or a `Failure` for each.

    Args:
        inputs: FASTA files, alignments, folders or bare sequences; `:` joins chains.
        msa: An alignment that has the query among its rows; or one for each chain of
            a complex, to be paired by taxon.
        taxa: A table of `name` and `taxon`, for rows whose headers do not say.
        no_msa: Use only the query of any alignment.
        profile: A PSSM, HHM, HMM or table, in place of an alignment.
        method: `fusion`, `gremlin`, `psicov`, `mi`, `epcmap`, `counting` or `cmappro`.
        model: The language model's size: `large` or `small`.
        seed: Decides the decoys, and the rows of an alignment too deep to use whole.
        decoys: How many to make, by default 1,000, or 200 to fold from a list.
        decoy_dir: A folder of decoys from any program, to use instead.
        keep: How many of the best decoys to use; by default 2%, and at least 20.
        fold: Build 3D models too. The next five need it.
        contacts: Fold from these, by fragment assembly, and predict nothing.
        start: A model to refine.
        models: How many to keep; 5 by default.
        rounds: How often the models re-rank `fusion`'s contacts; 1 by default.
        relax: Add side chains, and minimise all atoms. It needs the `relax` extra.
        native: A PDB or mmCIF file to evaluate against, or a folder of them.
        chain: The native's chain; by default, the one that matches best.
        output: A folder to write to. By default nothing is written.
        format: The files to write: any of `Format`.
        top: How many pairs the written lists hold; 5L by default, and L in scripts.
        timeout: The seconds after which a target is given up on.
        threads: How many cores to use; all by default.
        device: `auto`, `cpu` or `cuda`.
        number_type: `auto`, `int8`, `bfloat16` or `float32`.
        server: A gateway's `HOST:PORT`, or a `Client`. Its hardware is then used.
        search: `database` or `msa_server`, and the rest of `SearchOptions`.
    """
    hardware = Hardware.chosen(threads, device, number_type)
    chosen, hardware = plan_search(search, hardware, has_server=bool(server))
    if sum(map(bool, (msa, no_msa, profile, chosen))) > 1:
        raise InputError(
            "msa, no_msa, database and msa_server exclude each other and profile"
        )
    folding = Folding(Folding.models if models is None else models, relax, rounds)
    if not fold and (contacts or start or folding != Folding()):
        raise InputError("contacts, start, models, rounds and relax need fold")
    if relax and not server:
        check_can_relax()
    settings = Settings(
        choose("method", Method, method),
        choose("model", Model, model),
        seed,
        chosen,
        decoys,
        keep,
        folding=folding if fold else None,
        potts=Format.POTTS in (formats := choose_formats(format)),
    )
    if timeout is not None and not timeout > 0:
        raise InputError(f"timeout: {timeout!r} is not above 0")
    targets = _targets(inputs, msa, taxa)
    here, lanes = _embedded(hardware, len(targets))
    return Predictions(
        targets,
        REMOTE_LANES if server else lanes,
        settings,
        use_alignment=not (no_msa or profile),
        given=Given(decoy_dir, profile, contacts, start, is_batch=len(targets) > 1),
        natives=Natives(native, chain) if native else None,
        output=Output.prepared(Path(output), formats, top) if output else None,
        engine=connected(server) if server else here,
        here=here,
        timeout=timeout,
    )


def save(
    prediction: Prediction,
    output: PathLike,
    *,
    format: str | Iterable[str] = USUAL_FORMATS,
    top: int | None = None,
) -> Path:
    """Write a prediction's files to `output/NAME/`, and return that folder."""
    files = Output.prepared(Path(output), format, top)
    files.write(prediction)
    return files.path(prediction.name)


def _targets(
    inputs: PathLike | Iterable[PathLike],
    msa: PathLike | Iterable[PathLike] | None,
    taxa: PathLike | None,
) -> list[PendingTarget]:
    sources = [Source.open(os.fspath(one)) for one in listed(msa or ())]
    if taxa and len(sources) < 2:
        raise InputError("taxa: applies to pairing; give msa for each chain")
    table = read_taxa(Source.open(os.fspath(taxa))) if taxa else None
    return find_targets(listed(inputs), sources, table)


def _embedded(hardware: Hardware, targets: int) -> tuple[Embedded, int]:
    """Give each of several targets a core, which is quicker than all cores to one."""
    lanes = max(
        min(hardware.threads, targets // 4, usable_memory() // _BYTES_PER_LANE), 1
    )
    return Embedded(replace(hardware, threads=hardware.threads // lanes)), lanes


predict = for_one_target(predict_all)
