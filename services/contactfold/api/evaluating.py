"""`evaluate` and `compare`."""

from pathlib import Path

from contactfold.api.natives import Natives
from contactfold.api.prediction_files import (
    Queries,
    one_file,
    prediction_files,
    query_of,
    read_prediction,
)
from contactfold.errors import InputError
from contactfold.evaluation.summary import Summary, overlap
from contactfold.files import PathLike
from contactfold.formats.sequences import Query
from contactfold.pipeline.model_files import MODEL_FILE
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.contacts import ContactMap


def evaluate(
    prediction: Prediction | PathLike,
    native: PathLike,
    *,
    chain: str | None = None,
    query: PathLike | None = None,
) -> Summary:
    """Score predicted contacts, or models, against solved structures.

    Args:
        prediction: A result, a contact file, a model, or a folder of those.
        native: A PDB or mmCIF file, or a folder of them named after the targets.
        chain: The native's chain; by default, the one that matches best.
        query: The sequence, FASTA file or folder that the prediction was made from,
            for formats that do not hold it.
    """
    natives = Natives(native, chain)
    if isinstance(prediction, Prediction):
        name, contacts = prediction.name, prediction.contacts
        return Summary([natives.evaluate(name, contacts, prediction.best_model)])
    files, queries = prediction_files(given := Path(prediction)), Queries(query)
    summary = Summary([])
    for name, path in files.items():
        try:
            contacts, model = read_prediction(path, queries.of(name))
            beside = path.with_name(MODEL_FILE)
            if given.is_dir() and path.stem == "contacts" and beside.exists():
                model = read_prediction(beside, query_of(contacts))[1]
            summary.targets.append(natives.evaluate(name, contacts, model))
        except InputError as error:
            if len(files) == 1:
                raise
            summary.failures[name] = str(error)
    return summary


def compare(
    first: Prediction | PathLike,
    second: Prediction | PathLike,
    *,
    query: PathLike | None = None,
) -> dict[tuple[str, str], float | None]:
    """Return the share of best pairs that two predictions have in common.

    The keys are (range, top), such as ("long", "L/5").
    """
    ours = _one_map(first, Queries(query).of(""))
    return overlap(ours, _one_map(second, query_of(ours)))


def _one_map(given: Prediction | PathLike, query: Query | None) -> ContactMap:
    if isinstance(given, Prediction):
        if query and query.sequence != given.sequence:
            raise InputError(f"{given.name}: its sequence is not the query")
        return given.contacts
    return read_prediction(one_file(Path(given))[1], query)[0]
