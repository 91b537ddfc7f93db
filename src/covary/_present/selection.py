"""The printout of `select`."""

from typing import Any

from covary._files.wording import counted
from covary._present.printout import Printout, Table, show_number, show_p, show_source, some
from covary._results.frames import records
from covary._results.selection import SelectionResult

_SHOWN_TWINS = 3
_SHOWN_SKIPPED = 10
_AS_SERIES = (
    "Rows remember their past, and the p-values allow for that. If the order means nothing, pass "
    "time_series=False (--time-series false)."
)


def describe_selection(result: SelectionResult) -> Printout:
    size = f"{result.n_rows:,} rows, {counted(result.n_candidates, 'candidate')}"
    steps = records(result.steps)
    skipped = [f"{name} ({reason})" for name, reason in result.skipped.items()]
    body: Printout = ["", _steps_table(steps)] if steps else []
    return [
        f"{show_source(result.source)}: {size} for {result.target}; {len(steps) or 'none'} chosen",
        *body,
        "",
        f"Stopped: {result.stopped}.",
        *([_AS_SERIES] if result.time_series else []),
        *([f"Skipped: {some(skipped, _SHOWN_SKIPPED)}"] if skipped else []),
    ]


def _steps_table(steps: list[dict[str, Any]]) -> Table:
    columns = {
        "feature": [step["feature"] for step in steps],
        ">gain": [show_number(step["gain"], ".3f") for step in steps],
        ">explained": [show_number(step["explained"], ".3f") for step in steps],
        ">strength": [show_number(step["strength"]) for step in steps],
        ">adjusted p": [show_p(step["adjusted_pvalue"]) for step in steps],
        "note": [_remarks(step) for step in steps],
    }
    return Table.of(columns, texts=1)


def _remarks(step: dict[str, Any]) -> str:
    twins = some(step["stands_in_for"], _SHOWN_TWINS)
    return "; ".join(filter(None, [twins and f"stands in for {twins}", step["note"]]))
