"""CSV and its kin, read as text with every row accounted for.

Polars reads a regular file fast, but pads short rows and knows no line numbers. Its result stands
only if the separators add up; Python's strict reader takes every other file.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import polars as pl

from covary._errors import InputError
from covary._files.dialect import declared_separator, decode, detect_separator, to_utf8
from covary._files.layout import (
    HEAD_ROWS,
    TAIL_ROWS,
    RawTable,
    Row,
    decide_footer,
    decide_layout,
    is_blank,
    usual_width,
)
from covary._files.limits import MEGABYTE, check_width
from covary._files.options import SEPARATOR_NAMES, ReadOptions
from covary._files.wording import counted

HEAD_BYTES = MEGABYTE
FEWEST_HEAD_LINES = 6
CELLS_PER_BATCH = 500_000

_OTHER_LANGUAGES = {
    r'\s*(\[\s*)?\{\s*"[^"]*"\s*:': "JSON",
    r"(?i)\s*<(\?xml|!doctype|html|table)\b": "HTML or XML",
    r"version https://git-lfs": "a Git LFS pointer",
}


@dataclass(frozen=True)
class _Block:
    """The data rows of a file: `text[start:end]`, which begins on line `first_line`."""

    text: bytes
    start: int
    end: int
    first_line: int
    separator: str
    width: int
    # The fields after these are only a habit of ending rows with a separator.
    needed: int
    spaced: bool


def read_delimited(data: bytes, options: ReadOptions) -> RawTable:
    text, notices = to_utf8(data, options)
    if b"\r" in text and (b"\n" not in text[:HEAD_BYTES] or re.search(rb"\r[^\n]", text[:4096])):
        text = re.sub(rb"\r\n?|\r\r\n", b"\n", text.replace(b"\r\r\n", b"\n"))
    with _long_fields(options):
        header, block, layout_notices = _locate(text, options)
        frame = _read_regular(block)
        if frame is None:
            frame = _read_strictly(block)
    if block.text.find(b'"', block.start, block.end) >= 0:
        layout_notices += _line_break_notices(frame, block)
    return RawTable(frame, header, notices + layout_notices)


def _locate(text: bytes, options: ReadOptions) -> tuple[Row | None, _Block, list[str]]:
    """Decide the separator, the header and the extent of the data from the ends of the file."""
    stream = io.BytesIO(text)
    declared = declared_separator(stream.readline(100).decode(errors="replace"))
    stream.seek(0)
    skipped = sum(1 for _ in islice(stream, options.skip_rows or bool(declared)))
    top = stream.tell()
    lines = list(_head_lines(stream, skipped + 1))
    _check_is_table("".join(lines[:3]), empty=not text or text.isspace())
    separator = options.separator or declared or _detected(lines)
    numbered = list(_lenient_rows(lines, separator))
    rows = [row for _, row in numbered]
    check_width(max(map(len, rows), default=0), options)
    layout = decide_layout(rows, options)
    above = numbered[layout.first_data_row - 1][0] if layout.first_data_row else 0
    start = top + sum(len(line.encode()) for line in lines[:above])
    body = [row for row in rows[layout.first_data_row :] if not is_blank(row)]
    if not body and layout.header and "\n" in "".join(layout.header):
        list(_strict_rows(lines, separator, skipped + 1))  # An open quote may have eaten the rows.
    header, width, needed, width_notices = _fit_header(layout.header, body, separator)
    end, footer_notices = _data_end(text, start, separator, options)
    spaced = separator == " " or any(f'{separator} "' in line for line in lines)
    block = _Block(text, start, end, skipped + above + 1, separator, width, needed, spaced)
    notices = [*layout.notices, *width_notices, *footer_notices]
    return header, block, _separator_notices(separator, width, options) + notices


def _detected(lines: Sequence[str]) -> str:
    return detect_separator(lines) if any(map(str.strip, lines)) else ","


def _head_lines(stream: io.BytesIO, first_line: int) -> Iterator[str]:
    start, filled = stream.tell(), 0
    for number, line in enumerate(stream, first_line):
        yield decode(line, first_line=number)
        filled += not line.isspace()
        if filled >= (FEWEST_HEAD_LINES if stream.tell() - start > HEAD_BYTES else HEAD_ROWS):
            return


def _check_is_table(start: str, empty: bool) -> None:
    if empty:
        raise InputError("it is empty.")
    for pattern, language in _OTHER_LANGUAGES.items():
        if re.match(pattern, start):
            raise InputError(f"it is {language}, not a table. Save it as CSV, Parquet or Excel.")


def _lenient_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of lines up to its end, whatever is wrong with the quotes."""
    unbroken = (line.replace("\r", "") for line in lines)
    reader = csv.reader(unbroken, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error:
        return  # The strict reader will meet the same fault, and report it.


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
    text: bytes, start: int, separator: str, options: ReadOptions
) -> tuple[int, list[str]]:
    """Where the data stop, before any totals, notes and blank lines."""
    end, line_starts = len(text), []
    tail: list[Row] = []
    while end > start and len(tail) < max(TAIL_ROWS, options.skip_footer or 0):
        begin = max(start, text.rfind(b"\n", start, end - 1) + 1)
        line = text[begin:end].decode(errors="replace")
        row = next(_lenient_rows([line], separator), (0, [line]))[1]
        if tail or not is_blank(row):
            line_starts.append((begin, end))
            tail.append(row)
        end = begin
        if options.skip_footer is None and line_starts and line_starts[0][1] - end > HEAD_BYTES:
            break
    if not tail:
        return start, []
    count, notices = decide_footer(tail[::-1], options)
    if not count:
        return _before_blank_lines(text, line_starts[0][1]), []
    cut = line_starts[min(count, len(tail)) - 1][0]
    if options.skip_footer is None and text.count(b'"', cut) % 2:
        return len(text), []  # What looked like a note is the end of a quoted cell.
    return cut, notices


