"""`covary select`."""

from typing import Annotated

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


@with_groups(output=Output, read=read_flags)
def select(
    file: File,
    *,
    target: Annotated[str, Option(metavar="COL", help="The column to explain.")],
    k: Annotated[
        int | None, Option("-k", "--k", metavar="N", help="Choose N, significant or not.")
    ] = None,
    alpha: Alpha = 0.05,
    columns: Annotated[
        list[str] | None, Option(metavar="COL", help="Choose among these; 'gene_*' works.")
    ] = None,
    exclude: Annotated[list[str] | None, Option(metavar="COL", help="Never choose these.")] = None,
    types: Types = None,
    time_series: TimeSeries = "auto",
    time: Time = None,
    n_jobs: Jobs = None,
    progress: Progress = None,
    output: Output,
    read: ReadOptions,
) -> None:
    """Choose the few columns that each add something about a target, without their twins.

    Without -k, it stops when nothing left is significant.

    Example: covary select loans.csv --target default
    """
    import polars as pl

    from covary._present.selection import describe_selection

    output.check(file)
    result = covary.select(
        file,
        target=target,
        k=k,
        alpha=alpha,
        types=parse_types(types),
        columns=columns,
        exclude=exclude,
        time_series=parse_time_series(time_series),
        time=time,
        read=read,
        n_jobs=n_jobs,
        progress=progress,
    )
    steps = result.steps
    if output.format == "csv" or (output.output and output.output.suffix.lower() == ".csv"):
        steps = steps.with_columns(pl.col("stands_in_for").list.join("; "))  # CSV has no lists
    output.deliver(result, steps, lambda: describe_selection(result))
