"""Explicit vectors and pointers for kernels.

Numba's own vectoriser needs a loop's filter length at compile time and is slow on short rows. With these, one
compiled loop serves every filter. LLVM splits a vector where the processor's registers are narrower.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from shrinkwave._native.compile import intrinsic

_BITS = 512
_INT = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    """As many floats as fill 512 bits."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.lanes = dtype, _BITS // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


register_model(Vector)(_VectorModel)


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """The start of a contiguous array. The caller keeps the array alive."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def keep_alive(_: Any, array: Any) -> Any:
    """Do nothing. Numba frees an array after its last use, and a pointer into it does not count as one."""
    return types.void(array), lambda *_: None


@intrinsic
def advance(_: Any, start: Any, offset: Any) -> Any:
    """The pointer `offset` elements on."""
    return start(start, types.intp), lambda _, builder, __, args: builder.gep(args[0], [args[1]])


@intrinsic
def distance(_: Any, start: Any, end: Any) -> Any:
    """The offset that `advance` needs to get from one aligned pointer to another."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first, last = (builder.ptrtoint(arg, context.get_value_type(types.intp)) for arg in args)
        return builder.sdiv(builder.sub(last, first), first.type(start.dtype.bitwidth // 8))

    return types.intp(start, end), emit


@intrinsic
def lanes(_: Any, start: Any) -> Any:
    """How many of a pointer's elements fill a vector."""
    return types.intp(start), lambda context, *_: context.get_constant(types.intp, Vector(start.dtype).lanes)


@intrinsic
def zeros(_: Any, start: Any) -> Any:
    """A vector of zeros of a pointer's element type."""
    vector = Vector(start.dtype)
    return vector(start), lambda context, *_: context.get_value_type(vector)(None)


@intrinsic
def load(_: Any, start: Any, offset: Any, count: Any) -> Any:
    """A vector from `start[offset:]`. Lanes from `count` on are 0, and their memory is not touched."""
    vector = Vector(start.dtype)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind = context.get_value_type(vector)
        address = builder.gep(args[0], [args[1]])
        return _masked(builder, "load", kind, kind, [address, _INT(1), _mask(builder, kind, args[2]), kind(None)])

    return vector(start, types.intp, types.intp), emit


@intrinsic
def store(_: Any, start: Any, offset: Any, count: Any, vector: Any) -> Any:
    """Write a vector's lanes, up to `count` of them, to `start[offset:]`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        kind, address = args[3].type, builder.gep(args[0], [args[1]])
        _masked(builder, "store", kind, ir.VoidType(), [args[3], address, _INT(1), _mask(builder, kind, args[2])])

    return types.void(start, types.intp, types.intp, vector), emit


@intrinsic
def add_product(_: Any, total: Any, factor: Any, vector: Any) -> Any:
    """`total + factor * vector`, for a scalar factor."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        product = builder.fmul(splat(builder, args[1], vector.lanes), args[2], flags=["contract"])
        return builder.fadd(args[0], product, flags=["contract"])

    return vector(vector, vector.dtype, vector), emit


@intrinsic
def add_squared_gap(_: Any, total: Any, value: Any, vector: Any) -> Any:
    """`total + (vector - value)**2`, for a scalar value."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        gap = builder.fsub(splat(builder, args[1], vector.lanes), args[2])
        return builder.fadd(args[0], builder.fmul(gap, gap, flags=["contract"]), flags=["contract"])

    return vector(vector, vector.dtype, vector), emit


@intrinsic
def unzip(_: Any, first: Any, second: Any) -> Any:
    """The even and the odd lanes of two consecutive vectors."""
    order = [*range(0, 2 * first.lanes, 2), *range(1, 2 * first.lanes, 2)]
    return _shuffle(first, order)


@intrinsic
def zip_lanes(_: Any, even: Any, odd: Any) -> Any:
    """The inverse of `unzip`."""
    return _shuffle(even, [lane + half for lane in range(even.lanes) for half in (0, even.lanes)])


def _shuffle(vector: Vector, order: list[int]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        picks = [ir.VectorType(_INT, vector.lanes)(half) for half in (order[: vector.lanes], order[vector.lanes :])]
        return context.make_tuple(builder, signature.return_type, [builder.shuffle_vector(*args, p) for p in picks])

    return types.UniTuple(vector, 2)(vector, vector), emit


def splat(builder: Any, scalar: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, count)(None), scalar, _INT(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INT, count)(None))


def _mask(builder: Any, kind: Any, count: Any) -> Any:
    """True in the first `count` lanes. LLVM drops the mask when `count` is a constant that covers them all."""
    indices = ir.VectorType(count.type, kind.count)(list(range(kind.count)))
    return builder.icmp_signed("<", indices, splat(builder, count, kind.count))


def _masked(builder: Any, action: str, kind: Any, result: Any, args: list[Any]) -> Any:
    name = f"llvm.masked.{action}.v{kind.count}{kind.element.intrinsic_name}.p0"
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)
