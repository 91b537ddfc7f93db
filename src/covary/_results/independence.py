"""The result of `independence_test`."""

from dataclasses import dataclass

import numpy as np

from covary._blocks.adaptive import STRONGEST_PAIR, Adaptive
from covary._blocks.block import Block
from covary._blocks.views import VIEWS
from covary._results.block_test import BlockTest
from covary._results.frames import Frame, Texts, make_frame
from covary._results.order import order_note

_FINDS = {name: view.finds for name, view in VIEWS.items()}
_FINDS[STRONGEST_PAIR] = "one column of x depends on one column of y"


@dataclass(frozen=True, repr=False, eq=False)
class IndependenceResult(BlockTest):
    """What `independence_test` found.

    Attributes
    ----------
    pvalue : float
        For the hypothesis that x and y are independent. It allows for the number of views. NaN
        where the controls leave too little to go on.
    n : int
        The rows used.
    n_columns : tuple of int
        The columns used, of x and of y.
    views : DataFrame
        `view`, its own `pvalue`, its `weight` in the combination, and what it `finds`. The view
        that adds most to the evidence comes first. Views that the data cannot have are left out.
    drivers : DataFrame
        Up to 20 pairs of columns that are dependent at a 5% false discovery rate, clearest first:
        `x`, `y`, `strength` and `pvalue` as in `scan`, and `adjusted_pvalue`, which allows for all
        pairs. It is empty where the dependence is spread thinly over many columns.
    given : tuple of str
        The controls.
    time_series : bool
        Whether `pvalue` allows for the order of the rows.
    plain_pvalue : float
        The p-value if the rows were independent.
    note : str or None
        Both readings, where the order of the rows changes the verdict; or what the controls
        left untested.
    explanation : ExplainResult or None
        Set by `covary test --explain`.
    notices : tuple of str
        What was changed in the input, or left out of it.
    """

    __module__ = "covary"

    pvalue: float
    n: int
    n_columns: tuple[int, int]
    views: Frame
    drivers: Frame
    given: tuple[str, ...] = ()


def adaptive_note(found: Adaptive) -> str | None:
    if found.hindrance is not None:
        scope = "Only some pairs of columns were tested: " if found.pvalue < 1 else ""
        return f"{scope}{found.hindrance.value}.".capitalize()
    return None if found.as_rows is None else order_note(found.as_rows, found.pvalue)


def views_frame(found: Adaptive, pandas: bool) -> Frame:
    names, pvalues = list(found.views), np.array(list(found.views.values()), dtype=np.float64)
    order = np.argsort(pvalues / found.weights, kind="stable")
    columns = {
        "view": Texts(names, order),
        "pvalue": pvalues[order],
        "weight": found.weights[order],
        "finds": Texts([_FINDS[name] for name in names], order),
    }
    return make_frame(columns, pandas)  # type: ignore[arg-type]


def drivers_frame(found: Adaptive, x: Block, y: Block, pandas: bool) -> Frame:
    def entries(key: str) -> np.ndarray:
        return found.drivers.get(key, np.zeros(0))

    names = {
        block.side: Texts(
            [block.name(j) for j in entries(block.side)], np.arange(len(entries("x")))
        )
        for block in (x, y)
    }
    numbers = {key: entries(key) for key in ("strength", "pvalue", "adjusted_pvalue")}
    return make_frame({**names, **numbers}, pandas)
