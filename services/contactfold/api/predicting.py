"""`predict` and `predict_all`."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial, wraps
from pathlib import Path
from typing import ParamSpec

from contactfold.api.natives import Natives, PathLike
from contactfold.errors import CancelledError, InputError, UnavailableError
from contactfold.evaluation.native import match_native
from contactfold.evaluation.summary import Evaluation
from contactfold.formats.source import Source
from contactfold.formats.targets import PendingTarget, find_targets
from contactfold.options import Format, Hardware, Method, Model, Settings, choose
from contactfold.pipeline import recipes
from contactfold.pipeline.outputs import Output
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.stages import Embedded
from contactfold.protein.target import Target
from contactfold.resources import usable_memory
from contactfold.threads import in_threads

Options = ParamSpec("Options")

# What the largest permitted target needs, so that any mix of targets fits.
_BYTES_PER_LANE = 6 * 2**30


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
    predict: Callable[[Target, Settings], Prediction]
    lanes: int

    def __len__(self) -> int:
        return len(self.targets)

    def __iter__(self) -> Iterator[Prediction | Failure]:
        return in_threads("targets", self._attempt, self.targets, self.lanes)

    def run(self, pending: PendingTarget) -> Prediction:
        """Read, predict, evaluate and write one target."""
        target, native = pending.load(use_alignment=self.use_alignment), None
        if self.natives:
            native = match_native(target.sequence, *self.natives.chains(target.name))
        prediction = self.predict(target, self.settings)
        if native:
            prediction.evaluation = Evaluation.of(
                target.name, prediction.contacts, native
            )
        if self.output:
            self.output.write(prediction)
        return prediction

    def _attempt(self, pending: PendingTarget) -> Prediction | Failure:
        try:
            return self.run(pending)
        except (CancelledError, UnavailableError):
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
    """
    if msa and no_msa:
        raise InputError("msa and no_msa exclude each other")
    settings = Settings(
        choose("method", Method, method), choose("model", Model, model), seed
    )
    hardware = Hardware.chosen(threads, device, number_type)
    listed = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    targets = find_targets(listed, Source.open(os.fspath(msa)) if msa else None)
    # A core for each of several targets is quicker than all cores for one.
    lanes = min(hardware.threads, len(targets) // 4, usable_memory() // _BYTES_PER_LANE)
    lanes = max(lanes, 1)
    runner = Embedded(replace(hardware, threads=hardware.threads // lanes))
    return Batch(
        targets,
        settings,
        use_alignment=not no_msa,
        natives=Natives(native, chain) if native else None,
        output=Output.prepared(Path(output), format, top) if output else None,
        predict=partial(recipes.predict, runner=runner),
        lanes=lanes,
    )


def _for_one_target(plan: Callable[Options, Batch]) -> Callable[Options, Prediction]:
    @wraps(plan, assigned=())
    def predict(*inputs: Options.args, **options: Options.kwargs) -> Prediction:
        """Predict one target's contacts. It takes the arguments of `predict_all`."""
        batch = plan(*inputs, **options)
        if len(batch) > 1:
            raise InputError(f"the input holds {len(batch)} targets: use predict_all")
        return batch.run(batch.targets[0])

    return predict


predict = _for_one_target(predict_all)
