"""Either test of two blocks with its explanation, as `covary test` prints and writes them."""

import polars as pl

from covary._present.explain import describe_explanation
from covary._present.hsic import describe_hsic
from covary._present.independence import describe_independence
from covary._present.printout import Heading, Printout
from covary._results.block_test import BlockTest
from covary._results.hsic import HsicResult
from covary._results.independence import IndependenceResult

EXPLANATION = "What HSIC sees"


def describe_test(result: BlockTest, alpha: float = 0.05) -> Printout:
    if isinstance(result, HsicResult):
        printout = describe_hsic(result, alpha)
    else:
        assert isinstance(result, IndependenceResult)
        printout = describe_independence(result, alpha)
    if result.explanation is None:
        return printout
    return [*printout, "", Heading(EXPLANATION), *describe_explanation(result.explanation, alpha)]


def flat_frame(result: HsicResult | IndependenceResult) -> pl.DataFrame:
    """The test in the first row, then its views, drivers and orders. `part` says which is which."""
    shared = ("pvalue", "n", "time_series", "plain_pvalue", "note")
    test = {name: getattr(result, name) for name in shared}
    parts: dict[str, pl.DataFrame] = {}
    if isinstance(result, HsicResult):
        test |= {name: getattr(result, name) for name in ("statistic", "hsic", "zscore", "null")}
        for side, kernel, width in zip("xy", result.kernels, result.bandwidths, strict=True):
            test |= {f"kernel_{side}": kernel, f"bandwidth_{side}": width}
    else:
        parts |= {"view": result.views, "driver": result.drivers}
    if (explanation := result.explanation) is not None:
        x, y = explanation.effective_dimensions
        test |= {"hsic": explanation.hsic, "remainder": explanation.remainder}
        test |= {"effective_dimension_x": x, "effective_dimension_y": y}
        parts["order"] = explanation.orders
    frames = {"test": pl.DataFrame([test]).cast({"note": pl.String}).fill_nan(None)} | parts
    labelled = [
        frame.select(pl.lit(part).alias("part"), pl.all()) for part, frame in frames.items()
    ]
    return pl.concat(labelled, how="diagonal_relaxed")
