"""Whether a candidate adds to the chosen columns: the test of `given=`, on their additive basis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from covary._adjust.misfit import CLEAR_MISFIT
from covary._adjust.reading import Reading
from covary._adjust.recode import recode
from covary._adjust.residuals import remove_controls, remove_from_values
from covary._pairs.tile import Tile
from covary._select.additive import Basis
from covary._select.row_order import RowOrder
from covary._select.stage import Stage
from covary._table.column import Column
from covary._types import Counts, Floats

# The part of a step's level that goes to products with earlier choices.
_PRODUCTS_SHARE = 0.2
# With less scatter than this about a curve, what is left of a column is largely the splines' error.
_A_CURVE = 0.005


def pvalue_given(reading: Reading, order: RowOrder, stage: Stage, column: int) -> float:
    """Of the target, and of its best product with an early choice if that seems as likely."""
    model, found, products = stage.model, stage.merits, stage.model.leftover.products
    targets, shares = [model.target], [1 - _PRODUCTS_SHARE * bool(len(products))]
    if found.joint[column] > max(found.own.log_odds[column] - 2, 0):
        targets.append(Column("product", "numeric", products[found.product[column]]))
        shares.append(_PRODUCTS_SHARE / len(products))
    candidate, close = stage.columns[column], stage.resembled_by(column)
    pvalues = _conditional_pvalues(reading, order, candidate, targets, model.basis, close)
    return float(np.fmin.reduce(pvalues / shares))


def _conditional_pvalues(
    reading: Reading,
    order: RowOrder,
    candidate: Column,
    targets: Sequence[Column],
    basis: Basis,
    close: Column | None,
) -> Floats:
    """NaN where the basis leaves too little to test.

    `close` is the chosen column that the candidate resembles. A curve in it would share with the
    targets whatever the basis misses of it, so that part is fitted more finely first.
    """
    controls, rules, columns = basis.controls(close), reading.method.rules, [candidate, *targets]
    if close is not None:
        if _roughness(recode([candidate], rules).column(0), controls.neighbours) < _A_CURVE:
            return np.full(len(targets), np.nan)
        if remove_from_values([candidate], controls)[1].z[0] > CLEAR_MISFIT:
            controls = basis.controls(close, finer=True)
    left = remove_controls(columns, controls, rules, grow=False)
    test = order.test_given(replace(reading, table=left.table, residuals=left), columns)
    return test(Tile(np.zeros(len(targets), np.int64), np.arange(1, len(columns))))["pvalue"]


def _roughness(codes: np.ndarray, neighbours: Counts) -> float:
    """How much neighbours differ in class: 0 along a curve, and 1 if they are unrelated."""
    one, other = codes[neighbours[:2]].astype(np.float64)
    return float(np.mean((one - other) ** 2) / (2 * codes.var()))
