"""Eight floats as one value inside a kernel.

Numba unrolls a loop of eight steps into scalar instructions. These emit LLVM's vector ones, which
exist for every processor. Arrays must be contiguous float64, and positions are flat and unchecked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from covary._types import Floats

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_Lanes = type("_Lanes", (types.Type,), {})
_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, type: models.PrimitiveModel(manager, type, _VECTOR))


def aligned_zeros(rows: int, width: int) -> Floats:
    """Rows that start on a cache line, so that no load or store straddles two."""
    spare = np.zeros(rows * width + LANES)
    skip = -spare.ctypes.data % 64 // 8
    return spare[skip : skip + rows * width].reshape(rows, width)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _load(_: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=8)

    return _lanes(array, types.intp), emit


def _store(_: Any, array: Any, position: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, *call: Any) -> None:
        builder.store(call[1][2], _address(context, builder, *call), align=8)

    return types.void(array, types.intp, _lanes), emit


def _spread(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(LANES):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _lanes(types.float64), emit


def _add_product(_: Any, total: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[1:], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _lanes(_lanes, _lanes, _lanes), emit


def _lane_by_lane(instruction: str) -> Callable[..., Any]:
    def typed(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return _lanes(_lanes, _lanes), emit

    made: Callable[..., Any] = intrinsic(typed)
    return made


add, subtract, times = map(_lane_by_lane, ("fadd", "fsub", "fmul"))
load: Callable[..., Any] = intrinsic(_load)
store: Callable[..., None] = intrinsic(_store)
spread: Callable[..., Any] = intrinsic(_spread)  # one float in every lane
add_product: Callable[..., Any] = intrinsic(_add_product)  # total + a * b
