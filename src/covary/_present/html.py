"""Results as HTML: a fragment for a notebook, or a whole page that needs no network."""

import re
from collections.abc import Callable, Collection
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from covary import __version__
from covary._files.wording import quoted
from covary._files.write import PathLike, check_output, write_whole
from covary._present.charts import Bars
from covary._present.describe import describe
from covary._present.findings import Finding, scan_findings
from covary._present.overview import Overview
from covary._present.page_data import scan_data
from covary._present.printout import Printout, plain, show_source
from covary._present.result_charts import charts
from covary._present.scan import cautions, outcome, small_print
from covary._results.frames import records
from covary._results.scan import ScanResult
from covary._results.shown import Shown

Describe = Callable[[], Printout]

EXTENSIONS = (".html", ".htm")

_MOST_COLUMNS_LISTED = 200
_NOTEBOOK_PAIRS = 10
# What notes and notices may have taken from the data.
_OFFSET = re.compile(r"(?<=counted from )-?\d+")
_QUOTATION = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_SKIPPED_IN_BLOCK = re.compile(r"Skipped ['\"].* of [xy] \([^()'\"]*\)\.")


def notebook_html(result: Shown) -> str:
    parts = describe(result, _NOTEBOOK_PAIRS)[1]
    return _render("notebook.html", parts=parts, notices=result.notices)


def write_report(result: Shown, path: PathLike, printout: Describe | None = None) -> None:
    check_output(path, result._inputs, EXTENSIONS)
    page = report_html(result, printout).encode()
    write_whole(path, lambda draft: draft.write_bytes(page), result._inputs)


def report_html(result: Shown, printout: Describe | None = None) -> str:
    """`printout` stands in for a test's own, which knows no significance level but 5%."""
    if isinstance(result, ScanResult):
        return _scan_report(result)
    title, parts = describe(result)
    # A χ² result's table is left out: its labels and cells may stand for single rows.
    data = {"charts": [vars(chart) for chart in charts(result) if isinstance(chart, Bars)]}
    notices = [n if _SKIPPED_IN_BLOCK.fullmatch(n) else _unquoted(n, ()) for n in result.notices]
    if len(result._inputs) == 1 and result._inputs[0].name not in str(parts[0]):
        title = f"{result._inputs[0].name}: {title[0].lower()}{title[1:]}"
    parts = [*(printout() if printout else parts), *notices]
    return _render("test.html", title=plain(title), parts=parts, data=data)


def _scan_report(result: ScanResult) -> str:
    overview, columns = Overview(result), records(result.columns)
    names = {quoted(column["name"]) for column in columns}
    if len(columns) > _MOST_COLUMNS_LISTED:
        columns = sorted(columns, key=lambda column: not column["skipped"])[:_MOST_COLUMNS_LISTED]
    care = [plain(line) for line in cautions(result)]
    notices = [_unquoted(notice, names) for notice in result.notices]
    return _render(
        "scan.html",
        title=plain(show_source(result.source)),
        lead=f"{plain(outcome(result))}.",
        findings=[*scan_findings(overview), *[Finding("Take care", sentences=care)] * bool(care)],
        small_print=[*map(_without_offsets, small_print(result)), *notices],
        columns=[column | {"note": _without_offsets(column["note"] or "")} for column in columns],
        result=result,
        data=scan_data(overview),
    )


def _without_offsets(text: str) -> str:
    return _OFFSET.sub("its least value", text)


def _unquoted(text: str, names: Collection[str]) -> str:
    """Notices quote stray cells and skipped lines. Of all quotations, only columns' names stay."""
    return _QUOTATION.sub(lambda found: found[0] if found[0] in names else "…", text)


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(version=__version__, **values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("covary._present"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["plain"] = plain
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
