"""`covary.independence_test`: the recommended test for two blocks of columns."""

from collections.abc import Mapping
from typing import Any

from covary._adjust.plan import TimeSeries
from covary._api.block_options import checked_resampling
from covary._api.checks import check_time_series
from covary._api.methods import choose_method
from covary._blocks.adaptive import adaptive_test
from covary._blocks.bands import workers_worth_using
from covary._blocks.device import choose_device
from covary._blocks.pairing import NanPolicy, paired_blocks
from covary._blocks.reading import BlockReading
from covary._blocks.resampling import Resampling, Seed
from covary._results.independence import (
    IndependenceResult,
    adaptive_note,
    drivers_frame,
    views_frame,
)
from covary._workers import Workers


def independence_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    types: Mapping[Any, str] | None = None,
    time_series: TimeSeries = "auto",
    nan_policy: NanPolicy = "raise",
    rng: Seed = 0,
    device: Any = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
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
    given : array-like, Series or DataFrame, optional
        Controls, with the same rows: numbers or categories. The test is then of what they leave of
        x and y. If they cannot be fitted well enough, the p-value is NaN and `note` says why.
    types : dict, optional
        "numeric" or "categorical" by name, for columns of either side. An array's columns are
        x0, x1, ... and y0, y1, ...; a single unnamed column is x or y.
    time_series : "auto", True or False
        "auto" notices when both sides remember their past, as prices do, and then allows for it
        and also tests the changes from row to row. True always does so. False takes the rows as
        independent.
    nan_policy : {"raise", "omit"}
        "omit" drops every row that has a gap on either side.
    rng : int, numpy.random.Generator or None
        Seeds the permutations, which are drawn only for views with rare values or few rows.
    device : str, optional
        "cuda", or such as "cuda:1", computes the tiles on that GPU through PyTorch or CuPy, in
        float64. By default they are computed where x and y are. Ranks are always found on the CPU.
    n_jobs : int, optional
        Threads; by default, one for each core.
    progress : bool, optional
        Whether to show a bar on standard error; by default, only for long work in a terminal.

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
    check_time_series(time_series)
    place = choose_device(device, x, y)
    sides = {"x": x, "y": y} | ({} if given is None else {"given": given})
    a, b, *rest = paired_blocks(sides, nan_policy, types)
    workers = workers_worth_using(a.values, b.values, Workers.of(n_jobs, progress=progress))
    resampling = checked_resampling(Resampling.count, rng, workers)
    controls = [column for block in rest for column in block.columns()]
    reading = BlockReading.of(
        (a, b), controls, {str(name) for name in types or ()}, workers.threads
    )
    method = choose_method("adaptive", False, "zscore", 1.0, None)
    found = adaptive_test(reading, method, time_series, place, resampling)
    pvalue, series, pandas = found.pvalue, found.as_rows is not None, a.pandas or b.pandas
    return IndependenceResult(
        pvalue=pvalue,
        n=a.n,
        n_columns=(len(reading.sides[0].usable), len(reading.sides[1].usable)),
        views=views_frame(found, pandas),
        drivers=drivers_frame(found, a, b, pandas),
        given=tuple(column.name for column in controls),
        time_series=series,
        plain_pvalue=pvalue if found.as_rows is None else found.as_rows,
        note=adaptive_note(found),
        notices=(
            *(notice for side in (a, b, *rest) for notice in side.notices),
            *reading.notices(),
        ),
    )
