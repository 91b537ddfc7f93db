"""The χ² test of one pair."""

from dataclasses import dataclass

from covary._results.shown import Shown
from covary._types import Counts, Floats


@dataclass(frozen=True, repr=False, eq=False)
class Chi2Result(Shown):
    """The result of `covary.chi2_test`.

    Attributes
    ----------
    threshold, ratio
        The χ² quantile at 1 - alpha, and the statistic divided by it.
    cramers_v
        Cramér's V, corrected for bias.
    table, expected, residuals
        Arrays with a row for each of `x_classes` and a column for each of `y_classes`. The
        residuals are Pearson's: (table - expected)/√expected.
    note
        None, or why the p-value is not the usual χ² tail.
    """

    __module__ = "covary"

    statistic: float
    dof: int
    pvalue: float
    threshold: float
    ratio: float
    cramers_v: float
    table: Counts
    expected: Floats
    residuals: Floats
    x_classes: tuple[str, ...]
    y_classes: tuple[str, ...]
    n: int
    alpha: float
    note: str | None
