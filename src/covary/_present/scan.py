"""The printout of a scan."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np

from covary._files.wording import counted, listed
from covary._pairs.tile import SHAPES, Note
from covary._present.printout import Printout, Table, more, show_number, show_p, show_source, some
from covary._results.frames import records
from covary._results.scan import NOT_SELECTED, ScanResult

SHOWN_PAIRS = 25
_SHOWN_COLUMNS = 10
_SHOWN_SETS = 5
_QUICK_SCAN = 2e8  # columns² x rows that a printout may test afresh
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
    for row, as_changes in zip(rows, result._findings.get("changes", repeat(False)), strict=False):
        row["changes"] = bool(as_changes)
    body: Printout = ["", _pairs_table(rows, result.n_rows)] if rows else []
    return [
        headline(result),
        *body,
        *more(result.n_significant - len(rows), "dependent pair"),
        "",
        *footer(result),
    ]


def headline(result: ScanResult) -> str:
    return f"{show_source(result.source)}: {outcome(result)}"


def outcome(result: ScanResult) -> str:
    pairs = counted(result.n_pairs // (2 * result.lags + 1), "pair")
    pairs += f" with {result.target}" * (result.target is not None)
    pairs += f" at {2 * result.lags + 1:,} lags" * (result.lags > 0)
    pairs += f" given {listed(result.given)}" if result.given else ""
    found = {0: "none is", 1: "1 is"}.get(result.n_significant, f"{result.n_significant:,} are")
    standard = _STANDARDS[result.correction].format(f"{100 * result.alpha:g}%")
    size = f"{result.n_rows:,} rows, {len(result.columns):,} columns"
    if not result.n_tested:
        return f"{size}, {pairs}; none could be tested"
    return f"{size}, {pairs}; {found} dependent {standard}"


def footer(result: ScanResult) -> list[str]:
    return [*cautions(result), *small_print(result)]


def cautions(result: ScanResult) -> Iterator[str]:
    yield from _on_order(result)
    yield from _on_reversals(result)
    if result.leaks:
        yield f"Possible leaks, which all but determine the target: {listed(result.leaks, 10)}."
    yield from _on_repeats(result)


def small_print(result: ScanResult) -> Iterator[str]:
    if result.lags and result.n_significant:
        yield "At a positive lag, x comes that many rows before y."
    columns = records(result.columns)
    for title, key in ("Skipped", "skipped"), ("Notes", "note"):
        entries = [f"{c['name']} ({c[key]})" for c in columns if c[key] not in (None, NOT_SELECTED)]
        if entries:
            yield f"{title}: {some(entries, _SHOWN_COLUMNS)}"
    if untested := result.n_pairs - result.n_tested:
        yield f"Not tested: {counted(untested, 'pair')}; {_why_untested(result)}."
    gaps = ""
    if any(column["missing"] for column in columns if not column["skipped"]):
        pairwise = result.missing == "pairwise"
        gaps = "; each pair uses its complete rows" if pairwise else "; a gap counts as a value"
    method = _METHODS.get(result.method, result.method)
    yield f"Method: {method}, {_CORRECTIONS[result.correction]} correction{gaps}."


def _why_untested(result: ScanResult) -> str:
    notes = np.unique(result._findings["note"][np.isnan(result._findings["pvalue"])])
    return list(Note)[notes[0]].value if len(notes) == 1 else "the note of each says why"


def _on_order(result: ScanResult) -> Iterator[str]:
    findings = result._findings
    lost = int(np.sum(findings["note"] == Note.ONLY_AS_ROWS.code))
    changed = int(findings.get("changes", np.zeros(0))[: result.n_significant].sum())
    if not (lost or changed or (result.series and len(findings["x"]) < result.n_pairs)):
        return
    unit = "lagged pair" if result.lags else "pair"
    sentences = [f"Rows remember their past in {listed(result.series) or 'some columns'}."]
    if changed:
        sentences.append(
            f"For {counted(changed, f'dependent {unit}')}, it is their changes that go together."
        )
    if lost:
        sentences.append(f"{counted(lost, unit)} only looked dependent because of it.")
    yield (
        " ".join(sentences)
        + " If the order means nothing, pass time_series=False (--time-series false)."
    )


def _on_reversals(result: ScanResult) -> Iterator[str]:
    if not result.given:
        return
    findings, names = result._findings, result._names
    shape, r = findings["shape"], findings["correlation"] * np.sqrt(findings["n"])
    # A correlation within two standard errors of 0 has no direction to reverse.
    rises, falls = (shape == SHAPES.index(name) for name in ("increasing", "decreasing"))
    pairs = np.flatnonzero((rises & (r < -2)) | (falls & (r > 2)))
    shown = [f"{names[findings['x'][i]]} and {names[findings['y'][i]]}" for i in pairs[:5]]
    if shown:
        rest = f"; and {len(pairs) - 5:,} more" * (len(pairs) > 5)
        yield f"The direction reverses given {listed(result.given)}: {'; '.join(shown)}{rest}."


def _on_repeats(result: ScanResult) -> Iterator[str]:
    columns = len(result._names)
    if result._partial and columns**2 * max(result.n_rows, 5000) > _QUICK_SCAN:
        return
    sets = result.redundant()
    for found in sets[:_SHOWN_SETS]:
        others = [name for name in found.columns if name != found.keeper]
        yield f"Redundant: {listed([found.keeper])} can stand for {listed(others, 5)}."
    yield from more(len(sets) - _SHOWN_SETS, "redundant set")


def _pairs_table(rows: list[dict[str, Any]], table_rows: int) -> Table:
    columns = {
        "x": [row["x"] for row in rows],
        "y": [row["y"] for row in rows],
        ">lag": [show_number(row.get("lag"), "d") for row in rows],
        "strength": [row["strength"] or 0.0 for row in rows],
        "shape": [(row["shape"] or "") + " (changes)" * row["changes"] for row in rows],
        ">adjusted p": [show_p(row["adjusted_pvalue"]) for row in rows],
        ">r": [show_number(row["correlation"]) for row in rows],
    }
    columns[">IV"] = [show_number(row.get("information_value")) for row in rows]
    # A pair that lost many rows to gaps must not look as well founded as the rest.
    if any(row["n"] < 0.9 * table_rows for row in rows):
        columns[">rows"] = [f"{row['n']:,}" for row in rows]
    return Table.of(columns, texts=2)
