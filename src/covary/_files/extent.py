"""The separator, the header and the extent of the data in a text, decided from its two ends."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from covary._errors import InputError
from covary._files.content import Content
from covary._files.dialect import declared_separator, decode, detect_separator
from covary._files.layout import (
    HEAD_ROWS,
    TAIL_ROWS,
    Row,
    decide_footer,
    decide_layout,
    is_blank,
    usual_width,
)
from covary._files.limits import MEGABYTE, SEPARATORS, check_width
from covary._files.options import SEPARATOR_NAMES, ReadOptions
from covary._files.records import lenient_rows, strict_rows

HEAD_BYTES = MEGABYTE
FEWEST_HEAD_LINES = 6

_NAMES = {character: name for name, character in SEPARATOR_NAMES.items()}
_OTHER_LANGUAGES = {
    r'\s*((\[\s*)?\{\s*"[^"]*"\s*:|\[\s*\[\s*[-"\d])': "JSON",
    r"(--\s+)?-- \w+ (database )?dump|INSERT INTO |PRAGMA |CREATE TABLE ": "SQL",
    r"(?i)\s*<(\?xml|!doctype|html|table)\b": "HTML or XML",
    r"version https://git-lfs": "a Git LFS pointer",
}


@dataclass(frozen=True)
class Block:
    """The data rows of a file: `text[start:end]`, which begins on line `first_line`."""

    text: Content
    start: int
    end: int
    first_line: int
    separator: str
    width: int
    # The fields after these are only a habit of ending rows with a separator.
    needed: int
    # Spaces before a quote, or in place of a separator, which Polars does not skip.
    spaced: bool


@dataclass(frozen=True)
class _Head:
    """The first lines after those that are skipped on request."""

    lines: list[str]
    start: int
    first_line: int
    declared_separator: str | None


def locate_table(text: Content, options: ReadOptions) -> tuple[Row | None, Block, list[str]]:
    """The header, the data rows and the notices."""
    head = _head(text, options)
    given = options.separator or head.declared_separator
    separator = given or detect_separator(head.lines)
    numbered = list(lenient_rows(head.lines, separator))
    rows = [row for _, row in numbered]
    check_width(max(map(len, rows), default=0), options)
    if not given:
        _check_not_spaced(rows, head.lines)
    layout = decide_layout(rows, options)
    above = head.lines[: numbered[layout.first_data_row - 1][0]] if layout.first_data_row else []
    if len(above) > layout.first_data_row:  # An open quote may have taken rows into the header.
        list(strict_rows(above, separator, head.first_line))
    if not given:
        _check_no_rival(separator, [*above[-1:], *head.lines[len(above) :]])
    body = [row for row in rows[layout.first_data_row :] if not is_blank(row)]
    header, width, needed, width_notices = _fit_header(layout.header, body, separator)
    start = head.start + len("".join(above).encode())
    end, footer_notices = _data_end(text, start, separator, options)
    spaced = separator == " " or any(f'{separator} "' in line for line in head.lines)
    block = Block(text, start, end, head.first_line + len(above), separator, width, needed, spaced)
    notices = [*layout.notices, *width_notices, *footer_notices]
    return header, block, _separator_notices(separator, width, options) + notices


def _head(text: Content, options: ReadOptions) -> _Head:
    mark = len(codecs.BOM_UTF8) if text[:3] == codecs.BOM_UTF8 else 0
    if not re.compile(rb"\S").search(text, mark):
        raise InputError("it is empty.")
    declared = declared_separator(text[mark:100].partition(b"\n")[0].decode(errors="replace"))
    raw_lines = (match[0] for match in re.compile(rb"[^\n]+\n?|\n").finditer(text, mark))
    skipped = [len(line) for line in islice(raw_lines, options.skip_rows or bool(declared))]
    lines = list(_head_lines(raw_lines, len(skipped) + 1))
    for pattern, language in _OTHER_LANGUAGES.items():
        if re.match(pattern, "".join(lines[:3])):
            raise InputError(f"it is {language}, not a table. Save it as CSV, Parquet or Excel.")
    return _Head(lines, mark + sum(skipped), len(skipped) + 1, declared)


def _head_lines(raw_lines: Iterator[bytes], first_line: int) -> Iterator[str]:
    size = filled = 0
    for number, line in enumerate(raw_lines, first_line):
        yield decode(line, number)
        size += len(line)
        filled += not line.isspace()
        if filled >= (FEWEST_HEAD_LINES if size > HEAD_BYTES else HEAD_ROWS):
            return


def _check_not_spaced(rows: Sequence[Row], lines: Sequence[str]) -> None:
    """R's write.table and NumPy's savetxt put spaces between fields."""
    if not (filled := [row for row in rows if row]) or usual_width(filled) > 1:
        return
    widths = {len(row) for _, row in lenient_rows(map(str.strip, lines[1:]), " ") if row}
    if len(widths) == 1 and widths != {1} and len(filled) > 2:
        raise InputError(
            "its fields seem to be separated by spaces. "
            "Pass --separator space, or --separator comma if it is one column."
        )


def _check_no_rival(separator: str, lines: Sequence[str]) -> None:
    """Refuse a file that a separator less common inside cells would split just as evenly."""
    for rival in SEPARATORS[: SEPARATORS.index(separator)]:
        if all(rival in line or line.isspace() for line in lines):
            widths = {len(row) for _, row in lenient_rows(lines, rival) if row}
            if len(widths) == 1 and widths != {1} and not any('"' in line for line in lines):
                raise InputError(
                    "two separators fit every line. "
                    f"Pass --separator {_NAMES[rival]} or --separator {_NAMES[separator]}."
                )


def _fit_header(
    header: Row | None, body: Sequence[Row], separator: str
) -> tuple[Row | None, int, int, list[str]]:
    """The header, the most and fewest fields a row may have, and a notice if they disagree."""
    if header is None:
        width = len(body[0]) if body else 1
        return None, width, width, []
    if body and (width := usual_width(body)) != len(header):
        if not any("".join(row[len(header) :]).strip() for row in body) and width > len(header):
            if all(len(row) == width for row in body[:-1]):
                return [*header, *[""] * (width - len(header))], width, len(header), []
        elif width < len(header) and is_blank(header[width:]):
            return header, len(header), width, []
        elif width == len(header) + 1 and _have_row_names(body, separator):
            return ["", *header], width, width, ["Took the unnamed first field for row names."]
    return header, len(header), len(header), []


def _have_row_names(body: Sequence[Row], separator: str) -> bool:
    """R leaves row names out of the header. With commas, a decimal comma would look the same."""
    return separator != "," and len({row[0] for row in body}) == len(body) > 1


def _data_end(
    text: Content, start: int, separator: str, options: ReadOptions
) -> tuple[int, list[str]]:
    """Where the data stop, before any totals, notes and blank lines."""
    starts: list[int] = []
    tail: list[Row] = []
    for begin, line in _lines_from_end(text, start, separator):
        row = next(lenient_rows([line], separator), (0, [line]))[1]
        if tail or not is_blank(row):
            starts.append(begin)
            tail.append(row)
        if len(tail) >= max(TAIL_ROWS, options.skip_footer or 0):
            break
    count, notices = decide_footer(tail[::-1], options)
    cut = starts[:count][-1] if count and starts else len(text)
    if options.skip_footer is None and text[cut:].count(b'"') % 2:
        cut, notices = len(text), []  # What looked like a note is the end of a quoted cell.
    return _before_blank_lines(text, start, cut), notices


def _lines_from_end(text: Content, start: int, separator: str) -> Iterator[tuple[int, str]]:
    """Each line with its position, from the last that holds anything."""
    end = _stripped_end(text, start, len(text), f"{separator}\r\n ")
    while end > start:
        begin = max(start, text.rfind(b"\n", start, end - 1) + 1)
        yield begin, text[begin:end].decode(errors="replace")
        end = begin


def _before_blank_lines(text: Content, start: int, end: int) -> int:
    """Rows of bare separators stay, to be counted with the other empty rows."""
    return text.find(b"\n", _stripped_end(text, start, end, "\r\n "), end) + 1 or end


def _stripped_end(text: Content, start: int, end: int, characters: str) -> int:
    """Where `rstrip` would cut, without copying the whole text."""
    for stop in range(end, start, -MEGABYTE):
        begin = max(start, stop - MEGABYTE)
        if kept := text[begin:stop].rstrip(characters.encode()):
            return begin + len(kept)
    return start


def _separator_notices(separator: str, width: int, options: ReadOptions) -> list[str]:
    if options.separator:
        return []
    if width == 1:
        return ["Found one column only (--separator names an unusual separator)."]
    name = _NAMES.get(separator, repr(separator))
    return [] if separator == "," else [f"Split the fields at each {name} (--separator overrides)."]
