"""Dataclasses to and from a message and named arrays.

A plain value is the message's field of the same name. An array is named by its
path, such as `local.torsions`.
"""

from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from contactfold.errors import InputError
from contactfold.rpc.arrays import Arrays
from contactfold.v1.common_pb2 import Runtime


def split(
    record: Any, prefix: str = ""
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Return the message's fields, and the arrays. What is None is left out."""
    plain: dict[str, Any] = {}
    arrays: dict[str, NDArray[Any]] = {}
    for field in fields(record) if record is not None else ():
        name, value = field.name, getattr(record, field.name)
        if isinstance(value, np.ndarray):
            arrays[prefix + name] = value
        elif is_dataclass(value):
            inner_plain, inner_arrays = split(value, f"{prefix}{name}.")
            plain, arrays = plain | inner_plain, arrays | inner_arrays
        elif value is not None:
            plain[name] = Runtime(details=value) if name == "runtime" else value
    return plain, arrays


def join[Record](
    kind: type[Record], message: Any, arrays: Arrays, prefix: str = ""
) -> Record:
    """Undo `split`."""
    values: dict[str, Any] = {}
    defaults = {one.name: one.default for one in fields(kind)}  # type: ignore[arg-type]
    for name, hint in get_type_hints(kind).items():
        is_union = isinstance(hint, UnionType)
        own, *others = get_args(hint) if is_union else (hint,)
        path = prefix + name
        if is_dataclass(own):
            values[name] = join_if_sent(own, message, arrays, f"{path}.")  # type: ignore[arg-type]
        elif get_origin(own) is tuple:
            values[name] = tuple(getattr(message, name))
        elif name == "runtime":
            values[name] = dict(message.runtime.details)
        else:
            is_plain = own in (str, int, float, bool)
            values[name] = getattr(message, name) if is_plain else arrays.get(path)
        if values[name] is None and NoneType not in others:
            if defaults[name] is MISSING:
                raise InputError(f"array: expected the chunks of {path}")
            values[name] = defaults[name]
    return kind(**values)


def join_if_sent[Record](
    kind: type[Record], message: Any, arrays: Arrays, prefix: str
) -> Record | None:
    """Like `join`, for a part that may have been None."""
    is_sent = any(name.startswith(prefix) for name in arrays)
    return join(kind, message, arrays, prefix) if is_sent else None
