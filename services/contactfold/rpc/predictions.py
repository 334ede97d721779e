"""Predictions to and from the gateway's messages."""

from collections.abc import Iterable, Iterator
from typing import Any

from contactfold.evaluation.summary import evaluation_of
from contactfold.formats.source import Source
from contactfold.formats.structures import read_chains
from contactfold.options import check_range, choose_formats
from contactfold.pipeline.ensemble import Ensemble
from contactfold.pipeline.model_files import model_texts
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.alignment import Profile
from contactfold.protein.chains import ONE_CHAIN
from contactfold.protein.contacts import ContactMap
from contactfold.protein.elements import Elements
from contactfold.protein.models import Models
from contactfold.protein.potts import Potts
from contactfold.protein.structure import Structure
from contactfold.rpc import messages, records
from contactfold.rpc.allowance import Allowance
from contactfold.rpc.exported import file_parts, files_in_view
from contactfold.rpc.messages import Part
from contactfold.v1 import gateway_pb2
from contactfold.v1.gateway_pb2 import View

WHOLE = View(top=0, arrays=True)
"""All that `decode_prediction` needs."""

_MAX_CONTACTS, _CONTACTS_PER_MESSAGE = 1_000_000, 20_000
_NATIVE = "view.native"


def check_view(view: View) -> None:
    """Refuse a view before the work that it would follow."""
    check_range("view.top", view.top, 0, _MAX_CONTACTS)
    choose_formats(view.formats)


def native_in(view: View, allowance: Allowance) -> list[Structure]:
    """Read the chains of the view's native, if it has one."""
    if not view.native:
        return []
    with allowance.expanding(len(view.native)):
        return read_chains(Source(_NATIVE, view.native, allowance.limit))


def evaluate(prediction: Prediction, native: list[Structure]) -> None:
    """Score a prediction against those."""
    if native:
        prediction.evaluation = evaluation_of(
            prediction.name, prediction.contacts, prediction.best_model, native, _NATIVE
        )


def encode_prediction(prediction: Prediction, view: View) -> Iterator[Part]:
    """Stream the summary, the ranking and whatever else the view asks for."""
    files, models = files_in_view(prediction, view), prediction.models
    plain, arrays = records.split(prediction.ensemble, "ensemble.")
    yield {
        "summary": messages.summary_of(
            prediction,
            prediction.contacts.chains,
            insertions_dropped=prediction.insertions,
            paired_rows=prediction.paired_rows,
            names=plain.get("names"),
            contacts_given=prediction.contacts_given,
            estimated_tm=models.estimated_tm[0] if models else 0,
        )
    }
    yield from _ranking(prediction.contacts, view.top if view.HasField("top") else None)
    if view.arrays:
        yield from messages.array_parts(_plain_arrays(prediction) | arrays)
        for name in ("elements", "models", "potts"):
            yield from messages.array_parts(
                records.split(getattr(prediction, name), f"{name}.")[1]
            )
    if view.pdb and models:
        for place in range(len(models)):
            yield {"pdb": model_texts(prediction.sequence, models, place)["pdb"]}
    yield from file_parts(files)


def decode_prediction(responses: Iterable[Any]) -> Prediction:
    """Read a result that was sent with its arrays."""
    summary, arrays = messages.collect(responses)
    has_profile = "frequencies" in arrays
    return Prediction(
        contacts=ContactMap(
            summary.sequence, arrays["score"], messages.chains_of(summary)
        ),
        insertions=summary.insertions_dropped,
        paired_rows=summary.paired_rows,
        distogram=messages.distogram_from(arrays) if "distance" in arrays else None,
        profile=Profile(summary.neff, arrays["frequencies"]) if has_profile else None,
        ensemble=records.join_if_sent(Ensemble, summary, arrays, "ensemble."),
        elements=records.join_if_sent(Elements, summary, arrays, "elements."),
        models=records.join_if_sent(Models, summary, arrays, "models."),
        potts=records.join_if_sent(Potts, summary, arrays, "potts."),
        contacts_given=summary.contacts_given,
        **messages.from_summary(summary),
    )


def _ranking(contacts: ContactMap, top: int | None) -> Iterator[Part]:
    ranked, labels = contacts.top(top), contacts.chains.labels(contacts.sequence)
    has_labels = contacts.chains != ONE_CHAIN
    for start in range(0, len(ranked), _CONTACTS_PER_MESSAGE):
        ranking = gateway_pb2.Ranking()
        for i, j, first, second, _, score in ranked[
            start : start + _CONTACTS_PER_MESSAGE
        ]:
            added = ranking.contacts.add(
                i=i, j=j, residue_i=first, residue_j=second, score=score
            )
            if has_labels:
                added.label_i, added.label_j = labels[i - 1], labels[j - 1]
        yield {"ranking": ranking}


def _plain_arrays(prediction: Prediction) -> dict[str, Any]:
    arrays = {"score": prediction.score}
    if prediction.distogram:
        arrays |= messages.distogram_arrays(prediction.distogram)
    if prediction.profile:
        arrays["frequencies"] = prediction.profile.frequencies
    return arrays
