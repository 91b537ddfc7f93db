"""Where a command's result goes. Results take standard output, and notices standard error."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from covary._errors import check_choice

if TYPE_CHECKING:
    import polars as pl

    from covary._present.printout import Printout
    from covary._results.shown import Shown


@dataclass(frozen=True)
class Output:
    format: Annotated[
        str,
        Option(
            metavar="table|csv|json", help="csv and json hold every row.", rich_help_panel="Output"
        ),
    ] = "table"
    output: Annotated[
        Path | None,
        Option(
            help="Also write every row to a .csv, .json or .parquet file.", rich_help_panel="Output"
        ),
    ] = None
    html: Annotated[
        Path | None,
        Option(
            help="Also write a report: one .html file that works offline.", rich_help_panel="Output"
        ),
    ] = None

    def check(self, file: str) -> None:
        """Refuse a bad destination before the work, not after it."""
        from covary._files.write import check_output

        check_choice("--format", self.format, ("table", "csv", "json"))
        if self.output is not None:
            check_output(self.output, [Path(file)])
        if self.html is not None:
            from covary._present.html import EXTENSIONS

            check_output(self.html, [Path(file)], EXTENSIONS)

    def deliver(
        self, result: "Shown", frame: "pl.DataFrame", printout: Callable[[], "Printout"]
    ) -> None:
        from covary._files.write import print_frame, write_frame
        from covary._present.terminal import show

        show(result.notices, sys.stderr)
        if self.output is not None:
            write_frame(frame, self.output, result._inputs)
        if self.html is not None:
            from covary._present.html import write_report

            write_report(result, self.html, printout)
        if self.format == "table":
            show(printout())
        else:
            print_frame(frame, self.format, sys.stdout)
