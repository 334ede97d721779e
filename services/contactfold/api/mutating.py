"""`mutate` and `mutate_all`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contactfold.api.batches import Batch, for_one_target, listed
from contactfold.api.predicting import Predictions, predict_all
from contactfold.files import PathLike
from contactfold.formats.mutants import is_mutant, parse_mutants, read_mutants
from contactfold.formats.source import Source
from contactfold.formats.targets import PendingTarget
from contactfold.pipeline import mutation_recipes
from contactfold.pipeline.effect_files import effect_files
from contactfold.pipeline.effects import Effects
from contactfold.pipeline.outputs import make_folder, write_files
from contactfold.pipeline.stages import Embedded


@dataclass(frozen=True)
class Scans(Batch[Effects]):
    """Targets to scan. `inputs` reads them, and says where the work is done."""

    inputs: Predictions
    mutants: Sequence[str]
    output: Path | None

    def run(self, pending: PendingTarget) -> Effects:
        inputs, engine = self.inputs, self.inputs.engine
        target = inputs.load(pending)
        chosen = parse_mutants(self.mutants, target.sequence, target.chains)
        if isinstance(engine, Embedded):
            effects = mutation_recipes.scan(target, inputs.settings, engine)
        else:
            effects = engine.scan_target(*inputs.for_server(target))
        effects.chosen = [*effects.of(chosen)]
        if self.output:
            write_files(self.output / target.name, effect_files(effects))
        return effects


def mutate_all(
    inputs: PathLike | Iterable[PathLike] = (),
    *,
    mutants: PathLike | Iterable[PathLike] | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> Scans:
    """Score every substitution of each target: iterate for `Effects` or a `Failure`.

    Args:
        inputs: FASTA files, alignments, folders or bare sequences.
        mutants: Some to check and score apart, such as `K48R:I44A`; or files of them.
        output: A folder to write to. By default nothing is written.
        options: Those of `predict_all` for alignments, searches, `model` and hardware.
    """
    named = [text for one in listed(mutants or ()) for text in _mutants_in(one)]
    batch = predict_all(inputs, **options)
    folder = make_folder(Path(output)) if output else None
    return Scans(batch.targets, batch.lanes, batch, named, folder)


def _mutants_in(given: PathLike) -> list[str]:
    if isinstance(given, str) and is_mutant(given) and not os.path.exists(given):  # noqa: PTH110
        return [given]
    return read_mutants(Source.open(os.fspath(given)))


mutate = for_one_target(mutate_all)
