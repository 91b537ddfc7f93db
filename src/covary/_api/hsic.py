"""The Hilbert-Schmidt independence criterion for two blocks of numbers."""

from math import sqrt
from typing import Any, get_args

from covary._adjust.plan import TimeSeries
from covary._api.block_options import (
    Bandwidths,
    Kernels,
    Scales,
    checked_resampling,
    kernel_choices,
)
from covary._api.checks import check_time_series
from covary._blocks.bands import workers_worth_using
from covary._blocks.device import HOST, choose_device
from covary._blocks.hsic import NullName, hsic_pvalue, series_pvalue
from covary._blocks.pairing import NanPolicy, finite_numbers, paired_blocks
from covary._blocks.resampling import Seed
from covary._blocks.sides import compare_sides, fit_sides, unbiased_hsic
from covary._errors import InputError, check_choice
from covary._results.hsic import HsicResult
from covary._results.order import order_note
from covary._workers import Workers


def hsic_test(
    x: Any,
    y: Any,
    *,
    kernel: Kernels = "gaussian",
    bandwidth: Bandwidths = "median",
    bandwidth_scale: Scales = 1.0,
    null: NullName = "moments",
    n_resamples: int = 9999,
    time_series: TimeSeries = "auto",
    nan_policy: NanPolicy = "raise",
    rng: Seed = 0,
    device: Any = None,
    n_jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> HsicResult:
    """Test whether two blocks of numeric columns are independent, by the unbiased HSIC.

    With A and B the U-centred kernel matrices of x and y, HSIC is ΣAB/(n(n-3)), and the statistic
    hCorr² is ΣAB/√(ΣA²·ΣB²). Columns are used as they are, so those with large units dominate.
    With many columns HSIC sees little but covariance: see `explain_hsic` and `independence_test`.

    Parameters
    ----------
    x, y : array-like, Series or DataFrame
        One or more numeric columns each, with the same rows.
    kernel : str or pair of str
        "gaussian", "laplacian", "rational_quadratic", "matern32", "matern52", "distance" (for
        distance correlation) or "linear" (on one side, a test of that side's conditional mean).
    bandwidth : "median", float or pair
        "median" is each side's median distance between rows, or that of the distances above 0 if
        most rows are tied. Above 2,000 rows of several columns it is found to within 1%.
        "distance" and "linear" have no bandwidth.
    bandwidth_scale : float or pair
        Multiplies the bandwidth.
    null : {"moments", "normal", "permutation"}
        "moments" fits a curve to four moments of the permutation distribution. Where rare values,
        outliers or few rows make that distribution lumpy, it gives way to a null that holds, and
        the result names it. "normal" is the limit for many weakly related columns; on other data
        its p-values are far too small.
    n_resamples : int
        The number of permutations; under "moments", the most that may be used.
    time_series : "auto", True or False
        "auto" notices when both sides remember their past, as prices do, and then allows for it
        and also tests the changes from row to row. True always does so. False takes the rows as
        independent. Only the p-value of the "moments" null changes.
    nan_policy : {"raise", "omit"}
        "omit" drops every row that has a gap on either side.
    rng : int, numpy.random.Generator or None
        Seeds the permutations.
    device : str, optional
        "cuda", or such as "cuda:1", computes the tiles on that GPU through PyTorch or CuPy, in
        float64. By default they are computed where x and y are.
    n_jobs : int, optional
        Threads; by default, one for each core.
    client : dask.distributed.Client or str, optional
        A client, or its scheduler's address, to spread the tiles over. Each worker gets x and y.
    progress : bool, optional
        Whether to show a bar on standard error; by default, only for long work in a terminal.

    Returns
    -------
    HsicResult
        A constant side gives a statistic of 0 and a p-value of 1.

    Notes
    -----
    Time is O(n²(p + q)) and memory O(n(p + q)). With one column a side, time is O(n log n) for
    "distance", "gaussian", "rational_quadratic" and "linear".

    Examples
    --------
    >>> import covary
    >>> result = covary.hsic_test([1, 2, 3, 4, 5, 6], [1, 7, 5, 5, 6, 2], kernel="distance")
    >>> round(result.hsic, 5), round(result.statistic, 5), result.null
    (-0.88889, -0.41613, 'exact')
    """
    choices = kernel_choices(kernel, bandwidth, bandwidth_scale)
    check_choice("null", null, get_args(NullName))
    check_time_series(time_series)
    place = choose_device(device, x, y)
    if client is not None and place is not HOST:
        raise InputError('A cluster computes on its CPUs. Leave out client, or pass device="cpu".')
    block_x, block_y = paired_blocks({"x": x, "y": y}, nan_policy, device=place)
    values = finite_numbers(block_x), finite_numbers(block_y)
    workers = workers_worth_using(*values, Workers.of(n_jobs, client, progress))
    resampling = checked_resampling(n_resamples, rng, workers)
    side_x, side_y = fit_sides(values, choices, workers)
    found = compare_sides(side_x, side_y, workers)
    pvalue, null_used = hsic_pvalue(side_x, side_y, found, null, resampling)
    as_rows = pvalue
    as_series = series_pvalue(time_series, (block_x, block_y), (side_x, side_y), pvalue, resampling)
    if series := as_series is not None and null == "moments":
        pvalue = as_series
    n, statistic = side_x.points.n, float(found.correlation()[0])
    return HsicResult(
        statistic=statistic,
        hsic=unbiased_hsic(found.inner[0], side_x, side_y),
        zscore=n * statistic / sqrt(2),
        pvalue=pvalue,
        n=n,
        kernels=(side_x.kernel, side_y.kernel),
        bandwidths=(side_x.bandwidth, side_y.bandwidth),
        null=null_used,
        time_series=series,
        plain_pvalue=as_rows,
        note=order_note(as_rows, as_series),
        notices=block_x.notices + block_y.notices,
    )
