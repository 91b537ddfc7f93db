"""The exceptions that users see, and the checks that many callers share."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """The data or an option cannot be used. The message says why, and what to do."""

    __module__ = "covary"


class MissingExtraError(ImportError):
    """A feature needs an optional package. The message gives the install command."""


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(repr(choice) for choice in choices)
        raise InputError(f"{option} must be one of {listed}, not {value!r}.")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing if no known name is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def require(module: str, extra: str) -> Any:
    """Import an optional package, or say how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs the package {module.partition('.')[0]}. "
            f'In your clone of covary, run: pip install ".[{extra}]"'
        ) from error


def first_line(error: BaseException) -> str:
    """A library's own account of a failure, short and safe to print."""
    line = str(error).strip().partition("\n")[0][:200].rstrip(". ")
    return "".join(char if char.isprintable() else "?" for char in line) or type(error).__name__
