"""Cutting a text's rows into stretches that each begin at the start of a row."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covary._errors import InputError
from covary._files import limits
from covary._files.content import Content, MappedFile, cut_out
from covary._files.extent import Block
from covary._files.limits import MEGABYTE
from covary._files.options import ReadOptions
from covary._progress import Progress
from covary._shelf import Kept, Shelf

_QUOTE = ord('"')


@dataclass(frozen=True)
class _InFile:
    path: Path
    start: int
    end: int

    def get(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                file.seek(self.start)
                data = file.read(self.end - self.start)
        except OSError as error:
            raise InputError(f"{str(self.path)!r} cannot be opened: {error.strerror}.") from error
        if len(data) < self.end - self.start:
            raise InputError("it changed while it was being read.")
        return data


def cut_rows(
    block: Block, options: ReadOptions, shelf: Shelf, advance: Progress
) -> Iterator[tuple[Kept[bytes], int]]:
    """Each stretch, with its number of lines."""
    text, start = block.text, block.start
    while start < block.end:
        end, lines, quoted = _line_end(block, start + limits.CHUNK_TEXT), 0, False
        for at in range(start, end, MEGABYTE):
            data = cut_out(text, at, min(at + MEGABYTE, end))
            lines, quoted = lines + count_bytes(data, "\n"), quoted or b'"' in data
        if quoted:
            further = _after_open_quote(block, start, end, options.max_line_mb * MEGABYTE)
            lines, end = lines + cut_out(text, end, further).count(b"\n"), further
        lines += text[end - 1] != ord("\n")
        path = text.path if isinstance(text, MappedFile) else None
        yield _InFile(path, start, end) if path else shelf.put(cut_out(text, start, end)), lines
        advance((end - start) / len(text))
        start = end


def count_bytes(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    codes, starts = np.frombuffer(data, np.uint8), range(0, len(data), MEGABYTE)
    return sum(int(np.count_nonzero(codes[at : at + MEGABYTE] == ord(character))) for at in starts)


def _line_end(block: Block, position: int) -> int:
    return block.text.find(b"\n", min(position, block.end), block.end) + 1 or block.end


def _after_open_quote(block: Block, start: int, end: int, longest_cell: int) -> int:
    """`end`, or if a quoted cell runs over it, the end of that row.

    A cell that is never closed is cut all the same, and refused when its stretch is read.
    """
    limit, inside = min(end + longest_cell, block.end), False
    while end < limit and _ends_inside(block.text, start, end, block.separator, inside):
        if (quote := block.text.find(b'"', end, limit)) < 0:
            break
        start, end, inside = end, _line_end(block, quote), True
    return end


def _ends_inside(text: Content, start: int, end: int, separator: str, inside: bool) -> bool:
    """Whether a quoted cell is open at `end`, given whether one is at `start`, a line's start.

    An even run of quotes changes nothing. An odd one opens or closes a cell if it starts a field;
    anywhere else, it leaves none open. So it is enough to look back as far as one of those.
    """
    field_start = re.compile(rb"[\n" + re.escape(separator.encode()) + rb"] *\Z")
    flipped = False
    while (last := text.rfind(b'"', start, end)) >= 0:
        end = last
        while end > start and text[end - 1] == _QUOTE:
            end -= 1
        if (last - end) % 2 == 0:
            if not field_start.search(b"\n" + text[max(start, end - 80) : end]):
                return flipped
            flipped = not flipped
    return inside != flipped
