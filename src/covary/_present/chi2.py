"""χ² results, under the headings of the classic all-pairs utility."""

from collections.abc import Callable
from typing import Any

import polars as pl

from covary._present.printout import Printout, Table, more, show_number, show_p
from covary._present.scan import SHOWN_PAIRS, footer, headline
from covary._results.chi2 import Chi2Result
from covary._results.scan import ScanResult


def classic_frame(result: ScanResult) -> pl.DataFrame:
    """For a scan of a file, whose frames are Polars."""
    columns = result.columns

    def of_column(side: str, fact: str) -> pl.Expr:
        return pl.col(side).replace_strict(columns["name"], columns[fact])

    frame: pl.DataFrame = result.pairs.select(
        Factor1="x",
        Factor2="y",
        src_cnt1=of_column("x", "distinct"),
        src_cnt2=of_column("y", "distinct"),
        mod_cnt1=of_column("x", "classes"),
        mod_cnt2=of_column("y", "classes"),
        chi2="statistic",
        chi2max="threshold",
        chi2Coeff="ratio",
        corr="correlation",
        pvalue="pvalue",
        adjusted_pvalue="adjusted_pvalue",
    )
    return frame


def describe_classic(result: ScanResult, limit: int = SHOWN_PAIRS) -> Printout:
    frame = classic_frame(result).head(limit)
    forms: list[Callable[[Any], str]] = [*[str] * 6, *[show_number] * 4, show_p, show_p]
    columns = {
        ">" * (column.dtype != pl.String) + column.name: list(map(form, column))
        for column, form in zip(frame, forms, strict=True)
    }
    lines = footer(result)
    if sparse := result.pairs.drop_nulls("pvalue")["note"].count():
        lines.append(
            f"Small expected counts in {sparse:,} of these pairs: trust pvalue, which allows for "
            "them, over chi2Coeff."
        )
    rest = more(result.n_pairs - len(frame), "pair")
    return [headline(result), "", Table.of(columns, texts=2), *rest, "", *lines]


def describe_chi2_test(result: Chi2Result) -> Printout:
    verdict = "Dependent" if result.pvalue <= result.alpha else "No dependence shown"
    return [
        f"{verdict} at the {100 * result.alpha:g}% level (p-value {show_p(result.pvalue)})",
        f"χ² = {result.statistic:.2f} on {result.dof:,} degrees of freedom, "
        f"{result.ratio:.2f} times its threshold; Cramér's V = {result.cramers_v:.2f}; "
        f"{result.n:,} rows",
        *([f"Note: {result.note}."] if result.note else []),
    ]
