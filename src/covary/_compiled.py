"""How loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, an index of this type spares the check for a negative one at every step.
unsigned: Any = np.uint64
signed: Any = np.int64


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and let other threads run."""
    # Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    options = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
    compile = numba.njit(nogil=True, cache=True, no_cfunc_wrapper=True, **options)
    return cast(Function, compile(function))
