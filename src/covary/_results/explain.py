"""The result of `explain_hsic`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covary._results.frames import Frame, Integers, Texts, make_frame
from covary._results.shown import Shown
from covary._types import Floats, Mask

_TERMS = {None: "all of {}", 1: "{}", 2: "squares and products of {}"}


@dataclass(frozen=True, repr=False, eq=False)
class ExplainResult(Shown):
    """HSIC, order by order.

    Attributes
    ----------
    orders : DataFrame
        `order_x` and `order_y` (null for a side whose kernel is kept whole), the order's
        `contribution` to `hsic`, its own `pvalue` (not corrected for the number of orders),
        whether it is `within_reach` of HSIC with these rows and columns, and its `meaning`.
    remainder : float
        `hsic` less the sum of the contributions.
    effective_dimensions : tuple of float
        tr(Σ)²/tr(Σ²) of x and of y: how many independent columns each side acts like.
    hsic, pvalue : float
        As from `hsic_test`.
    n : int
        The rows used.
    n_columns : tuple of int
    kernels : tuple of str
    bandwidths : tuple of float or None
    note : str or None
        Both readings, where the order of the rows changes the verdict.
    notices : tuple of str
        What was changed in the input, or left out of it.
    """

    __module__ = "covary"

    orders: Frame
    remainder: float
    effective_dimensions: tuple[float, float]
    hsic: float
    pvalue: float
    n: int
    n_columns: tuple[int, int]
    kernels: tuple[str, str]
    bandwidths: tuple[float | None, float | None]
    note: str | None = None
    notices: tuple[str, ...] = ()


def orders_frame(
    orders: Sequence[tuple[int | None, int | None]],
    contributions: Floats,
    pvalues: Floats,
    within_reach: Mask,
    pandas: bool,
) -> Frame:
    of_x, of_y = np.array(orders, dtype=np.float64).T
    return make_frame(
        {
            "order_x": Integers(of_x),
            "order_y": Integers(of_y),
            "contribution": contributions,
            "pvalue": pvalues,
            "within_reach": within_reach,
            "meaning": Texts.of([_meaning(*order) for order in orders]),
        },
        pandas,
    )


def _meaning(of_x: int | None, of_y: int | None) -> str:
    x, y = (
        _TERMS.get(order, f"degree {order} in {{}}").format(side)
        for order, side in ((of_x, "x"), (of_y, "y"))
    )
    return f"covariance of {x} with {y}" if {of_x, of_y} - {None} == {1} else f"{x} against {y}"
