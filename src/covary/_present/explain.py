"""The printout of HSIC's orders: what it saw, and what it could not have seen."""

from collections.abc import Iterator
from typing import Any

from covary._files.wording import counted
from covary._present.printout import Printout, Table, show_p
from covary._results.explain import ExplainResult
from covary._results.frames import records

Row = dict[str, Any]


def describe_explanation(result: ExplainResult, alpha: float = 0.05) -> Printout:
    rows = records(result.orders)
    columns = {
        "order in x": [_order(row["order_x"]) for row in rows],
        "order in y": [_order(row["order_y"]) for row in rows],
        "meaning": [row["meaning"] for row in rows],
        ">contribution": [f"{row['contribution']:.3g}" for row in rows],
        ">p-value": [show_p(row["pvalue"]) for row in rows],
        "within reach": ["yes" if row["within_reach"] else "no" for row in rows],
    }
    return [
        *_in_words(result, alpha),
        "",
        Table.of(columns, texts=3),
        "",
        f"HSIC = {result.hsic:.3g} (p-value {show_p(result.pvalue)}); "
        f"these orders leave a remainder of {result.remainder:.2g}.",
        *([result.note] if result.note else []),
        "Reach is a rule of thumb: a strong link can show beyond it.",
    ]


def _order(order: float | None) -> str:
    return f"{order:g}" if order else "whole"


def _in_words(result: ExplainResult, alpha: float) -> list[str]:
    """Sentences on the size of the problem, on what HSIC can see, and on what it found."""
    x, y = (
        counted(columns, "column") + f" acting like {dimension:,.0f}" * (columns > 1)
        for columns, dimension in zip(result.n_columns, result.effective_dimensions, strict=True)
    )
    size, rows = f"{result.n:,} rows; x has {x}, and y has {y}.", records(result.orders)
    if not all(result.effective_dimensions):
        return [size, "A side does not vary, so nothing can depend on it."]
    if all(row["order_x"] is None and row["order_y"] is None for row in rows):
        whole = (
            "On both sides the distances between rows vary widely, as with few columns, so no "
            "order drowns the others and HSIC is not split."
        )
        return [size, whole]
    return [size, _reach(rows), *_findings(rows, result.pvalue <= alpha, alpha)]


def _degree(row: Row) -> int:
    return int(max(row["order_x"] or 1, row["order_y"] or 1))


def _reach(rows: list[Row]) -> str:
    seen = max(_degree(row) for row in rows if row["within_reach"])
    if all(row["within_reach"] for row in rows):
        return "With these rows and columns, every order below is within HSIC's reach."
    if seen == 1:
        return (
            "With these rows and columns HSIC can only see covariance, so a large p-value says "
            "nothing about nonlinear links."
        )
    return (
        f"With these rows and columns HSIC can see covariance and some links up to order {seen}; "
        "a large p-value says nothing about the orders that are out of reach."
    )


def _findings(rows: list[Row], hsic_found: bool, alpha: float) -> Iterator[str]:
    clear = [row for row in rows if row["pvalue"] * len(rows) <= alpha]
    if not clear:
        yield "No single order shows dependence, allowing for their number."
        return
    leading = max(clear, key=lambda row: row["contribution"])
    yield f"The leading order that shows dependence: {leading['meaning']}."
    if not hsic_found:
        yield "HSIC as a whole misses it. covary.independence_test gives each order its own test."
