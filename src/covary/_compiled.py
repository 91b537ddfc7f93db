"""How loops are compiled."""

import gc
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, an index of this type spares the check for a negative one at every step.
unsigned: Any = np.uint64
signed: Any = np.int64

_OPTIONS = {
    # Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # they serve array expressions, which plain loops do not have
}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and let other threads run."""
    try:
        return cast(Function, numba.njit(function, nogil=True, cache=True, **_OPTIONS))
    except RuntimeError:  # neither the installation nor the user's cache folder can be written
        return cast(Function, numba.njit(function, nogil=True, **_OPTIONS))


class _FirstRun(event.Listener):  # type: ignore[misc]
    """Says why a first run waits, and shortens the wait. A cached loop raises no event.

    Numba compiles one loop at a time, and no loop of ours calls another.
    """

    compiled = 0
    collecting = False

    def on_start(self, started: Any) -> None:
        if _is_ours(started):
            # Compiling makes millions of objects, and collecting among them is a sixth of its time.
            self.collecting = gc.isenabled()
            gc.disable()
            self.compiled += 1
            # One or two loops take too little time to need an excuse.
            if self.compiled == 3 and _is_watched():
                print("covary: compiling for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        if _is_ours(ended) and self.collecting:
            gc.enable()


def _is_ours(compiling: Any) -> bool:
    return bool(compiling.data["dispatcher"].py_func.__module__.startswith("covary."))


def _is_watched() -> bool:
    """True for the command, a terminal or a notebook. A library is otherwise silent."""
    interactive = {"covary._cli.app", "ipykernel"} & sys.modules.keys()
    return sys.stderr is not None and (bool(interactive) or sys.stderr.isatty())


event.register("numba:compile", _FirstRun())
