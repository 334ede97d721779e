"""`evaluate` and `compare`."""

from pathlib import Path

import numpy as np

from contactfold.api.natives import Natives
from contactfold.api.prediction_files import prediction_files, read_prediction
from contactfold.errors import InputError
from contactfold.evaluation.native import match_native
from contactfold.evaluation.summary import Evaluation, Summary, overlap
from contactfold.files import PathLike
from contactfold.formats.targets import PendingTarget, find_targets
from contactfold.pipeline.model_files import MODEL_FILE
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.contacts import ContactMap
from contactfold.protein.geometry import Floats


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
        return Summary([_evaluate(name, contacts, natives, prediction.best_model)])
    files, queries = prediction_files(given := Path(prediction)), _Queries(query)
    summary = Summary([])
    for name, path in files.items():
        try:
            contacts, model = read_prediction(path, queries.sequence(name))
            beside = path.with_name(MODEL_FILE)
            if given.is_dir() and path.stem == "contacts" and beside.exists():
                model = read_prediction(beside, contacts.sequence)[1]
            summary.targets.append(_evaluate(name, contacts, natives, model))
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
    ours = _one_map(first, _Queries(query).sequence(""))
    return overlap(ours, _one_map(second, ours.sequence))


class _Queries:
    """The sequences that the user gave: one for all targets, or one for each name."""

    def __init__(self, given: PathLike | None) -> None:
        self._given = given
        found = find_targets([given]) if given else []
        self._targets: dict[str, PendingTarget] = {one.name: one for one in found}

    def sequence(self, name: str) -> str | None:
        if not self._targets:
            return None
        if len(self._targets) == 1:
            [name] = self._targets
        if name not in self._targets:
            raise InputError(f"{self._given}: holds no query named {name!r}")
        return self._targets[name].load(use_alignment=False).sequence


def _one_map(given: Prediction | PathLike, query: str | None) -> ContactMap:
    if isinstance(given, Prediction):
        if query not in (None, given.sequence):
            raise InputError(f"{given.name}: its sequence is not the query")
        return given.contacts
    path, *others = prediction_files(Path(given)).values()
    if others:
        raise InputError(f"{given}: holds several predictions; name one")
    return read_prediction(path, query)[0]


def _evaluate(
    name: str, contacts: ContactMap, natives: Natives, model: Floats | None
) -> Evaluation:
    chains, place = natives.chains(name)
    sequence = contacts.sequence
    if not sequence.strip("X"):
        # A whole matrix of the chain's size can be laid over it in only one way.
        fitting = {one.sequence for one in chains if len(one.sequence) == len(sequence)}
        if len(fitting) != 1 or np.isnan(contacts.score).any():
            raise InputError(
                f"{name}: the prediction does not hold its sequence, so its numbers "
                f"cannot be matched to {place}; give the query too (--query)"
            )
        [sequence] = fitting
    return Evaluation.of(name, contacts, match_native(sequence, chains, place), model)
