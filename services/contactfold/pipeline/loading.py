"""Makes a `Prediction` again from files: ours, or another program's."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from contactfold.errors import InputError
from contactfold.formats.archives import read_arrays, read_distogram
from contactfold.formats.contact_readers import read_contacts
from contactfold.formats.sequences import Query
from contactfold.formats.source import Source
from contactfold.formats.structures import read_chains
from contactfold.options import Method, Model, Settings
from contactfold.pipeline.exports import FILES
from contactfold.pipeline.model_files import MODEL_FILE
from contactfold.pipeline.prediction import Prediction
from contactfold.pipeline.run_records import RUN_FILE, Record, read_record
from contactfold.protein.alignment import Profile, check_sequence
from contactfold.protein.chains import ONE_CHAIN, Chains
from contactfold.protein.contacts import ContactMap
from contactfold.protein.geometry import completed
from contactfold.protein.models import Models


def contacts_from(source: Source, query: Query | None) -> ContactMap:
    """Read contacts. Without a query, one of our files is of its folder's."""
    query = query or _recorded_query(source)
    if query is None:
        return read_contacts(source)
    contacts = read_contacts(source, query.sequence, (*query.chains.firsts, 1)[0])
    return (
        contacts
        if query.chains == ONE_CHAIN
        else replace(contacts, chains=query.chains)
    )


def prediction_from(name: str, source: Source, query: Query | None) -> Prediction:
    """Read contacts, with all else that their file and their folder hold."""
    contacts = contacts_from(source, query)
    prediction = Prediction(name, Settings(), contacts, contacts_given=True)
    length, record = len(contacts.sequence), _record_beside(source)
    if source.suffix == ".npz":
        prediction.distogram = read_distogram(source, length)
    if record.get("sequence") == contacts.sequence:
        assert isinstance(source.content, Path)
        try:
            _recall(prediction, source, record)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = error if isinstance(error, InputError) else f"{RUN_FILE} is damaged"
            raise InputError(f"{source.content.parent}: {cause}") from error
        prediction.models = _model(source.content.with_name(MODEL_FILE), record)
    return prediction


def _record_beside(source: Source) -> Record:
    """Return the record of a file that is ours: another program's may lie beside it."""
    path = source.content
    if not isinstance(path, Path) or not (
        source.stem == "contacts" or path.name in FILES.values()
    ):
        return {}
    return read_record(path.parent)


def _recorded_query(source: Source) -> Query | None:
    record = _record_beside(source)
    if not isinstance(sequence := record.get("sequence"), str):
        return None
    check_sequence(sequence)
    layout = record.get("chains") or {}
    try:
        chains = Chains(**{key: (*map(int, value),) for key, value in layout.items()})
    except (TypeError, ValueError, AttributeError) as error:
        raise source.error(None, f"its {RUN_FILE} is damaged") from error
    chains.check(len(sequence))
    return Query(sequence, [], chains)


def _recall(prediction: Prediction, source: Source, record: Record) -> None:
    names = [*record.get("files", ()), *record.get("other_files", ())]
    is_ours = Path(source.name).name in (*names, "contacts.npz", "contacts.csv")
    if not is_ours or record["method"] == "given":
        return
    prediction.settings = Settings(
        Method(record["method"]), Model(record["model"]), record["seed"]
    )
    prediction.contacts_given = False
    prediction.depth, prediction.paired_rows = (
        int(record["depth"]),
        int(record.get("paired_rows") or 0),
    )
    prediction.runtime, prediction.warnings = (
        dict(record["runtime"]),
        [*record["warnings"]],
    )
    if source.suffix == ".npz" and (found := read_arrays(source, ["profile"])):
        prediction.profile = Profile(record["neff"], found["profile"])
        prediction.profile.check(len(prediction.sequence))


def _model(path: Path, record: dict[str, Any]) -> Models | None:
    folding = record.get("folding")
    if not (isinstance(folding, dict) and path.is_file()):
        return None
    chain = read_chains(Source.open(path))[0]
    atoms, expected = completed(chain.atoms), folding.get("estimated_tm")
    if (
        chain.sequence != record["sequence"]
        or np.isnan(atoms).any()
        or not isinstance(expected, float)
    ):
        return None
    figures = chain.b_factors, expected, np.nan
    confidence, tm_score, energy = (np.array([one], np.float32) for one in figures)
    return Models(atoms[None], confidence, tm_score, energy)
