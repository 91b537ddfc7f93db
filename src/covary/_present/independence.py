"""The printout of the adaptive test for two blocks."""

from collections.abc import Iterator

from rich.table import Table

from covary._files.wording import counted, listed
from covary._present.hsic import describe_order, verdict
from covary._present.scan import more_pairs
from covary._present.terminal import Printout, make_table, show_p, show_strength
from covary._results.frames import records
from covary._results.independence import IndependenceResult

_SHOWN_VIEWS, _SHOWN_DRIVERS = 5, 10


def describe_independence(result: IndependenceResult, alpha: float = 0.05) -> Printout:
    x, y = (counted(count, "column") for count in result.n_columns)
    size = f"{result.n:,} rows; {x} against {y}" + f", given {listed(result.given)}" * bool(
        result.given
    )
    evidence = _evidence(result, alpha) if result.pvalue <= alpha else ()
    views = counted(len(result.views), "view")
    method = f"Method: adaptive test on ranks, combining {views}."
    untested = [] if result.note else ["Nothing of one side is left to test."]
    closing = [method] if len(result.views) else untested
    order = describe_order(result.time_series, result.plain_pvalue, result.note)
    return [verdict(result.pvalue, alpha), size, "", *evidence, *closing, *order]


def _evidence(result: IndependenceResult, alpha: float) -> Iterator[str | Table]:
    best, *others = records(result.views)
    views = [best, *(view for view in others if view["pvalue"] <= alpha * view["weight"])]
    rows = [[view["view"], show_p(view["pvalue"]), view["finds"]] for view in views[:_SHOWN_VIEWS]]
    yield make_table(["found by", ">p-value", "meaning"], rows, texts=3)
    yield from more_pairs(len(views) - len(rows), "view")
    yield ""
    if drivers := records(result.drivers, _SHOWN_DRIVERS):
        rows = [
            [row["x"], row["y"], show_strength(row["strength"]), show_p(row["adjusted_pvalue"])]
            for row in drivers
        ]
        yield make_table(["driver in x", "driver in y", "strength", ">adjusted p"], rows, texts=2)
        yield from more_pairs(len(result.drivers) - len(rows), "driver")
    else:
        yield "No single pair of columns stands out."
    yield ""
