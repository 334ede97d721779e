"""Our types to and from the messages that several services share."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from enum import StrEnum
from typing import Any

from contactfold import progress
from contactfold.errors import InputError, UnavailableError
from contactfold.options import Folding, Method, Model, Search, Settings
from contactfold.pipeline.effects import Effects
from contactfold.pipeline.prediction import Prediction
from contactfold.protein.chains import ONE_CHAIN, Chains
from contactfold.protein.distogram import Distogram
from contactfold.rpc.arrays import Arrays, Assembler, to_chunks
from contactfold.v1 import alignment_pb2, common_pb2, gateway_pb2

Part = dict[str, Any]
"""One field of a streamed response's `part`, such as {"summary": ...}."""

_PLAIN_OPTIONS = ("decoys", "keep", "features", "potts")


def to_enum(choice: Method | Model) -> Any:
    """Return the protos' value of the same name."""
    return getattr(common_pb2, f"{type(choice).__name__.upper()}_{choice.name}")


def from_enum[Choice: StrEnum](field: str, value: int, default: Choice) -> Choice:
    """Return our choice of the same name, or `default` if the field is unset."""
    for choice in type(default):
        if value == to_enum(choice):  # type: ignore[arg-type]
            return choice
    if value:
        raise InputError(f"{field}: {value} is not a value that this server knows")
    return default


def to_search(search: Search) -> alignment_pb2.Search:
    """Convert a search for the wire."""
    return alignment_pb2.Search(**asdict(search))


def from_search(field: str, search: alignment_pb2.Search) -> Search:
    """Convert a search from the wire, filling in the defaults."""
    try:
        return Search(**{"database": "", **_set_fields(search)})
    except InputError as error:
        raise InputError(f"{field}.{error}") from None


def to_options(settings: Settings) -> gateway_pb2.Options:
    """Convert settings for the wire."""
    return gateway_pb2.Options(
        method=to_enum(settings.method),
        model=to_enum(settings.model),
        seed=settings.seed,
        search=to_search(settings.search) if settings.search else None,
        **{name: getattr(settings, name) for name in _PLAIN_OPTIONS},
        folding=gateway_pb2.Folding(**asdict(folding))
        if (folding := settings.folding)
        else None,
    )


def from_options(options: gateway_pb2.Options) -> Settings:
    """Convert options from the wire, filling in the defaults."""
    return Settings(
        from_enum("options.method", options.method, Settings.method),
        from_enum("options.model", options.model, Settings.model),
        options.seed,
        from_search("options.search", options.search)
        if options.HasField("search")
        else None,
        **{
            name: one
            for name, one in _set_fields(options).items()
            if name in _PLAIN_OPTIONS
        },
        folding=Folding(**_set_fields(options.folding))
        if options.HasField("folding")
        else None,
    )


def _set_fields(message: Any) -> dict[str, Any]:
    return {declared.name: value for declared, value in message.ListFields()}


def to_chains(chains: Chains) -> gateway_pb2.Chains | None:
    """Convert a layout for the wire, where the usual one is left out."""
    return None if chains == ONE_CHAIN else gateway_pb2.Chains(**vars(chains))


def chains_of(message: gateway_pb2.Input | gateway_pb2.Summary) -> Chains:
    """Undo `to_chains`."""
    return Chains((*message.chains.breaks,), (*message.chains.firsts,))


def summary_of(
    result: Prediction | Effects, chains: Chains, **more: Any
) -> gateway_pb2.Summary:
    """Fill in what every kind of result has."""
    return gateway_pb2.Summary(
        name=result.name,
        sequence=result.sequence,
        chains=to_chains(chains),
        options=to_options(result.settings),
        depth=result.depth,
        neff=result.neff,
        warnings=result.warnings,
        seconds=result.seconds,
        runtime={
            stage: common_pb2.Runtime(details=own)
            for stage, own in result.runtime.items()
        },
        **more,
    )


def from_summary(summary: gateway_pb2.Summary) -> dict[str, Any]:
    """Return those that are fields of every kind of result."""
    return {
        "name": summary.name,
        "settings": from_options(summary.options),
        "depth": summary.depth,
        "warnings": [*summary.warnings],
        "seconds": dict(summary.seconds),
        "runtime": {stage: dict(one.details) for stage, one in summary.runtime.items()},
    }


def distogram_arrays(distogram: Distogram) -> Arrays:
    """Name each array after its field."""
    return {field.name: getattr(distogram, field.name) for field in fields(Distogram)}


def distogram_from(arrays: Arrays) -> Distogram:
    """Undo `distogram_arrays`."""
    return Distogram(**{field.name: arrays[field.name] for field in fields(Distogram)})


def array_parts(arrays: Arrays) -> Iterator[Part]:
    """Stream arrays as parts of a response."""
    return ({"array": chunk} for chunk in to_chunks(arrays))


def collect(responses: Iterable[Any]) -> tuple[Any, Arrays]:
    """Read a streamed result's summary and arrays, passing its progress on."""
    summary, assembler = None, Assembler()
    for response in responses:
        match response.WhichOneof("part"):
            case "progress":
                report = response.progress
                progress.report(report.activity, report.done, report.total)
            case "summary":
                summary = response.summary
            case "array":
                assembler.add(response.array)
    if summary is None:
        raise UnavailableError("the result ended before its summary")
    return summary, assembler.arrays()
