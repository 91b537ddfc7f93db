"""CSV and its kin, read as text with every row accounted for.

Polars reads a regular file fast, but pads short rows and knows no line numbers. Its result stands
only if the separators add up; Python's strict reader takes every other file.
"""

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import polars as pl

from covary._errors import InputError
from covary._files.dialect import decode, to_utf8
from covary._files.extent import HEAD_BYTES, Block, locate_table
from covary._files.layout import RawTable, is_blank
from covary._files.options import ReadOptions
from covary._files.records import long_fields, strict_rows
from covary._files.source import Content, MappedFile
from covary._files.wording import counted

CELLS_PER_BATCH = 500_000

_BLANK_LINE = re.compile(rb"\n(?=\r?\n)")


def read_delimited(data: Content, options: ReadOptions) -> RawTable:
    text, notices = to_utf8(data, options)
    if re.search(rb"\r[^\n]", text[:HEAD_BYTES]):  # Old Macs; Python's csv module on Windows.
        text = re.sub(rb"\r\r\n|\r\n?", b"\n", text)
    with long_fields(options):
        header, block, layout_notices = locate_table(text, options)
        frame = _read_regular(block)
        if frame is None:
            frame = _read_strictly(block)
    if block.has_quotes:
        layout_notices += _line_break_notices(frame, block)
    return RawTable(frame, header, notices + layout_notices)


def _schema(width: int) -> dict[str, type[pl.String]]:
    return dict.fromkeys(map(str, range(width)), pl.String)


def _read_regular(block: Block) -> pl.DataFrame | None:
    """The cells, if Polars can be shown to have read every row in full."""
    if block.spaced or block.start >= block.end:
        return None
    try:
        with _opened(block) as source:
            frame = pl.read_csv(
                source,
                has_header=False,
                skip_lines=block.first_line - 1,
                separator=block.separator,
                schema=_schema(block.width),
            )
    except (pl.exceptions.PolarsError, OSError):  # It takes a header such as "x^2" for zlib data.
        return None
    return frame if _adds_up(frame, block) else None


def _opened(block: Block) -> IO[bytes]:
    if isinstance(block.text, MappedFile) and block.end == len(block.text):
        return block.text.path.open("rb")
    return io.BytesIO(block.text[: block.end])


def _adds_up(frame: pl.DataFrame, block: Block) -> bool:
    text, start, end = block.text, block.start, block.end
    if frame.height != block.line_count and not (block.has_quotes and _is_well_quoted(block)):
        return False
    last = frame.to_series(-1)
    if not last.has_nulls() and not block.ends_with(block.separator):
        return True  # Every row reached its last field.
    inside_cells = 0
    if block.has_quotes:
        counts = frame.select(pl.all().str.count_matches(block.separator, literal=True).sum())
        inside_cells = sum(counts.row(0))
    between_cells = block.count(block.separator) - inside_cells
    lacking = frame.height * (block.width - 1) - between_cells
    if lacking and frame.height == block.line_count:
        lacking -= (block.width - 1) * len(_BLANK_LINE.findall(text, start, end))
    return not lacking


def _is_well_quoted(block: Block) -> bool:
    """Polars lets two stray quotes join the rows between them."""
    separator = rf"\x{ord(block.separator):02x}"
    field = rf'(?:"(?:[^"]|"")*"\r?|[^"\n{separator}]*)'
    rows = pl.Series([block.text[block.start : block.end]]).cast(pl.String)
    return bool(rows.str.contains(rf"\A{field}(?:[\n{separator}]{field})*\z").item())


def _read_strictly(block: Block) -> pl.DataFrame:
    text = decode(block.text[block.start : block.end], first_line=block.first_line)
    lines = (line.rstrip(" \r\n") if block.separator == " " else line for line in _lines(text))
    numbered = strict_rows(lines, block.separator, block.first_line)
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


def _full_row(row: list[str], line: int, block: Block) -> list[str]:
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


def _line_break_notices(frame: pl.DataFrame, block: Block) -> list[str]:
    """A quote left open until another one closes it is valid CSV, so this is its only trace."""
    joined = block.line_count - frame.height
    if joined <= 0:
        return []
    broken = frame.select(pl.any_horizontal(pl.all().str.contains("\n", literal=True)).arg_true())
    first = block.first_line + (broken.item(0, 0) if broken.height else 0)
    return [f"Quoted cells hold {counted(joined, 'line break')}, the first on line {first:,}."]
