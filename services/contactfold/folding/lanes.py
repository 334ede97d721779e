"""Sixteen floats as one value in a kernel, with the usual arithmetic.

A residue has a few dozen partners, and on loops so short the compiler's own
vectors run mostly in their scalar remainder. LLVM splits these to fit any CPU.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)

LANES = 16
type Lanes = Any
"""Where an operator meets a plain number, that number fills every lane."""

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FAST = ("fast",)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES_TYPE = _LanesType(f"float32x{LANES}")
register_model(_LanesType)(
    lambda manager, type_: models.PrimitiveModel(manager, type_, _VECTOR)
)


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), LANES), order)
    return builder.shuffle_vector(vector, vector, mask)


def _as_lanes(context: Any, builder: Any, value: Any, type_: Any) -> Any:
    if type_ == _LANES_TYPE:
        return value
    number = context.cast(builder, value, type_, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return _shuffled(builder, first, [0] * LANES)


def _instruction(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=_FAST)


def _choice(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(
        builder.fcmp_ordered(comparison, a, b, flags=_FAST), a, b
    )


def _define(combine: Callable[..., Any], *functions: Any) -> None:
    def result_type(a: Any, b: Any) -> Any:
        return _LANES_TYPE if _LANES_TYPE in (a, b) else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        both = zip(arguments, signature.args, strict=True)
        return combine(builder, *(_as_lanes(context, builder, *one) for one in both))

    for function in functions:
        type_callable(function)(lambda _: result_type)
        lower_builtin(function, _LanesType, _LanesType)(emit)
        lower_builtin(function, _LanesType, types.Number)(emit)
        lower_builtin(function, types.Number, _LanesType)(emit)


_define(_instruction("fadd"), operator.add, operator.iadd)
_define(_instruction("fsub"), operator.sub, operator.isub)
_define(_instruction("fmul"), operator.mul, operator.imul)
_define(_instruction("fdiv"), operator.truediv)
_define(_choice("<"), min)
_define(_choice(">"), max)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    parts = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    index = [context.cast(builder, *part, types.intp) for part in parts]
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(first, _VECTOR.as_pointer())


def _is_dense(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _load(_typing: Any, array: Any, index: Any) -> Any:
    """Read a dense float32 array from the tuple `index` on. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_LANES_TYPE(array, index), emit) if _is_dense(array) else None


def _store(_typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write where `load` reads."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], address, align=4)

    return (types.void(array, index, value), emit) if _is_dense(array) else None


def _filled(_typing: Any, number: Any) -> Any:
    """Put one number in every lane."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], number)

    return _LANES_TYPE(number), emit


def _total(_typing: Any, value: Any) -> Any:
    """Add the lanes up."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        [sums], half = arguments, LANES
        while half := half // 2:
            order = [(lane + half) % LANES for lane in range(LANES)]
            sums = builder.fadd(sums, _shuffled(builder, sums, order), flags=_FAST)
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(value), emit


def _any_below(_typing: Any, value: Any, bound: Any) -> Any:
    """Tell whether some lane is less than `bound`."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        bounds = _as_lanes(context, builder, arguments[1], bound)
        below = builder.fcmp_ordered("<", arguments[0], bounds)
        bits = ir.IntType(LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(below, bits), bits(0))

    return types.boolean(value, bound), emit


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
filled: Any = intrinsic(_filled)
total: Any = intrinsic(_total)
any_below: Any = intrinsic(_any_below)
