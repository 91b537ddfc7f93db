"""The printout of a scan."""

from collections.abc import Iterator
from typing import Any

from rich.table import Table

from covary._files.wording import counted
from covary._present.terminal import Printout, make_table, show_number, show_p, show_strength
from covary._results.frames import records
from covary._results.scan import NOT_SELECTED, ScanResult

SHOWN_PAIRS = 25
_SHOWN_COLUMNS = 10
_METHODS = {
    "adaptive": "adaptive test on ranks",
    "chi2": "Pearson's χ²",
    "hsic": "HSIC with Gaussian kernels",
    "dcor": "distance correlation",
}
_STANDARDS = {
    "bh": "at a {} false discovery rate",
    "by": "at a {} false discovery rate",
    "holm": "at a {} chance of any false discovery",
    "none": "at the {} level, uncorrected",
}
_CORRECTIONS = {
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "holm": "Holm's",
    "none": "no",
}


def describe_scan(result: ScanResult, limit: int = SHOWN_PAIRS) -> Printout:
    rows = records(result.pairs, min(limit, result.n_significant))
    body: Printout = ["", _pairs_table(rows, result.n_rows)] if rows else []
    return [
        headline(result),
        *body,
        *more_pairs(result.n_significant - len(rows), "dependent pair"),
        "",
        *footer(result),
    ]


def headline(result: ScanResult) -> str:
    source = "Table" if result.source == "the table" else result.source
    pairs = counted(result.n_pairs, "pair") + (f" with {result.target}" if result.target else "")
    found = {0: "none is", 1: "1 is"}.get(result.n_significant, f"{result.n_significant:,} are")
    standard = _STANDARDS[result.correction].format(f"{100 * result.alpha:g}%")
    size = f"{result.n_rows:,} rows, {len(result.columns):,} columns"
    return f"{source}: {size}, {pairs}; {found} dependent {standard}"


def more_pairs(count: int, noun: str) -> list[str]:
    return [f"... and {counted(count, f'more {noun}')}"] if count > 0 else []


def footer(result: ScanResult) -> Iterator[str]:
    columns = records(result.columns)
    for title, key in ("Skipped", "skipped"), ("Notes", "note"):
        entries = [f"{c['name']} ({c[key]})" for c in columns if c[key] not in (None, NOT_SELECTED)]
        if entries:
            rest = len(entries) - _SHOWN_COLUMNS
            yield f"{title}: {', '.join(entries[:_SHOWN_COLUMNS])}" + f" and {rest:,} more" * (
                rest > 0
            )
    if untested := result.n_pairs - result.n_tested:
        yield f"Not tested: {counted(untested, 'pair')}; the note of each says why."
    gaps = ""
    if any(column["missing"] for column in columns if not column["skipped"]):
        pairwise = result.missing == "pairwise"
        gaps = "; each pair uses its complete rows" if pairwise else "; a gap counts as a value"
    method = _METHODS.get(result.method, result.method)
    yield f"Method: {method}, {_CORRECTIONS[result.correction]} correction{gaps}."


def _pairs_table(rows: list[dict[str, Any]], table_rows: int) -> Table:
    columns = {
        "x": [row["x"] for row in rows],
        "y": [row["y"] for row in rows],
        "strength": [show_strength(row["strength"]) for row in rows],
        "shape": [row["shape"] or "" for row in rows],
        ">adjusted p": [show_p(row["adjusted_pvalue"]) for row in rows],
        ">r": [show_number(row["correlation"]) for row in rows],
    }
    # A pair that lost many rows to gaps must not look as well founded as the rest.
    if any(row["n"] < 0.9 * table_rows for row in rows):
        columns[">rows"] = [f"{row['n']:,}" for row in rows]
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    return make_table(list(filled), zip(*filled.values(), strict=True), texts=2)
