"""A mutation scan to and from the gateway's messages."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from contactfold.formats.mutants import Mutant
from contactfold.pipeline.effects import Effects
from contactfold.protein.alignment import Profile
from contactfold.rpc import messages
from contactfold.rpc.messages import Part
from contactfold.v1 import gateway_pb2

_MUTANTS_PER_MESSAGE = 10_000


def encode_effects(
    effects: Effects, chosen: Sequence[Mutant], *, as_arrays: bool
) -> Iterator[Part]:
    """Stream the summary, and then the arrays or else the scored mutants."""
    yield {"summary": messages.summary_of(effects, effects.chains)}
    if as_arrays:
        yield from messages.array_parts({"esm": effects.esm})
        if effects.profile and effects.potts is not None:
            family = {
                "potts": effects.potts,
                "frequencies": effects.profile.frequencies,
            }
            yield from messages.array_parts(family)
        return
    scored = (
        gateway_pb2.ScoredMutant(**one._asdict())
        for one in effects.of(chosen or effects.singles())
    )
    while some := [*islice(scored, _MUTANTS_PER_MESSAGE)]:
        yield {"mutants": gateway_pb2.ScoredMutants(mutants=some)}


def decode_effects(responses: Iterable[Any]) -> Effects:
    """Read a scan that was sent as arrays."""
    summary, arrays = messages.collect(responses)
    return Effects(
        sequence=summary.sequence,
        chains=messages.chains_of(summary),
        esm=arrays["esm"],
        potts=arrays.get("potts"),
        profile=Profile(summary.neff, arrays["frequencies"])
        if "potts" in arrays
        else None,
        **messages.from_summary(summary),
    )
