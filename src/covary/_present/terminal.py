"""Printouts as text, in which the user's words are never markup or a control code."""

import io
import sys
from typing import TextIO

import rich.table
from rich.console import Console
from rich.text import Text

from covary._present.printout import Cell, Heading, Printout, Table, plain

_EIGHTHS = " ▏▎▍▌▋▊▉█"
_BAR_WIDTH = 10
# Into a file or a pipe, nothing is wrapped or cut.
_UNLIMITED_WIDTH = 10_000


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
            console.print(_drawn(part))
    stream.write("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))


def as_text(printout: Printout) -> str:
    buffer = io.StringIO()
    show(printout, buffer)
    return buffer.getvalue().rstrip()


def _drawn(part: str | Heading | Table) -> Text | rich.table.Table:
    if isinstance(part, Heading):
        return Text(part.text, "bold")
    if isinstance(part, str):
        return _text(part)
    table = rich.table.Table(box=None, pad_edge=False, header_style="bold")
    for column in part.columns:
        table.add_column(
            Text(column.heading),
            justify="right" if column.right else "left",
            overflow="fold",
            no_wrap=not column.wraps,
        )
    for row in part.rows():
        table.add_row(*map(_text, row))
    return table


def _text(cell: Cell) -> Text:
    if isinstance(cell, str):
        return Text(plain(cell))
    whole, part = divmod(round(cell * _BAR_WIDTH * 8), 8)
    bar = (_EIGHTHS[-1] * whole + _EIGHTHS[part])[:_BAR_WIDTH]
    return Text(f"{bar:{_BAR_WIDTH}} {cell:.2f}")
