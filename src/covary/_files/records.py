"""Lines of text split into rows of fields by Python's csv module."""

import csv
from collections.abc import Iterable, Iterator

from covary._errors import InputError
from covary._files.limits import MEGABYTE
from covary._files.options import ReadOptions


def strict_rows(
    lines: Iterable[str], separator: str, first: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of the line on which it begins."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = first
    try:
        for row in reader:
            yield line, row
            line = first + reader.line_num
    except csv.Error as error:
        if "expected after" in str(error) and first + reader.line_num - 1 == line:
            problem = (
                "has text after a closing quote. Quote the whole field, and double any quote in it"
            )
        else:
            problem = "opens a quote that is never closed. Close it, or remove it"
        raise InputError(f"line {line:,} {problem}.") from error


def lenient_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of lines up to its end, whatever is wrong with the quotes."""
    unbroken = (line.replace("\r", "") for line in lines)
    reader = csv.reader(unbroken, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error:
        return  # The strict reader will meet the same fault, and report it.


def allow_long_fields(options: ReadOptions) -> None:
    """Lift the csv module's own limit on a field, 128 kB, to ours on a line.

    The limit is shared by all threads, so it is never put back.
    """
    csv.field_size_limit(
        max(csv.field_size_limit(), min(options.max_line_mb * MEGABYTE, 2**31 - 1))
    )
