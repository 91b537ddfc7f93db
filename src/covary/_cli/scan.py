"""`covary scan` and `covary chi2`."""

from typing import Annotated, Any

from typer import Option

import covary
from covary._cli.options import (
    Alpha,
    File,
    Jobs,
    Progress,
    Time,
    TimeSeries,
    Types,
    parse_time_series,
    parse_types,
    read_flags,
    with_groups,
)
from covary._cli.output import Output
from covary._files.options import ReadOptions

Patterns = list[str] | None


def scan_flags(
    target: Annotated[str | None, Option(metavar="COL", help="Only the pairs with COL.")] = None,
    columns: Annotated[
        Patterns, Option(metavar="COL", help="Use only these; 'gene_*' works. Repeatable.")
    ] = None,
    exclude: Annotated[Patterns, Option(metavar="COL", help="Leave these out. Repeatable.")] = None,
    types: Types = None,
    missing: Annotated[
        str,
        Option(metavar="pairwise|category", help="Use complete rows, or count a gap as a value."),
    ] = "pairwise",
    given: Annotated[Patterns, Option(metavar="COL", help="Control for COL. Repeatable.")] = None,
    time_series: TimeSeries = "auto",
    time: Time = None,
    lags: Annotated[int, Option(metavar="N", help="Test every lag from -N to N rows.")] = 0,
    correction: Annotated[
        str, Option(metavar="bh|by|holm|none", help="How to allow for the number of pairs.")
    ] = "bh",
    alpha: Alpha = 0.05,
    top: Annotated[int | None, Option(metavar="N", help="Keep, and show, N pairs.")] = None,
    n_jobs: Jobs = None,
    client: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler to spread the work over.")
    ] = None,
    progress: Progress = None,
) -> dict[str, Any]:
    return locals() | {"types": parse_types(types), "time_series": parse_time_series(time_series)}


def _classes(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Classes of the χ² test")


def class_flags(
    binning: Annotated[
        str, _classes("How to class numbers.", "zscore|quantile|uniform")
    ] = "zscore",
    factor: Annotated[float, _classes("Classes for each standard deviation.", "F")] = 1.0,
    bins: Annotated[int | None, _classes("Classes for quantile or uniform.", "N")] = None,
) -> dict[str, Any]:
    return locals()


_with_flags = with_groups(options=scan_flags, classes=class_flags, output=Output, read=read_flags)


@_with_flags
def scan(
    file: File,
    *,
    options: dict[str, Any],
    method: Annotated[
        str, Option(metavar="adaptive|chi2|hsic|dcor", help="The test.")
    ] = "adaptive",
    output: Output,
    classes: dict[str, Any],
    read: ReadOptions,
) -> None:
    """Find every dependent pair of columns, with its strength, shape and p-value.

    Strength runs from 0 to 1 and reads like a correlation, but for a link of any shape.

    Example: covary scan loans.csv --target default --output pairs.csv
    """
    from covary._present.scan import SHOWN_PAIRS, describe_scan

    output.check(file)
    result = covary.scan(file, method=method, read=read, **options, **classes)
    limit = options["top"] or SHOWN_PAIRS
    output.deliver(result, result.pairs, lambda: describe_scan(result, limit))


@_with_flags
def chi2(
    file: File,
    *,
    options: dict[str, Any],
    classes: dict[str, Any],
    output: Output,
    read: ReadOptions,
) -> None:
    """Run Pearson's χ² on every pair, under the headings of the classic utility.

    src_cnt counts a column's distinct values and mod_cnt its classes.
    chi2max is the critical value, chi2Coeff is chi2/chi2max, and corr is Pearson's r.
    """
    from covary._present.chi2 import classic_frame, describe_classic
    from covary._present.scan import SHOWN_PAIRS

    output.check(file)
    result = covary.scan(file, method="chi2", read=read, **options, **classes)
    limit = options["top"] or SHOWN_PAIRS
    frame = classic_frame(result)
    output.deliver(result, frame, lambda: describe_classic(result, limit))
