"""Whether a candidate adds to the chosen columns: the test of `given=`, on their additive basis."""

from collections.abc import Sequence

import numpy as np

from covary._adjust.conditional import ConditionalTest
from covary._adjust.recode import recode
from covary._adjust.residuals import remove_controls, remove_from_values
from covary._pairs.adaptive import AdaptiveTest
from covary._pairs.tile import Tile
from covary._select.additive import Basis
from covary._table.classes import rank_classes
from covary._table.column import Column
from covary._table.profile import Rules
from covary._types import Counts, Floats

RULES = Rules(rank_classes, gaps_count=True)

_CLEAR_MISFIT = 4.0  # in standard deviations
# With less scatter than this about a curve, what is left of a column is largely the splines' error.
_A_CURVE = 0.005


def conditional_pvalues(
    candidate: Column, targets: Sequence[Column], basis: Basis, close: Column | None
) -> Floats:
    """NaN where the basis leaves too little to test.

    `close` is the chosen column that the candidate resembles. A curve in it would share with the
    targets whatever the basis misses of it, so that part is fitted more finely first.
    """
    controls = basis.controls(close)
    if close is not None:
        if _roughness(candidate, controls.neighbours) < _A_CURVE:
            return np.full(len(targets), np.nan)
        if remove_from_values([candidate], controls)[1].z[0] > _CLEAR_MISFIT:
            controls = basis.controls(close, finer=True)
    residuals = remove_controls([candidate, *targets], controls, RULES, grow=False)
    test = ConditionalTest(residuals, AdaptiveTest(residuals.table, 0.0, True), alpha=0.0)
    return test(Tile(np.zeros(len(targets), np.int64), np.arange(1, len(targets) + 1)))["pvalue"]


def _roughness(column: Column, neighbours: Counts) -> float:
    """How much neighbours differ in class: 0 along a curve, and 1 if they are unrelated."""
    codes = recode([column], RULES).column(0).astype(np.float64)
    one, other = codes[neighbours[:2]]
    return float(np.mean((one - other) ** 2) / (2 * codes.var()))
