"""The printout of the adaptive test for two blocks."""

from collections.abc import Iterator

from covary._files.wording import counted, listed
from covary._present.hsic import describe_order, verdict
from covary._present.printout import Printout, Table, more, show_p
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
    shown = views[:_SHOWN_VIEWS]
    columns = {
        "found by": [view["view"] for view in shown],
        ">p-value": [show_p(view["pvalue"]) for view in shown],
        "meaning": [view["finds"] for view in shown],
    }
    yield Table.of(columns, texts=3)
    yield from more(len(views) - len(shown), "view")
    yield ""
    if drivers := records(result.drivers, _SHOWN_DRIVERS):
        columns = {
            "driver in x": [row["x"] for row in drivers],
            "driver in y": [row["y"] for row in drivers],
            "strength": [row["strength"] or 0.0 for row in drivers],
            ">adjusted p": [show_p(row["adjusted_pvalue"]) for row in drivers],
        }
        yield Table.of(columns, texts=2)
        yield from more(len(result.drivers) - len(drivers), "driver")
    else:
        yield "No single pair of columns stands out."
    yield ""
