"""How loops are compiled, and the one vector instruction that Numba does not find by itself."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

LANES = 8
# In a kernel, an index of this type spares the check for a negative one at every step.
unsigned: Any = np.uint64
signed: Any = np.int64


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and let other threads run."""
    # Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    options = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    compile = numba.njit(nogil=True, cache=True, no_cfunc_wrapper=True, **options)
    return cast(Function, compile(function))


def _add_scaled(_: Any, target: Any, at: Any, scale: Any, source: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)

        def address(position: int) -> Any:
            array = context.make_array(signature.args[position])
            data = array(context, builder, arguments[position]).data
            first = builder.gep(data, [arguments[position + 1]])
            return builder.bitcast(first, vector.as_pointer())

        scales = ir.Constant(vector, ir.Undefined)
        for lane in range(LANES):
            scales = builder.insert_element(scales, arguments[2], ir.IntType(32)(lane))
        into = address(0)
        product = builder.fmul(scales, builder.load(address(3), align=8), flags=["contract"])
        total = builder.fadd(builder.load(into, align=8), product, flags=["contract"])
        builder.store(total, into, align=8)

    return numba.void(target, numba.intp, numba.float64, source, numba.intp), emit


# Inside a kernel, add_scaled(a, i, s, b, j) does a.flat[i : i + 8] += s * b.flat[j : j + 8] for
# contiguous float64 arrays. Numba unrolls so short a loop into scalar steps, three times slower.
add_scaled: Callable[..., None] = intrinsic(_add_scaled)
