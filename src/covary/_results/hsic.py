"""The result of `hsic_test`."""

from dataclasses import dataclass

from covary._results.block_test import BlockTest


@dataclass(frozen=True, repr=False)
class HsicResult(BlockTest):
    """What `hsic_test` found, and what it ran.

    Attributes
    ----------
    statistic : float
        hCorr², the unbiased squared correlation. It may be slightly negative.
    hsic : float
        The unbiased HSIC.
    zscore : float
        n·hCorr²/√2, which has mean 0 and a variance near 1 under independence.
    pvalue : float
    n : int
        The rows used.
    kernels : tuple of str
        The kernels of x and y.
    bandwidths : tuple of float or None
        In the units of x and y, after scaling. None for "distance" and "linear".
    null : str
        What gave the p-value: "moments", "normal", "permutation", "exact" or "bound".
    time_series : bool
        Whether `pvalue` allows for the order of the rows.
    plain_pvalue : float
        The p-value if the rows were independent.
    note : str or None
        Both readings, where the order of the rows changes the verdict.
    explanation : ExplainResult or None
        Set by `covary test --explain`.
    notices : tuple of str
        What was changed in the input, or left out of it.
    """

    __module__ = "covary"

    statistic: float
    hsic: float
    zscore: float
    pvalue: float
    n: int
    kernels: tuple[str, str]
    bandwidths: tuple[float | None, float | None]
    null: str
