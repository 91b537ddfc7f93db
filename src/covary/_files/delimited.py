"""CSV and its kin, read as text with every row accounted for.

Polars reads a regular file fast, but pads short rows and knows no line numbers. Its result stands
only if the separators add up; Python's strict reader takes every other file.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from covary._errors import InputError
from covary._files.cutting import count_bytes, cut_rows
from covary._files.dialect import decode, to_utf8
from covary._files.extent import Block, locate_table
from covary._files.layout import Row, is_blank
from covary._files.options import ReadOptions
from covary._files.raw import RawTable, Remarks, Stretch
from covary._files.records import allow_long_fields, strict_rows
from covary._files.source import Loaded
from covary._files.tidy import tidy_header, without_filler_rows
from covary._files.wording import counted
from covary._progress import Progress
from covary._shelf import Kept, Shelf

CELLS_PER_BATCH = 500_000

_BLANK_LINE = re.compile(rb"^\r?\n", re.MULTILINE)


@dataclass(frozen=True)
class _Lines:
    data: Kept[bytes]
    height: int  # in lines
    block: Block  # without its text, and with the first of these lines
    header: Row
    options: ReadOptions

    def read(self, wanted: Sequence[int], few: Collection[int]) -> tuple[list[pl.Series], Remarks]:
        text = self.data.get()
        frame = _read_regular(text, self.height, self.block)
        if frame is None:
            allow_long_fields(self.options)
            frame = _read_strictly(text, self.block)
        breaks = _line_breaks(frame, self.height, self.block)
        frame, remarks = without_filler_rows(frame, self.header)
        return [frame.to_series(position) for position in wanted], remarks + breaks

    def split(self, rows: int) -> Sequence[Stretch]:
        return [self]


def read_delimited(
    loaded: Loaded, options: ReadOptions, shelf: Shelf, advance: Progress
) -> RawTable:
    """`advance` is told of shares of the text as they are cut into stretches."""
    text, notices = to_utf8(loaded, options)
    allow_long_fields(options)
    header, block, layout_notices = locate_table(text, options)
    header = header and tidy_header(header)
    stretches, line = [], block.first_line
    for kept, height in cut_rows(block, options, shelf, advance):
        own = replace(block, text=b"", first_line=line)
        stretches.append(_Lines(kept, height, own, header or (), options))
        line += height
    dtypes = [pl.String()] * block.width
    return RawTable(stretches, header, dtypes, notices + layout_notices, len(text))


def _schema(width: int) -> dict[str, type[pl.String]]:
    return dict.fromkeys(map(str, range(width)), pl.String)


def _read_regular(text: bytes, lines: int, block: Block) -> pl.DataFrame | None:
    """The cells, if Polars can be shown to have read every row in full."""
    if block.spaced:
        return None
    quote, schema = '"' if b'"' in text else None, _schema(block.width)
    try:
        frame = pl.read_csv(
            text, has_header=False, separator=block.separator, quote_char=quote, schema=schema
        )
    except (pl.exceptions.PolarsError, OSError):  # It takes a start such as "x^2" for zlib data.
        return None
    return frame if _adds_up(frame, text, lines, block, bool(quote)) else None


def _adds_up(frame: pl.DataFrame, text: bytes, lines: int, block: Block, quotes: bool) -> bool:
    if frame.height != lines and not (quotes and _is_well_quoted(text, block)):
        return False
    if not frame.to_series(-1).has_nulls() and not text.endswith(block.separator.encode()):
        return True  # Every row reached its last field.
    inside_cells = 0
    if quotes:
        counts = frame.select(pl.all().str.count_matches(block.separator, literal=True).sum())
        inside_cells = sum(counts.row(0))
    between_cells = count_bytes(text, block.separator) - inside_cells
    lacking = frame.height * (block.width - 1) - between_cells
    if lacking and frame.height == lines:
        lacking -= (block.width - 1) * len(_BLANK_LINE.findall(text))
    return not lacking


def _is_well_quoted(text: bytes, block: Block) -> bool:
    """Polars lets two stray quotes join the rows between them."""
    separator = rf"\x{ord(block.separator):02x}"
    field = rf'(?:"(?:[^"]|"")*"\r?|[^"\n{separator}]*)'
    rows = pl.Series([text]).cast(pl.String)
    return bool(rows.str.contains(rf"\A{field}(?:[\n{separator}]{field})*\z").item())


def _read_strictly(data: bytes, block: Block) -> pl.DataFrame:
    text = decode(data, block.first_line)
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
        size, advice = "long", f"Put any field that holds {block.separator!r} in double quotes"
    else:
        size, advice = "short", "Complete or remove it; --skip-footer leaves out notes at the end"
    raise InputError(
        f"line {line:,} is too {size}: it has {counted(len(row), 'field')} where "
        f"{block.needed:,} are expected. {advice}. If the separator or the header was "
        "mistaken, pass --separator or --skip-rows."
    )


def _line_breaks(frame: pl.DataFrame, lines: int, block: Block) -> Remarks:
    if lines <= frame.height:
        return Remarks()
    broken = frame.select(pl.any_horizontal(pl.all().str.contains("\n", literal=True)).arg_true())
    first = block.first_line + (broken.item(0, 0) if broken.height else 0)
    return Remarks(line_breaks=lines - frame.height, first_line_break=first)
