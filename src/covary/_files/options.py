"""What a user can tell the reader. Importing this module costs nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from covary._errors import InputError, check_choice

DATE_ORDERS = ("dmy", "mdy", "ymd")
SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. Whatever is left out is worked out from the file itself.

    Parameters
    ----------
    separator
        One character, or "comma", "semicolon", "tab", "bar" or "space".
    decimal
        "." or ",": the decimal mark of columns whose own values do not settle it.
    encoding
        The name of any Python text codec, such as "cp1252".
    skip_rows
        The number of lines above the header. With 0, the first line is the header.
    skip_footer
        The number of lines below the data. With 0, a last row of totals is kept.
    no_header
        The first row is data. The columns are named column_1, column_2 and so on.
    sheet
        The name of a workbook's sheet, or its position counted from 1.
    date_order
        "dmy", "mdy" or "ymd": the order in dates whose own values do not settle it.
    na_values
        The texts that mean missing, such as "-999". In text columns they replace the usual ones.
    keep_case
        Keep apart levels that differ only by letter case, such as "Aa" and "aa".
    max_columns, max_line_mb
        A file with more columns, or a longer line, is refused before it fills the memory.

    Examples
    --------
    >>> ReadOptions(separator="tab", decimal=",").separator
    '\\t'
    """

    __module__ = "covary"

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    no_header: bool = False
    sheet: str | int | None = None
    date_order: str | None = None
    na_values: Sequence[str] | None = None
    keep_case: bool = False
    max_columns: int = 100_000
    max_line_mb: int = 16

    def __post_init__(self) -> None:
        if self.separator is not None:
            object.__setattr__(self, "separator", _separator_character(self.separator))
        if self.na_values is not None:
            words = [self.na_values] if isinstance(self.na_values, str) else self.na_values
            object.__setattr__(self, "na_values", tuple(str(word).strip() for word in words))
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if self.date_order is not None:
            check_choice("date_order", self.date_order, DATE_ORDERS)
        if self.encoding is not None:
            _check_encoding(self.encoding)
        for option in ("skip_rows", "skip_footer", "max_columns", "max_line_mb"):
            _check_count(option, getattr(self, option))


def _separator_character(given: str) -> str:
    character = "\t" if given == r"\t" else SEPARATOR_NAMES.get(given, str(given))
    if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
        names = ", ".join(SEPARATOR_NAMES)
        raise InputError(f"separator must be one ASCII character or one of {names}, not {given!r}.")
    return character


def _check_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"encoding {name!r} is not known. Usual ones are 'utf-8', 'utf-16' and 'cp1252'."
        ) from None


def _check_count(option: str, value: object) -> None:
    is_limit = option.startswith("max_")
    if value is None and not is_limit:
        return
    if not isinstance(value, int) or value < is_limit:
        raise InputError(f"{option} must be a whole number, {is_limit:d} or more, not {value!r}.")