def _before_blank_lines(text: bytes, end: int) -> int:
    """Rows of bare separators stay, to be counted with the other empty rows."""
    return end + len(text[end:].rstrip(b"\r\n "))


def _separator_notices(separator: str, width: int, options: ReadOptions) -> list[str]:
    if options.separator:
        return []
    if width == 1:
        return ["Found one column only (--separator names an unusual separator)."]
    names = {character: name for name, character in SEPARATOR_NAMES.items()}
    name = names.get(separator, repr(separator))
    return [] if separator == "," else [f"Split the fields at each {name} (--separator overrides)."]


def _schema(width: int) -> dict[str, type[pl.String]]:
    return dict.fromkeys(map(str, range(width)), pl.String)


def _read_regular(block: _Block) -> pl.DataFrame | None:
    """The cells, if Polars can be shown to have read every row in full."""
    if block.spaced or block.start >= block.end:
        return None
    whole = block.end >= len(block.text) - 2 and not block.text[block.end :].strip()
    try:
        frame = pl.read_csv(
            block.text
            if whole and block.text.count(b"\n", block.end) == 0
            else block.text[: block.end],
            has_header=False,
            skip_lines=block.first_line - 1,
            separator=block.separator,
            schema=_schema(block.width),
        )
    except pl.exceptions.PolarsError:
        return None
    return frame if _adds_up(frame, block) else None


def _adds_up(frame: pl.DataFrame, block: _Block) -> bool:
    text, start, end = block.text, block.start, block.end
    has_quotes = text.find(b'"', start, end) >= 0
    if has_quotes and frame.height != _line_count(block) and not _is_well_quoted(block):
        return False
    last = frame.to_series(-1)
    if not last.has_nulls() and not text.endswith(block.separator.encode(), start, end):
        return True  # Every row reached its last field.
    inside_cells = 0
    if has_quotes:
        counts = frame.select(pl.all().str.count_matches(block.separator, literal=True).sum())
        inside_cells = sum(counts.row(0))
    between_cells = text.count(block.separator.encode(), start, end) - inside_cells
    return between_cells == frame.height * (block.width - 1)


def _line_count(block: _Block) -> int:
    return block.text.count(b"\n", block.start, block.end - 1) + 1


def _is_well_quoted(block: _Block) -> bool:
    """Polars lets two stray quotes join the rows between them."""
    separator = rf"\x{ord(block.separator):02x}"
    field = rf'(?:"(?:[^"]|"")*"\r?|[^"\n{separator}]*)'
    rows = pl.Series([block.text[block.start : block.end]]).cast(pl.String)
    return bool(rows.str.contains(rf"\A{field}(?:[\n{separator}]{field})*\z").item())


def _read_strictly(block: _Block) -> pl.DataFrame:
    text = decode(block.text[block.start : block.end], first_line=block.first_line)
    lines = (line.rstrip(" \r\n") if block.separator == " " else line for line in _lines(text))
    numbered = _strict_rows(lines, block.separator, block.first_line)
    rows = (_full_row(row, line, block) for line, row in numbered)
    schema = _schema(block.width)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, CELLS_PER_BATCH // block.width + 1)):
        batches.append(
            pl.DataFrame(dict(zip(schema, zip(*batch, strict=True), strict=True)), schema)
        )
    return pl.concat(batches).select(pl.all().replace("", None))


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n", text))


def _strict_rows(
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


def _full_row(row: list[str], line: int, block: _Block) -> list[str]:
    if len(row) == block.width:
        return row
    if is_blank(row):
        return [""] * block.width
    if block.needed <= len(row) < block.width:
        return row + [""] * (block.width - len(row))
    if len(row) > block.width:
        size, advice = "long", f"Quote any field that holds {block.separator!r}"
    else:
        size, advice = "short", "Complete or remove it; --skip-footer leaves out notes at the end"
    raise InputError(
        f"line {line:,} is too {size}: it has {counted(len(row), 'field')} where "
        f"{block.needed:,} are expected. {advice}. If the separator or the header was "
        "mistaken, pass --separator or --skip-rows."
    )


def _line_break_notices(frame: pl.DataFrame, block: _Block) -> list[str]:
    """A quote left open until another one closes it is valid CSV, so this is its only trace."""
    joined = _line_count(block) - frame.height
    if joined <= 0:
        return []
    broken = frame.select(pl.any_horizontal(pl.all().str.contains("\n", literal=True)).arg_true())
    first = block.first_line + (broken.item(0, 0) if broken.height else 0)
    return [f"Quoted cells hold {counted(joined, 'line break')}, the first on line {first:,}."]


@contextmanager
def _long_fields(options: ReadOptions) -> Iterator[None]:
    previous = csv.field_size_limit(min(options.max_line_mb * MEGABYTE, 2**31 - 1))
    try:
        yield
    finally:
        csv.field_size_limit(previous)
