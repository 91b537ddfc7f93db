"""`covary.explain_hsic`: what HSIC saw in two blocks, and what it could not have seen."""

from itertools import product
from typing import Any

import numpy as np

from covary._adjust.plan import TimeSeries
from covary._api.block_options import (
    Bandwidths,
    Kernels,
    Scales,
    checked_resampling,
    kernel_choices,
)
from covary._api.checks import check_time_series, check_whole
from covary._blocks.bands import workers_worth_using
from covary._blocks.compare import compare
from covary._blocks.expansion import MOST_ORDERS, Expansion, within_reach
from covary._blocks.hsic import series_pvalue
from covary._blocks.null import default_pvalues
from covary._blocks.pairing import NanPolicy, finite_numbers, paired_blocks
from covary._blocks.resampling import Resampling, Seed
from covary._blocks.sides import fit_sides, unbiased_hsic
from covary._blocks.spectrum import spectral_pvalues
from covary._errors import InputError
from covary._results.explain import ExplainResult, orders_frame
from covary._results.order import order_note
from covary._workers import Workers


def explain_hsic(
    x: Any,
    y: Any,
    *,
    kernel: Kernels = "gaussian",
    bandwidth: Bandwidths = "median",
    bandwidth_scale: Scales = 1.0,
    max_order: int = 3,
    time_series: TimeSeries = "auto",
    nan_policy: NanPolicy = "raise",
    rng: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> ExplainResult:
    """Split HSIC into its orders, test each, and say which of them HSIC can see with these rows.

    Each kernel is expanded in a Taylor series around the mean squared distance between rows. The
    HSIC between term s of x and term t of y is the contribution of order (s, t): (1, 1) is the
    covariance, (2, 1) that of x's squares and products with y, and so on. The series fits only
    where distances concentrate, so a side is kept whole if it has under 8 columns, or if three
    orders miss over 2% of its centred kernel's sum of squares.

    With p and q the effective dimensions, order (s, t) is within reach if p^(s-1)·q^(t-1) is at
    most 0.3n. That is a rule of thumb: a strong link can show beyond it, and a weak one may not
    show within it.

    Parameters
    ----------
    x, y, kernel, bandwidth, bandwidth_scale, time_series, nan_policy, rng, n_jobs, progress
        As in `hsic_test`. For two series, each order's p-value is that of the levels alone.
    max_order : int
        The highest order on each side, from 1 to 6.

    Returns
    -------
    ExplainResult

    Notes
    -----
    Time is O(n²(p + q)) for each order, and memory O(n(p + q)).

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(100, 200))
    >>> result = explain_hsic(x, (x**2).sum(axis=1))
    >>> result.orders["within_reach"].to_list(), (result.orders["pvalue"] < 0.001).to_list()
    ([True, False, False], [False, True, False])
    """
    choices = kernel_choices(kernel, bandwidth, bandwidth_scale)
    if check_whole("max_order", max_order, 1) > MOST_ORDERS:
        raise InputError(f"max_order can be at most {MOST_ORDERS}, not {max_order:,}.")
    check_time_series(time_series)
    a, b = paired_blocks({"x": x, "y": y}, nan_policy)
    values = finite_numbers(a), finite_numbers(b)
    n, workers = a.n, workers_worth_using(*values, Workers.of(n_jobs, progress=progress))
    resampling = checked_resampling(Resampling.count, rng, workers)
    side_x, side_y = fit_sides(values, choices, workers)
    of_x, of_y = (Expansion.of(side, max_order, workers) for side in (side_x, side_y))
    orders = list(product(of_x.terms, of_y.terms))
    pairs = [(side_x.gram(), side_y.gram()), *product(of_x.terms.values(), of_y.terms.values())]
    found = compare(pairs, workers)
    pvalues, _ = default_pvalues(pairs, found, resampling)
    as_rows = float(pvalues[0])
    as_series = series_pvalue(time_series, (a, b), (side_x, side_y), as_rows, resampling)
    if as_series is not None:
        pvalues = np.append(
            as_series, np.maximum(pvalues[1:], spectral_pvalues(pairs[1:], workers))
        )
    hsic, *parts = (unbiased_hsic(inner, side_x, side_y) for inner in found.inner)
    reach = within_reach(of_x, of_y, orders, n)
    return ExplainResult(
        orders=orders_frame(orders, np.array(parts), pvalues[1:], reach, a.pandas or b.pandas),
        remainder=hsic - sum(parts),
        effective_dimensions=(of_x.effective_dimension, of_y.effective_dimension),
        hsic=hsic,
        pvalue=float(pvalues[0]),
        n=n,
        n_columns=(side_x.points.width, side_y.points.width),
        kernels=(side_x.kernel, side_y.kernel),
        bandwidths=(side_x.bandwidth, side_y.bandwidth),
        note=order_note(as_rows, as_series),
        notices=a.notices + b.notices,
    )
