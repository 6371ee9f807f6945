"""Calls of a scalar formula through its address, so that one large kernel serves every formula."""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types

from shrinkwave._native.compile import intrinsic, jitable, kernel

_ARGUMENTS = (types.float64,) * 3


@cache
def address(formula: Callable[[float, float, float], float]) -> int:
    """Where a compiled function of three doubles lies, for `call`."""
    return int(_compiled(formula).library.get_pointer_to_function(_compiled(formula).fndesc.llvm_func_name))


@cache  # which also keeps the machine code alive
def _compiled(formula: Callable[[float, float, float], float]) -> Any:
    callee = jitable(formula)

    def as_double(a: float, b: float, c: float) -> float:
        return float(callee(a, b, c))

    compiled: Any = kernel(as_double)
    compiled(2.0, 1.0, 3.0)
    return compiled.overloads[_ARGUMENTS]


@intrinsic
def call(_: Any, address: Any, a: Any, b: Any, c: Any) -> Any:
    """The value of the function at an `address`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind = context.call_conv.get_function_type(types.float64, _ARGUMENTS)
        function = builder.inttoptr(args[0], kind.as_pointer())
        return context.call_conv.call_function(builder, function, types.float64, _ARGUMENTS, args[1:])[1]

    return types.float64(types.intp, *_ARGUMENTS), emit
