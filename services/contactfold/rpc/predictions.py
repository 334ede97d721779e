"""Targets and predictions to and from the gateway's messages."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from contactfold.errors import InputError
from contactfold.formats.sequences import parse_sequence
from contactfold.formats.source import Source
from contactfold.formats.targets import PendingTarget, safe_name
from contactfold.options import check_range
from contactfold.pipeline.ensemble import Ensemble
from contactfold.pipeline.model_files import model_texts
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.checks import check_backbones
from contactfold.protein.contacts import ContactMap
from contactfold.protein.decoys import Decoys
from contactfold.protein.elements import Elements
from contactfold.protein.geometry import Floats
from contactfold.protein.models import Models
from contactfold.protein.target import Target
from contactfold.rpc import messages, records
from contactfold.rpc.allowance import Allowance
from contactfold.rpc.arrays import Assembler, pieces, to_chunks
from contactfold.rpc.messages import Part
from contactfold.v1 import gateway_pb2
from contactfold.v1.common_pb2 import Runtime
from contactfold.v1.gateway_pb2 import Input, View

WHOLE = View(top=0, arrays=True)
"""All that `decode_prediction` needs."""

_MAX_CONTACTS, _CONTACTS_PER_MESSAGE = 1_000_000, 20_000
_MAX_WARNINGS, _MAX_WARNING_CHARACTERS = 16, 500
_MAX_TYPED_CHARACTERS = 100_000


@dataclass(frozen=True)
class _Extras:
    """The fields of a `Target` that travel as arrays."""

    profile: Profile | None
    decoys: Decoys | None
    contacts: ContactMap | None
    start: Floats | None

    def check(self, length: int) -> None:
        for part in (self.profile, self.decoys, self.contacts):
            if part is not None:
                part.check(length)
        if self.start is not None:
            check_backbones("start", self.start[None], length)


def encode_target(target: Target) -> Iterator[Input]:
    """Stream a target that has already been read."""
    _, arrays = records.split(
        _Extras(target.profile, target.decoys, target.contacts, target.start)
    )
    yield Input(
        neff=target.profile.neff if target.profile else 0,
        name=target.name,
        sequence=target.sequence,
        insertions_dropped=target.insertions,
        warnings=target.warnings,
    )
    if target.alignment.depth > 1:
        yield from (
            Input(alignment_rows=data) for data in pieces(target.alignment.rows)
        )
    yield from (Input(array=chunk) for chunk in to_chunks(arrays))


def decode_target(stream: Iterator[Input], allowance: Allowance) -> Target:
    """Read and check a target. Errors name the field."""
    head = next(stream, Input())
    _check_head(head)
    assembler = Assembler(allowance.reserve)
    kind, content = _alignment_bytes(chain([head], stream), allowance, assembler)
    pending = PendingTarget(safe_name(head.name))
    if head.sequence:
        query = partial(parse_sequence, head.sequence, "input.sequence")
        pending = replace(pending, query=query)
    elif kind != "alignment_file":
        raise InputError("input.sequence: required, unless alignment_file is given")
    if kind == "alignment_file":
        with allowance.expanding(len(content)):
            source = Source("input.alignment_file", content, allowance.limit)
            target = replace(pending, source=source).load()
        allowance.reserve(max(target.alignment.rows.nbytes - len(content), 0))
    else:
        target = replace(pending.load(), insertions=head.insertions_dropped)
    if kind == "alignment_rows":
        target = replace(target, alignment=_rows(content, target.sequence))
    known = Input(sequence=target.sequence, neff=head.neff)
    extras = records.join(_Extras, known, assembler.arrays())
    extras.check(len(target.sequence))
    return replace(
        target, warnings=tuple(head.warnings) or target.warnings, **vars(extras)
    )


def check_view(view: View) -> None:
    """Refuse a view before the work that it would follow."""
    check_range("view.top", view.top, 0, _MAX_CONTACTS)


def encode_prediction(prediction: Prediction, view: View) -> Iterator[Part]:
    """Stream the summary, the ranking and, if asked for, the arrays."""
    runtime = prediction.runtime
    plain, arrays = records.split(prediction.ensemble, "ensemble.")
    models = prediction.models
    arrays |= records.split(prediction.elements, "elements.")[1]
    yield {
        "summary": gateway_pb2.Summary(
            name=prediction.name,
            sequence=prediction.sequence,
            options=messages.to_options(prediction.settings),
            depth=prediction.depth,
            neff=prediction.neff,
            insertions_dropped=prediction.insertions,
            warnings=prediction.warnings,
            seconds=prediction.seconds,
            runtime={stage: Runtime(details=runtime[stage]) for stage in runtime},
            names=plain.get("names"),
            contacts_given=prediction.contacts_given,
            estimated_tm=models.estimated_tm[0] if models else 0,
        )
    }
    ranked = prediction.top(view.top if view.HasField("top") else None)
    for start in range(0, len(ranked), _CONTACTS_PER_MESSAGE):
        ranking = gateway_pb2.Ranking()
        for i, j, first, second, _, score in ranked[
            start : start + _CONTACTS_PER_MESSAGE
        ]:
            ranking.contacts.add(
                i=i, j=j, residue_i=first, residue_j=second, score=score
            )
        yield {"ranking": ranking}
    if view.arrays:
        yield from messages.array_parts({"score": prediction.score})
    if view.arrays and prediction.distogram:
        yield from messages.array_parts(messages.distogram_arrays(prediction.distogram))
    if view.arrays and prediction.profile:
        yield from messages.array_parts({"frequencies": prediction.profile.frequencies})
    if view.arrays:
        yield from messages.array_parts(arrays | records.split(models, "models.")[1])
    if view.pdb and models:
        for place in range(len(models)):
            yield {"pdb": model_texts(prediction.sequence, models, place)["pdb"]}


def decode_prediction(responses: Iterable[Any]) -> Prediction:
    """Read a result that was sent with its arrays."""
    summary, arrays = messages.collect(responses)
    has_profile = "frequencies" in arrays
    return Prediction(
        name=summary.name,
        settings=messages.from_options(summary.options),
        contacts=ContactMap(summary.sequence, arrays["score"]),
        depth=summary.depth,
        insertions=summary.insertions_dropped,
        distogram=messages.distogram_from(arrays) if "distance" in arrays else None,
        profile=Profile(summary.neff, arrays["frequencies"]) if has_profile else None,
        ensemble=records.join_if_sent(Ensemble, summary, arrays, "ensemble."),
        elements=records.join_if_sent(Elements, summary, arrays, "elements."),
        models=records.join_if_sent(Models, summary, arrays, "models."),
        contacts_given=summary.contacts_given,
        seconds=dict(summary.seconds),
        runtime={stage: dict(one.details) for stage, one in summary.runtime.items()},
        warnings=list(summary.warnings),
    )


def _check_head(head: Input) -> None:
    for field in ("name", "sequence"):
        if len(getattr(head, field)) > _MAX_TYPED_CHARACTERS:
            raise InputError(
                f"input.{field}: over {_MAX_TYPED_CHARACTERS:,} characters"
            )
    longest = max(map(len, head.warnings), default=0)
    if len(head.warnings) > _MAX_WARNINGS or longest > _MAX_WARNING_CHARACTERS:
        raise InputError(
            f"input.warnings: at most {_MAX_WARNINGS} of "
            f"{_MAX_WARNING_CHARACTERS} characters"
        )


def _alignment_bytes(
    stream: Iterable[Input], allowance: Allowance, others: Assembler
) -> tuple[str | None, bytes]:
    """Return which field carries the alignment, if any does, and its joined bytes."""
    kind, content = None, io.BytesIO()
    for message in stream:
        if message.HasField("array"):
            others.add(message.array)
        if own := message.WhichOneof("alignment"):
            if kind not in (None, own):
                raise InputError("input: alignment_file or alignment_rows, not both")
            kind, data = own, getattr(message, own)
            allowance.reserve(len(data))
            content.write(data)
    return kind, content.getvalue()


def _rows(content: bytes, sequence: str) -> Alignment:
    field = "input.alignment_rows"
    if len(content) % len(sequence):
        raise InputError(
            f"{field}: not a whole number of rows of {len(sequence)} bytes"
        )
    rows = np.frombuffer(content, np.uint8).reshape(-1, len(sequence))
    alignment = Alignment.checked(field, rows)
    if alignment.query != sequence:
        raise InputError(f"{field}: the first row is not input.sequence")
    return alignment
