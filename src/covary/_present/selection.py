"""The printout of `select`."""

from typing import Any

from rich.table import Table

from covary._files.wording import counted
from covary._present.terminal import Printout, make_table, show_number, show_p
from covary._results.frames import records
from covary._results.selection import SelectionResult

_SHOWN_TWINS = 3
_SHOWN_SKIPPED = 10


def describe_selection(result: SelectionResult) -> Printout:
    source = "Table" if result.source == "the table" else result.source
    size = f"{result.n_rows:,} rows, {counted(result.n_candidates, 'candidate')}"
    steps = records(result.steps)
    skipped = [f"{name} ({reason})" for name, reason in result.skipped.items()]
    body: Printout = ["", _steps_table(steps)] if steps else []
    return [
        f"{source}: {size} for {result.target}; {len(steps) or 'none'} chosen",
        *body,
        "",
        f"Stopped: {result.stopped}.",
        *([f"Skipped: {_some(skipped, _SHOWN_SKIPPED)}"] if skipped else []),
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
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    return make_table(list(filled), zip(*filled.values(), strict=True), texts=1)


def _remarks(step: dict[str, Any]) -> str:
    twins = _some(step["stands_in_for"], _SHOWN_TWINS)
    return "; ".join(filter(None, [twins and f"stands in for {twins}", step["note"]]))


def _some(entries: list[str], most: int) -> str:
    rest = len(entries) - most
    return ", ".join(entries[:most]) + f" and {rest:,} more" * (rest > 0)
