"""How much of a table is held at once, and refusing a file that would fill the memory."""

from collections.abc import Iterable, Iterator

from covary._errors import InputError
from covary._files.options import ReadOptions

MEGABYTE = 1_000_000
# From the least to the most likely to turn up inside a cell.
SEPARATORS = "\t;|,"

# A table past either of these is read in chunks, of about the sizes below.
CELLS_IN_MEMORY = 30_000_000
TEXT_IN_MEMORY = 256 * MEGABYTE
WIDE_COLUMNS = 500
CHUNK_CELLS = 6_000_000
CHUNK_TEXT = 16 * MEGABYTE
CHUNK_ROWS = (1000, 500_000)


def fits_in_memory(rows: int, columns: int) -> bool:
    """The chunks of a wide table are short, and slow for their size, so it is given more room."""
    return rows * columns <= CELLS_IN_MEMORY * (4 if columns >= WIDE_COLUMNS else 1)


def chunk_rows(columns: int) -> int:
    return min(max(CHUNK_CELLS // max(columns, 1), CHUNK_ROWS[0]), CHUNK_ROWS[1])


def check_width(columns: int, options: ReadOptions) -> None:
    if columns > options.max_columns:
        raise InputError(
            f"there are more than {options.max_columns:,} columns. Check that each row is one "
            "record and that --separator is right, or raise --max-columns."
        )


def within_limits(blocks: Iterable[bytes], options: ReadOptions) -> Iterator[bytes]:
    """Pass on blocks of text, of a megabyte at most, until a line is too long or too wide."""
    line = _OpenLine(options)
    for block in blocks:
        ends = [end for end in (block.find(b"\n"), block.find(b"\r")) if end >= 0]
        line.extend(block[: min(ends)] if ends else block)
        if ends:
            line = _OpenLine(options)
            line.extend(block[max(block.rfind(b"\n"), block.rfind(b"\r")) + 1 :])
        yield block


class _OpenLine:
    """The line that runs over the end of a block, as every oversized line does sooner or later."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.length = 0
        self.separators = dict.fromkeys((options.separator or SEPARATORS).encode(), 0)

    def extend(self, part: bytes) -> None:
        self.length += len(part)
        for separator in self.separators:
            self.separators[separator] += part.count(separator)
        check_width(max(self.separators.values()), self.options)
        if self.length > self.options.max_line_mb * MEGABYTE:
            raise InputError(
                f"a line is longer than {self.options.max_line_mb} MB. "
                "If this really is a table, raise --max-line-mb."
            )
