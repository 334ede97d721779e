"""Arrays as streams of chunks."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contactfold.errors import InputError
from contactfold.v1 import common_pb2
from contactfold.v1.common_pb2 import ArrayChunk

CHUNK_BYTES = 2**20
"""A quarter of what a gRPC client accepts by default."""

Arrays = Mapping[str, NDArray[Any]]

_DTYPES: dict[int, np.dtype[Any]] = {
    common_pb2.DATA_TYPE_UINT8: np.dtype("u1"),
    common_pb2.DATA_TYPE_INT32: np.dtype("<i4"),
    common_pb2.DATA_TYPE_FLOAT16: np.dtype("<f2"),
    common_pb2.DATA_TYPE_FLOAT32: np.dtype("<f4"),
}
_DATA_TYPES: dict[np.dtype[Any], Any] = {dtype: kind for kind, dtype in _DTYPES.items()}
_MAX_AXES, _MAX_ARRAYS = 4, 32


def pieces(array: NDArray[Any]) -> Iterator[bytes]:
    """Split an array's bytes; an empty one gives one empty piece."""
    data = np.ravel(array).view(np.uint8)
    for start in range(0, max(len(data), 1), CHUNK_BYTES):
        yield data[start : start + CHUNK_BYTES].tobytes()


def to_chunks(arrays: Arrays) -> Iterator[ArrayChunk]:
    """Stream each array in turn."""
    for name, array in arrays.items():
        for data in pieces(array):
            kind = _DATA_TYPES[array.dtype]
            yield ArrayChunk(name=name, data_type=kind, shape=array.shape, data=data)


class Assembler:
    """Joins chunks. `reserve` hears each array's bytes first, and may refuse them."""

    def __init__(self, reserve: Callable[[int], None] = lambda _: None) -> None:
        self._reserve = reserve
        self._arrays: dict[str, NDArray[Any]] = {}
        self._filled: dict[str, int] = {}

    def add(self, chunk: ArrayChunk) -> None:
        """Take the next chunk of any array."""
        if chunk.name not in self._arrays:
            self._arrays[chunk.name] = self._allocate(chunk)
        data = self._arrays[chunk.name].reshape(-1).view(np.uint8)
        piece, start = (
            np.frombuffer(chunk.data, np.uint8),
            self._filled.get(chunk.name, 0),
        )
        if start + len(piece) > len(data):
            raise InputError("array.data: more bytes than its shape holds")
        data[start : start + len(piece)] = piece
        self._filled[chunk.name] = start + len(piece)

    def arrays(self) -> Arrays:
        """Return the arrays, once all their chunks have come."""
        if any(self._filled[name] < one.nbytes for name, one in self._arrays.items()):
            raise InputError("array.data: fewer bytes than its shape holds")
        return self._arrays

    def _allocate(self, chunk: ArrayChunk) -> NDArray[Any]:
        if len(self._arrays) >= _MAX_ARRAYS:
            raise InputError(f"array.name: more than {_MAX_ARRAYS} arrays")
        if chunk.data_type not in _DTYPES:
            raise InputError("array.data_type: not a known type")
        dtype, shape = _DTYPES[chunk.data_type], chunk.shape
        if not 1 <= len(shape) <= _MAX_AXES or shape[0] < 0 or min([1, *shape[1:]]) < 1:
            raise InputError(f"array.shape: expected 1 to {_MAX_AXES} positive sizes")
        self._reserve(max(shape[0], 1) * math.prod(shape[1:]) * dtype.itemsize)
        return np.empty(tuple(shape), dtype)
