"""Explicit vectors and pointers for kernels.

Numba's own vectoriser needs a loop's filter length at compile time and is slow on short rows. With these, one
compiled loop serves every filter. A vector is one register with AVX2 or AVX-512, and two with NEON or SSE.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import models, register_model

from shrinkwave._native.compile import intrinsic

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

AVX512 = "+avx512f" in _FEATURES.split(",")
"""Whether Numba compiles for AVX-512, which has 32 vector registers and masks that cost nothing. Others hold 16."""

VECTOR_BYTES = 64 if AVX512 else 32

_INT = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    """As many floats as fill `VECTOR_BYTES`."""

    def __init__(self, dtype: Any) -> None:
        self.dtype, self.lanes = dtype, 8 * VECTOR_BYTES // dtype.bitwidth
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
        kind, address = context.get_value_type(vector), builder.gep(args[0], [args[1]])
        result = cgutils.alloca_once(builder, kind)
        builder.store(kind(None), result)

        def masked(mask: Any) -> None:
            builder.store(
                _call(builder, "masked.load", kind, kind, [address, _INT(1), mask, kind(None)], ".p0"), result
            )

        _with_mask(builder, kind, args[2], masked)
        return builder.load(result)

    return vector(start, types.intp, types.intp), emit


@intrinsic
def store(_: Any, start: Any, offset: Any, count: Any, vector: Any) -> Any:
    """Write a vector's lanes, up to `count` of them, to `start[offset:]`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        kind, address = args[3].type, builder.gep(args[0], [args[1]])

        def masked(mask: Any) -> None:
            _call(builder, "masked.store", kind, ir.VoidType(), [args[3], address, _INT(1), mask], ".p0")

        _with_mask(builder, kind, args[2], masked)

    return types.void(start, types.intp, types.intp, vector), emit


@intrinsic
def read(_: Any, start: Any, offset: Any) -> Any:
    """A whole vector from `start[offset:]`."""
    vector = Vector(start.dtype)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(builder, args, context.get_value_type(vector)), align=1)

    return vector(start, types.intp), emit


@intrinsic
def write(_: Any, start: Any, offset: Any, vector: Any) -> Any:
    """Write a whole vector to `start[offset:]`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        builder.store(args[2], _address(builder, args, args[2].type), align=1)

    return types.void(start, types.intp, vector), emit


@intrinsic
def add_product(_: Any, total: Any, factor: Any, vector: Any) -> Any:
    """`total + factor * vector`. The factor is a scalar or a vector."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        product = builder.fmul(_splat(builder, args[1], vector.lanes), args[2], flags=["contract"])
        return builder.fadd(args[0], product, flags=["contract"])

    return vector(vector, _operand(factor, vector), vector), emit


@intrinsic
def times(_: Any, factor: Any, vector: Any) -> Any:
    """`factor * vector`. The factor is a scalar or a vector."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.fmul(_splat(builder, args[0], vector.lanes), args[1])

    return vector(_operand(factor, vector), vector), emit


@intrinsic
def add_squared_gap(_: Any, total: Any, value: Any, vector: Any) -> Any:
    """`total + (vector - value)**2`. The value is a scalar or a vector."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        gap = builder.fsub(_splat(builder, args[1], vector.lanes), args[2])
        return builder.fadd(args[0], builder.fmul(gap, gap, flags=["contract"]), flags=["contract"])

    return vector(vector, _operand(value, vector), vector), emit


@intrinsic
def sum_lanes(_: Any, vector: Any) -> Any:
    """The sum of a vector's lanes."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        kind = args[0].type
        return _call(builder, "vector.reduce.fadd", kind, kind.element, [kind.element(0), args[0]], flags=["reassoc"])

    return vector.dtype(vector), emit


@intrinsic
def lanes_up_to(_: Any, limit: Any, vector: Any) -> Any:
    """An integer with a bit set for each lane that is at most `limit`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        within = builder.fcmp_ordered("<=", args[1], _splat(builder, args[0], vector.lanes))
        return builder.zext(builder.bitcast(within, ir.IntType(vector.lanes)), context.get_value_type(types.intp))

    return types.intp(vector.dtype, vector), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return bits(bits), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(0))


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


def _operand(given: Any, vector: Vector) -> Any:
    return vector if isinstance(given, Vector) else vector.dtype


def _splat(builder: Any, value: Any, count: int) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    single = builder.insert_element(ir.VectorType(value.type, count)(None), value, _INT(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INT, count)(None))


def _address(builder: Any, args: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(args[0], [args[1]]), kind.as_pointer())


def _with_mask(builder: Any, kind: Any, count: Any, access: Callable[[Any], None]) -> None:
    """Emit `access(mask)` for the first `count` lanes. LLVM drops a mask that it knows to be all true.

    A masked store takes a dozen cycles on AMD's AVX2, and NEON has none, so there only a partial vector gets a mask.
    """
    indices = ir.VectorType(count.type, kind.count)(list(range(kind.count)))
    mask = builder.icmp_signed("<", indices, _splat(builder, count, kind.count))
    if AVX512:
        access(mask)
        return
    with builder.if_else(builder.icmp_signed(">=", count, count.type(kind.count))) as (whole, partial):
        with whole:
            access(mask.type([1] * kind.count))
        with partial, builder.if_then(builder.icmp_signed(">", count, count.type(0))):
            access(mask)


def _call(builder: Any, name: str, kind: Any, result: Any, args: list[Any], suffix: str = "", flags: Any = ()) -> Any:
    """Call LLVM's intrinsic of this name for vectors of this kind."""
    signature = ir.FunctionType(result, [arg.type for arg in args])
    name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}{suffix}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args, fastmath=flags)
