"""Targets to and from the gateway's messages."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from contactfold.errors import InputError
from contactfold.formats.sequences import parse_sequence
from contactfold.formats.source import Source
from contactfold.formats.targets import PendingTarget, safe_name
from contactfold.options import check_range
from contactfold.protein.alignment import Alignment, Profile
from contactfold.protein.chains import CHAIN_NAMES
from contactfold.protein.checks import check_backbones
from contactfold.protein.contacts import ContactMap
from contactfold.protein.decoys import Decoys
from contactfold.protein.geometry import Floats
from contactfold.protein.target import Target
from contactfold.rpc import messages, records
from contactfold.rpc.allowance import Allowance
from contactfold.rpc.arrays import Assembler, pieces, to_chunks
from contactfold.v1.gateway_pb2 import Input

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
        chains=messages.to_chains(target.chains),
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
    kind, contents = _alignment_bytes(chain([head], stream), allowance, assembler)
    pending, size = (
        PendingTarget(safe_name(head.name), taxa=head.taxa),
        sum(map(len, contents)),
    )
    if head.sequence:
        query = partial(parse_sequence, head.sequence, "input.sequence", head.name)
        pending = replace(pending, query=query)
    elif kind != "alignment_file":
        raise InputError("input.sequence: required, unless alignment_file is given")
    if kind == "alignment_file":
        with allowance.expanding(size):
            most = allowance.limit // len(contents)
            sources = (Source("input.alignment_file", one, most) for one in contents)
            target = replace(pending, sources=(*sources,)).load()
        allowance.reserve(max(target.alignment.rows.nbytes - size, 0))
    else:
        target = replace(pending.load(), insertions=head.insertions_dropped)
    if kind == "alignment_rows":
        target = replace(target, alignment=_rows(b"".join(contents), target.sequence))
    if head.HasField("chains"):
        target = replace(target, chains=messages.chains_of(head))
        target.chains.check(len(target.sequence))
    known = Input(sequence=target.sequence, neff=head.neff)
    extras = records.join(_Extras, known, assembler.arrays())
    extras.check(len(target.sequence))
    return replace(
        target, warnings=tuple(head.warnings) or target.warnings, **vars(extras)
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
) -> tuple[str | None, list[bytes]]:
    """Return which field carries the alignment, if any does, and each chain's bytes."""
    kind, contents = None, defaultdict[int, io.BytesIO](io.BytesIO)
    for message in stream:
        if message.HasField("array"):
            others.add(message.array)
        if own := message.WhichOneof("alignment"):
            if kind not in (None, own):
                raise InputError("input: alignment_file or alignment_rows, not both")
            kind, data = own, getattr(message, own)
            allowance.reserve(len(data))
            check_range("input.chain", message.chain, 0, len(CHAIN_NAMES) - 1)
            contents[message.chain].write(data)
    return kind, [contents[k].getvalue() for k in range(max(contents, default=-1) + 1)]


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
