"""Eight numbers that compiled code adds and multiplies at once, and keeps in registers.

Numba turns only innermost loops over arrays into vector instructions, so a running sum would go
to memory and back at every step. Everything here is for compiled code alone.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_TYPE = _LanesType("Lanes")
extending.register_model(_LanesType)(_Model)


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """A pointer to row `arguments[1]` of the array `arguments[0]`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _is_table(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float64 and array.layout == "C"


def _load(_: Any, table: Any, row: Any) -> Any:
    """That row of a contiguous array, taken as (row, LANES). The index is not checked."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, signature, arguments), align=8)

    return (_TYPE(table, types.intp), code) if _is_table(table) else None


def _store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    """Write the row that `load` reads."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row(context, builder, signature, arguments), align=8)

    return (types.void(table, types.intp, _TYPE), code) if _is_table(table) else None


def _each(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.Constant(_VECTOR, None)
        for lane in range(LANES):
            lanes = builder.insert_element(lanes, arguments[0], ir.IntType(32)(lane))
        return lanes

    return _TYPE(types.float64), code


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def typed(_: Any, one: Any, two: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return _TYPE(_TYPE, _TYPE), code

    apply = extending.intrinsic(typed)
    extending.overload(operation)(
        lambda one, two: (lambda one, two: apply(one, two)) if one == two == _TYPE else None
    )


for _operation, _instruction in (
    (operator.add, "fadd"),
    (operator.iadd, "fadd"),
    (operator.sub, "fsub"),
    (operator.mul, "fmul"),
):
    _define(_operation, _instruction)

load, store, each = map(extending.intrinsic, (_load, _store, _each))
