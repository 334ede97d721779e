"""`convert`, `plot` and `load`: what is done with contacts that are already on disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from contactfold import progress
from contactfold.api.batches import Failure, attempt
from contactfold.api.natives import Natives
from contactfold.api.prediction_files import (
    Queries,
    one_file,
    prediction_files,
    read_prediction,
)
from contactfold.files import PathLike
from contactfold.formats.source import Source
from contactfold.formats.structures import STRUCTURE_SUFFIXES
from contactfold.options import Format, Settings
from contactfold.pipeline.exports import exports
from contactfold.pipeline.loading import prediction_from
from contactfold.pipeline.outputs import Output
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.distogram import CONTACT_ANGSTROMS

PICTURES = (Format.PNG, Format.HTML)


@dataclass(frozen=True)
class Conversions:
    """Contact files by name. Iterating yields what is written of each."""

    sources: dict[str, Path]
    queries: Queries
    natives: Natives | None
    output: Output

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[list[Path] | Failure]:
        for name in progress.track("targets", [*self.sources]):
            yield attempt(name, partial(self.run, name))

    def run(self, name: str) -> list[Path]:
        """Convert one."""
        prediction = _loaded(name, self.sources[name], self.queries, self.natives)
        files = exports(prediction, self.output.formats, self.output.top)
        return self.output.write_converted(name, files, self.sources[name])


def convert_all(
    prediction: PathLike,
    output: PathLike,
    *,
    format: str | Iterable[str],
    query: PathLike | None = None,
    top: int | None = None,
    native: PathLike | None = None,
    chain: str | None = None,
) -> Conversions:
    """Write contacts in other formats, to `output/NAME/`: iterate to do so.

    Args:
        prediction: A contact file, a model, a result's folder, or a folder of those.
        output: The folder to write to.
        format: As for `predict_all`.
        query: The sequence, FASTA file or folder, for formats that do not hold it.
        top: How many pairs the lists hold.
        native: A structure for `png` and `html` to show, or a folder of them.
        chain: The native's chain; by default, the one that matches best.
    """
    return Conversions(
        prediction_files(Path(prediction)),
        Queries(query),
        Natives(native, chain) if native else None,
        Output.prepared(Path(output), format, top),
    )


def convert(prediction: PathLike, output: PathLike, **options: Any) -> list[Path]:
    """Like `convert_all`, but return all the files, or raise at the first failure."""
    batch = convert_all(prediction, output, **options)
    return [path for name in batch.sources for path in batch.run(name)]


def plot(prediction: PathLike, output: PathLike, **options: Any) -> list[Path]:
    """Like `convert`, for the map and the report."""
    return convert(prediction, output, format=PICTURES, **options)


def load(
    prediction: PathLike,
    *,
    query: PathLike | None = None,
    native: PathLike | None = None,
    chain: str | None = None,
) -> Prediction:
    """Read one result's folder, or any contact file. Options are as above."""
    name, path = one_file(Path(prediction))
    return _loaded(
        name, path, Queries(query), Natives(native, chain) if native else None
    )


def _loaded(
    name: str, path: Path, queries: Queries, natives: Natives | None
) -> Prediction:
    source, query = Source.open(path), queries.of(name)
    if source.suffix in STRUCTURE_SUFFIXES:
        contacts = read_prediction(path, query)[0]
        touching = np.where(-contacts.score < CONTACT_ANGSTROMS, 1, np.nan)
        contacts = replace(contacts, score=touching.astype(np.float32))
        prediction = Prediction(name, Settings(), contacts, contacts_given=True)
    else:
        prediction = prediction_from(name, source, query)
    if natives:
        prediction.evaluation = natives.evaluate(
            name, prediction.contacts, prediction.best_model
        )
    return prediction
