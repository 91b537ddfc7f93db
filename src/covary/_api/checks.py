"""Checks of the arguments that several public functions take."""

from numbers import Integral, Real
from typing import Any, get_args

import numpy as np

from covary._errors import InputError, check_choice
from covary._table.classes import MOST_LEVELS, Binning, ClassicClasses

_MOST_NAMES = 100


def check_alpha(alpha: object) -> float:
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise InputError(f"alpha must lie between 0 and 1, such as 0.05, not {alpha!r}.")
    return float(alpha)


def check_whole(option: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def check_column_names(**options: object) -> None:
    """Other libraries take a column's values in these places."""
    for option, value in options.items():
        if _holds_values(value, several=option == "given"):
            raise InputError(
                f"{option} takes a column's name, not a {type(value).__name__}. "
                "Put its values in the table, and name them here."
            )


def check_time_series(time_series: object) -> None:
    if not (
        isinstance(time_series, bool) or (isinstance(time_series, str) and time_series == "auto")
    ):
        raise InputError(f"time_series must be 'auto', True or False, not {time_series!r}.")


def classic_classes(binning: Binning, factor: float, bins: int | None) -> ClassicClasses:
    check_choice("binning", binning, get_args(Binning))
    if not isinstance(factor, Real) or not 0 < float(factor) < np.inf:
        raise InputError(f"factor must be a number above 0, not {factor!r}.")
    if binning != "zscore" and factor != 1:
        raise InputError(f"factor belongs to binning 'zscore'. With {binning!r}, set bins.")
    if bins is not None and binning == "zscore":
        raise InputError("bins needs binning 'quantile' or 'uniform'. With 'zscore', set factor.")
    if bins is not None and check_whole("bins", bins, 2) > MOST_LEVELS:
        raise InputError(f"bins can be at most {MOST_LEVELS:,}, not {bins:,}.")
    return ClassicClasses(binning, float(factor), bins)


def _holds_values(value: Any, several: bool) -> bool:
    """A short array or index may hold several names."""
    if not getattr(value, "shape", ()):
        return False
    return not (several and len(value.shape) == 1 and len(set(value)) == len(value) <= _MOST_NAMES)
