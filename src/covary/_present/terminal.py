"""Printouts: lines and tables in which the user's text is never markup or a control code."""

import io
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

Printout = Sequence[str | Table]

_EIGHTHS = " ▏▎▍▌▋▊▉█"
_BAR_WIDTH = 10
# Into a file or a pipe, nothing is wrapped or cut.
_UNLIMITED_WIDTH = 10_000


def plain(text: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def show_p(pvalue: float | None) -> str:
    if pvalue is None:
        return ""
    # Corrections multiply the smallest p-value that can be held, which stands for any smaller.
    if pvalue < 1e-280:
        return "<1e-280"
    return f"{pvalue:.1e}" if pvalue < 0.001 else f"{pvalue:.2g}"


def show_number(value: float | None, form: str = ".2f") -> str:
    return "" if value is None else format(value, f"z{form}" if isinstance(value, float) else form)


def show_strength(strength: float | None) -> str:
    if strength is None:
        return ""
    whole, part = divmod(round(strength * _BAR_WIDTH * 8), 8)
    return f"{(_EIGHTHS[-1] * whole + _EIGHTHS[part])[:_BAR_WIDTH]:{_BAR_WIDTH}} {strength:.2f}"


def make_table(headings: Sequence[str], rows: Iterable[Sequence[str]], texts: int = 0) -> Table:
    """A heading that starts with '>' is of a right-aligned column. The first `texts` may wrap."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for position, heading in enumerate(headings):
        table.add_column(
            Text(plain(heading.removeprefix(">"))),
            justify="right" if heading.startswith(">") else "left",
            overflow="fold",
            no_wrap=position >= texts and heading != "note",
        )
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    return table


def show(printout: Printout, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    terminal = stream.isatty()
    console = Console(
        file=stream,
        width=None if terminal else _UNLIMITED_WIDTH,
        force_jupyter=False,
        force_terminal=terminal,
    )
    with console.capture() as captured:
        for part in printout:
            console.print(Text(plain(part)) if isinstance(part, str) else part)
    stream.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))


def as_text(printout: Printout) -> str:
    buffer = io.StringIO()
    show(printout, buffer)
    return buffer.getvalue().rstrip()
