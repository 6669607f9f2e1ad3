"""Eight float32 in one register, as a type for Numba, which would not vectorise an FFT's short loops by itself.

Vectors add, subtract and multiply. Numba's cache does not notice a change to this file: touch those that use it.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # its own type hints keep the first argument, which callers never give

LANES = 8
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class Vector(types.Type):
    pass


VECTOR = Vector("Vector")
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _LLVM_VECTOR))


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """`array[at : at + 8]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return VECTOR(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    """`array[at : at + 8] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def gather(_: Any, array: Any, at: Any, step: Any) -> Any:
    """`array[at : at + 8 * step : step]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = (builder.add(values[1], builder.mul(values[2], values[2].type(lane))) for lane in range(LANES))
        first = context.make_array(array)(context, builder, values[0]).data
        return _joined(builder, (builder.load(builder.gep(first, [place])) for place in places))

    return VECTOR(array, types.intp, types.intp), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return VECTOR(types.float32), lambda context, builder, signature, values: _joined(builder, values * LANES)


@intrinsic
def slide(_: Any, entering: Any, vector: Any) -> Any:
    """`vector` moved up by one lane, with the last lane of `entering` as its first."""
    lanes = ir.Constant(ir.VectorType(ir.IntType(32), LANES), list(range(LANES - 1, 2 * LANES - 1)))
    return VECTOR(entering, vector), lambda context, builder, signature, values: builder.shuffle_vector(*values, lanes)


@intrinsic
def where_positive(_: Any, gate: Any, vector: Any) -> Any:
    """`vector`, with zeros where `gate` is zero or less."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        zeros = ir.Constant(_LLVM_VECTOR, None)
        return builder.select(builder.fcmp_ordered("<=", values[0], zeros), zeros, values[1])

    return VECTOR(gate, vector), emit


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    first = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(first, [at]), _LLVM_VECTOR.as_pointer())


def _joined(builder: Any, numbers: Iterable[Any]) -> Any:
    vector = ir.Constant(_LLVM_VECTOR, None)
    for lane, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])

    applied = intrinsic(lambda _, left, right: (VECTOR(left, right), emit))
    overload(operation)(lambda left, right: (lambda left, right: applied(left, right)) if left == VECTOR else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
