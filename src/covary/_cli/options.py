"""The flags that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Argument, Option

from covary._errors import InputError, check_choice
from covary._files.options import ReadOptions

Command = Callable[..., None]

File = Annotated[
    str,
    Argument(
        metavar="FILE",
        help="A CSV, TSV, Excel, Parquet or Arrow file, a quoted glob, or - for standard input.",
    ),
]
Types = Annotated[
    list[str] | None,
    Option("--types", metavar="COL=TYPE", help="Read COL as numeric or categorical. Repeatable."),
]
Alpha = Annotated[float, Option(help="The significance level.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads; by default all cores.")]
Progress = Annotated[
    bool | None, Option(help="Show a bar; by default only for long work.", show_default=False)
]
Time = Annotated[str | None, Option(metavar="COL", help="Order the rows by COL.")]
TimeSeries = Annotated[
    str, Option(metavar="auto|true|false", help="Whether rows may remember the rows before them.")
]


def parse_time_series(word: str) -> Any:
    choices = {"auto": "auto", "true": True, "false": False}
    check_choice("--time-series", word.lower(), choices)
    return choices[word.lower()]


def parse_types(entries: list[str] | None) -> dict[str, str]:
    for entry in entries or ():
        if "=" not in entry:
            raise InputError(f"--types takes COL=numeric or COL=categorical, not {entry!r}.")
    return dict(entry.rsplit("=", 1) for entry in entries or ())


def _reading(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading (seldom needed)")


def read_flags(
    separator: Annotated[str | None, _reading("One character, or tab, space and so on.")] = None,
    decimal: Annotated[str | None, _reading("The decimal mark: . or ,")] = None,
    encoding: Annotated[str | None, _reading("Such as utf-8 or cp1252.")] = None,
    skip_rows: Annotated[int | None, _reading("Lines above the header.")] = None,
    skip_footer: Annotated[int | None, _reading("Lines below the data.")] = None,
    no_header: Annotated[bool, _reading("The first row is data.", "--no-header")] = False,
    sheet: Annotated[str | None, _reading("A workbook's sheet, by name or number.")] = None,
    date_order: Annotated[str | None, _reading("For unclear dates.", metavar="dmy|mdy|ymd")] = None,
    na_values: Annotated[list[str] | None, _reading("A text for missing. Repeatable.")] = None,
    keep_case: Annotated[bool, _reading("Keep 'Aa' and 'aa' apart.", "--keep-case")] = False,
    max_columns: Annotated[int, _reading("Refuse more columns.")] = ReadOptions.max_columns,
    max_line_mb: Annotated[int, _reading("Refuse a longer line.")] = ReadOptions.max_line_mb,
) -> ReadOptions:
    return ReadOptions(**locals())


def with_groups(**groups: Callable[..., object]) -> Callable[[Command], Command]:
    """Fill each named parameter of a command from a function whose own parameters are flags.

    Typer has no way to declare a set of flags once for several commands.
    """
    flags = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: object) -> None:
            made = {
                name: group(**{flag: given.pop(flag) for flag in flags[name]})
                for name, group in groups.items()
            }
            command(**given, **made)

        parameters = [
            flag.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for flag in (flags[name].values() if name in flags else [own])
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {flag.name: flag.annotation for flag in parameters}
        return run

    return decorate
