"""Results as HTML: a fragment for a notebook, or a whole page that needs no network."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich.table import Table

from covary import __version__
from covary._files.wording import quoted
from covary._files.write import PathLike, check_output, write_whole
from covary._present.charts import Bars
from covary._present.findings import Finding, scan_findings
from covary._present.overview import Overview
from covary._present.page_data import scan_data
from covary._present.scan import footer, headline
from covary._present.summary import EXPLANATION, charts, summary
from covary._present.terminal import Printout, plain
from covary._results.frames import records
from covary._results.scan import ScanResult
from covary._results.shown import Shown

Describe = Callable[[], Printout]

EXTENSIONS = (".html", ".htm")

_MOST_COLUMNS_LISTED = 200
_SMALL_PRINT = ("Skipped:", "Notes:", "Not tested:", "Method:", "At a positive lag")
# What notes and notices may have taken from the data.
_OFFSET = re.compile(r"(?<=counted from )-?\d+")
_QUOTATION = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_SKIPPED_IN_BLOCK = re.compile(r"Skipped ['\"].* of [xy] \([^()'\"]*\)\.")


class Cell(NamedTuple):
    text: str
    right: bool
    strength: float | None = None


def notebook_html(result: Shown) -> str:
    return _render("notebook.html", parts=_parts(summary(result)[1]), notices=_notices(result))


def write_report(result: Shown, path: PathLike, describe: Describe | None = None) -> None:
    check_output(path, result._inputs, EXTENSIONS)
    page = report_html(result, describe).encode()
    write_whole(path, lambda draft: draft.write_bytes(page), result._inputs)


def report_html(result: Shown, describe: Describe | None = None) -> str:
    """`describe` stands in for a test's own printout, which knows no significance level but 5%."""
    if isinstance(result, ScanResult):
        return _scan_report(result)
    title, usual = summary(result)
    # A χ² result's table is left out: its labels and cells may stand for single rows.
    data = {"charts": [vars(chart) for chart in charts(result) if isinstance(chart, Bars)]}
    notices = [n if _SKIPPED_IN_BLOCK.fullmatch(n) else _unquoted(n, ()) for n in _notices(result)]
    parts = _parts(describe() if describe else usual)
    if len(result._inputs) == 1 and result._inputs[0].name not in parts[0]:
        title = f"{plain(result._inputs[0].name)}: {title[0].lower()}{title[1:]}"
    return _render("test.html", title=title, parts=parts, notices=notices, data=data)


def _scan_report(result: ScanResult) -> str:
    overview, columns = Overview(result), records(result.columns)
    names = {quoted(column["name"]) for column in columns}
    for column in columns:
        column["note"] = _OFFSET.sub("its least value", column["note"] or "")
    lines = [_OFFSET.sub("its least value", plain(line)) for line in footer(result)]
    care = [line for line in lines if not line.startswith(_SMALL_PRINT)]
    source, _, lead = plain(headline(result)).rpartition(f": {result.n_rows:,} rows")
    return _render(
        "scan.html",
        title=source,
        lead=f"{result.n_rows:,} rows{lead}.",
        findings=[*scan_findings(overview), *[Finding("Take care", sentences=care)] * bool(care)],
        small_print=[line for line in lines if line not in care],
        notices=[_unquoted(notice, names) for notice in _notices(result)],
        columns=sorted(columns, key=lambda column: not column["skipped"])[:_MOST_COLUMNS_LISTED]
        if len(columns) > _MOST_COLUMNS_LISTED
        else columns,
        result=result,
        data=scan_data(overview),
    )


def _notices(result: Shown) -> list[str]:
    return [plain(notice) for notice in result.notices]


def _unquoted(text: str, names: Collection[str]) -> str:
    """Notices quote stray cells and skipped lines. Of all quotations, only columns' names stay."""
    return _QUOTATION.sub(lambda found: found[0] if found[0] in names else "…", text)


def _parts(printout: Printout) -> list[str | list[tuple[Cell, ...]]]:
    """Lines, and tables as rows with the headings first."""
    return [
        plain(part) if isinstance(part, str) else list(zip(*_columns(part), strict=True))
        for part in printout
        if part != ""
    ]


def _columns(table: Table) -> Iterator[list[Cell]]:
    for column in table.columns:
        heading = str(column.header)
        right = column.justify == "right" and heading != "strength"
        cells = [Cell(str(cell), right) for cell in column.cells]
        if heading == "strength":
            # A page draws its own bar in place of the terminal's.
            texts = (cell.text.rpartition(" ")[2] for cell in cells)
            cells = [Cell(text, right, float(text) if text else None) for text in texts]
        yield [Cell(heading, right), *cells]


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
    environment.globals["headings"] = [EXPLANATION]
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
