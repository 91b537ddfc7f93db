"""`covary.independence_test`: the recommended test for two blocks of columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from covary._api.block_options import checked_resampling
from covary._api.checks import check_independent_rows
from covary._blocks.adaptive import adaptive_test, rank_block
from covary._blocks.block import NanPolicy, paired_blocks
from covary._blocks.hsic import threads_worth_using
from covary._blocks.resampling import Resampling, Seed
from covary._results.independence import IndependenceResult, drivers_frame, views_frame
from covary._threads import thread_count, thread_map


def independence_test(
    x: Any,
    y: Any,
    *,
    types: Mapping[Any, str] | None = None,
    time_series: bool = False,
    nan_policy: NanPolicy = "raise",
    rng: Seed = 0,
    n_jobs: int | None = None,
) -> IndependenceResult:
    """Test whether two blocks of columns are independent, in any dimension and for any types.

    One HSIC on many columns sees little but covariance. This test gives each kind of dependence a
    view of its own: the rows as a whole, the first and second rank polynomials of the columns, the
    overall size of a row, products and links inside a block, and the strongest pair of columns.
    Their p-values are combined by a calibrated, weighted harmonic mean. Only ranks are used, with
    ties kept together, so units, outliers and infinities do not matter.

    Parameters
    ----------
    x, y : array-like, Series or DataFrame
        One or more columns each, with the same rows: numbers, booleans, dates or categories.
    types : dict, optional
        "numeric" or "categorical" by name, for columns of either side. An array's columns are
        x0, x1, ... and y0, y1, ...; a single unnamed column is x or y.
    time_series : bool
        False: the rows are independent.
    nan_policy : {"raise", "omit"}
        "omit" drops every row that has a gap on either side.
    rng : int, numpy.random.Generator or None
        Seeds the permutations, which are drawn only for views with rare values or few rows.
    n_jobs : int, optional
        Threads; by default, one for each core.

    Returns
    -------
    IndependenceResult
        A constant side gives a p-value of 1.

    Notes
    -----
    Time is O(n²(p + q) + n(p + q)²) and memory O(n(p + q)). For one column a side this is the test
    of `scan`, in O(n log n).

    Examples
    --------
    >>> import numpy as np
    >>> x, y = np.random.default_rng(0).normal(size=(2, 100, 50))
    >>> y[:, 7] = x[:, 3] ** 2 + 0.3 * y[:, 7]
    >>> result = independence_test(x, y)
    >>> result.pvalue < 1e-6, result.views["view"][0], result.drivers.row(0)[:2]
    (True, 'strongest pair', ('x3', 'y7'))
    """
    check_independent_rows(time_series)
    resampling = checked_resampling(Resampling.count, rng, thread_count(n_jobs))
    a, b = paired_blocks(x, y, nan_policy, types)
    threads = threads_worth_using(a.values, b.values, resampling.threads)
    typed = {str(name) for name in types or ()}
    (ranked_x, skipped_x), (ranked_y, skipped_y) = thread_map(
        lambda block: rank_block(block, typed), (a, b), threads
    )
    found = adaptive_test(ranked_x, ranked_y, replace(resampling, threads=threads))
    pandas = a.pandas or b.pandas
    return IndependenceResult(
        pvalue=found.pvalue,
        n=len(a.values),
        n_columns=(len(ranked_x.usable), len(ranked_y.usable)),
        views=views_frame(found, pandas),
        drivers=drivers_frame(found, a, b, pandas),
        notices=(*a.notices, *skipped_x, *b.notices, *skipped_y),
    )
