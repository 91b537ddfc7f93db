"""The encoding and the separator of a text file: one library call each."""

import codecs
import re
from collections.abc import Iterator, Sequence
from itertools import chain

from covary._errors import InputError
from covary._files.content import Content, in_blocks, spooled
from covary._files.limits import MEGABYTE, SEPARATORS
from covary._files.options import ReadOptions
from covary._files.source import Loaded

ENCODING_SAMPLE = 65_536
SEPARATOR_LINES = 30
# The detector's time grows with its sample, and the start of a long line is as telling as the rest.
SEPARATOR_LINE_LENGTH = 400


def to_utf8(loaded: Loaded, options: ReadOptions) -> tuple[Content, list[str]]:
    """The text as UTF-8 with "\\n" at each line's end, and the notice of another encoding."""
    data, encoding, notices = loaded.content, options.encoding or _detect_encoding(loaded), []
    if codecs.lookup(encoding).name not in ("ascii", "utf-8", "utf-8-sig"):
        data = spooled(_recoded(data, encoding))
        if not options.encoding:
            notices.append(f"Read the text as {encoding} (--encoding overrides).")
    if re.search(rb"\r[^\n]", data[:MEGABYTE]):  # Old Macs; Python's csv module on Windows.
        data = spooled(_with_line_feeds(data))
    return data, notices


def decode(data: bytes, first_line: int) -> str:
    try:
        return data.decode()
    except UnicodeError as error:
        raise _not_text(error, "UTF-8", first_line) from error


def _recoded(data: Content, encoding: str) -> Iterator[bytes]:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    for block in chain(in_blocks(data), [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            raise _not_text(error, encoding, line) from error
        line += text.count("\n")
        yield text.encode(errors="replace")


def _not_text(error: UnicodeError, encoding: str, first_line: int) -> InputError:
    before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
    line = first_line + before.count(b"\n")
    return InputError(f"line {line:,} is not {encoding} text. Name the encoding with --encoding.")


def _with_line_feeds(data: Content) -> Iterator[bytes]:
    waiting = b""
    for block in in_blocks(data):
        block = waiting + block
        cut = max(len(block.rstrip(b"\r")), len(block) - 2)  # A line feed may yet follow.
        yield re.sub(rb"\r\r\n|\r\n?", b"\n", block[:cut])
        waiting = block[cut:]
    yield b"\n" * len(waiting)


def declared_separator(first_line: str) -> str | None:
    """The separator in Excel's "sep=;" line."""
    match = re.fullmatch(r'"?sep=([\t -!#-~])"?[,;\t|]*\s*', first_line, re.IGNORECASE)
    return match[1] if match else None


def detect_separator(lines: Sequence[str]) -> str:
    """The separator of the table in these lines; a comma if it has one column."""
    filled = [line.rstrip("\n")[:SEPARATOR_LINE_LENGTH] for line in lines if line.strip()]
    # The detector's parser raises on a NUL and on a carriage return inside a line.
    sample = re.sub("[\0\r]", "", "\n".join(filled[:SEPARATOR_LINES]))
    # With no rival to the comma there is nothing to choose, and the detector is slow to import.
    if set(SEPARATORS).intersection(sample) <= {","}:
        return ","
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=SEPARATORS)
    if dialect is None:
        raise InputError("the separator is not clear. Name it with --separator.")
    return dialect.delimiter or ","


def _detect_encoding(loaded: Loaded) -> str:
    import chardet

    # Plain ASCII says nothing about the encoding, so the sample starts where that ends.
    data, first = loaded.content, loaded.first_accent
    starts = range(first, first + MEGABYTE, ENCODING_SAMPLE)
    start = next((at for at in starts if not data[at : at + ENCODING_SAMPLE].isascii()), 0)
    found = chardet.detect(
        data[start : start + 3 * ENCODING_SAMPLE],
        max_bytes=2 * ENCODING_SAMPLE,
        # Ordinary punctuation, such as "+A-" and "~{", passes for these.
        exclude_encodings=["utf-7", "hz"],
    )
    if found["encoding"] is None:
        raise InputError(
            f"it is a binary file ({found['mime_type']}), not CSV, Parquet, Arrow or Excel. "
            "If it is text, name its encoding with --encoding."
        )
    return found["encoding"]
