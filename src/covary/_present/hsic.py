"""The printout of an HSIC test."""

from math import isnan

from covary._present.printout import Printout, show_p
from covary._results.hsic import HsicResult

_NULLS = {
    "moments": "four moments of the permutation distribution",
    "normal": "the normal limit, which holds only for many weakly related columns",
    "permutation": "permutations",
    "exact": "the exact permutation distribution",
    "bound": "a bound from four moments, so it errs on the large side",
}


def describe_hsic(result: HsicResult, alpha: float = 0.05) -> Printout:
    return [
        verdict(result.pvalue, alpha),
        f"hCorr² = {result.statistic:.3g}, z = {result.zscore:.2f}, HSIC = {result.hsic:.3g}; "
        f"{result.n:,} rows",
        "",
        describe_kernels(result.kernels, result.bandwidths),
        f"The p-value is from {_NULLS[result.null]}.",
        *describe_order(result.time_series, result.plain_pvalue, result.note),
    ]


def describe_order(time_series: bool, plain_pvalue: float, note: str | None) -> list[str]:
    allowed = (
        "x and y were taken as series, so the p-value allows for the order of the rows and also "
        "counts their changes from row to row."
    )
    plain = show_p(plain_pvalue)
    override = f"For independent rows (time_series=False, --time-series false) it is {plain}."
    return [*([allowed, override] if time_series else []), *([note] if note else [])]


def verdict(pvalue: float, alpha: float) -> str:
    if isnan(pvalue):
        return "No p-value: whether x and y are dependent cannot be told"
    finding = "x and y are dependent" if pvalue <= alpha else "No dependence of x and y shown"
    return f"{finding} at the {100 * alpha:g}% level (p-value {show_p(pvalue)})"


def describe_kernels(
    kernels: tuple[str, str], bandwidths: tuple[float | None, float | None]
) -> str:
    x, y = (
        kernel if bandwidth is None else f"{kernel} (bandwidth {bandwidth:.3g})"
        for kernel, bandwidth in zip(kernels, bandwidths, strict=True)
    )
    return f"Kernels: {x} for x, {y} for y."
