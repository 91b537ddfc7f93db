"""The encoding and the separator of a text file: one library call each."""

import codecs
import re
from collections.abc import Sequence

from covary._errors import InputError
from covary._files.limits import SEPARATORS
from covary._files.options import ReadOptions
from covary._files.source import Content

ENCODING_SAMPLE = 65_536
SEPARATOR_LINES = 30
# The detector's time grows with its sample, and the start of a long line is as telling as the rest.
SEPARATOR_LINE_LENGTH = 400


def to_utf8(data: Content, options: ReadOptions) -> tuple[Content, list[str]]:
    """The text as UTF-8 without a byte-order mark, and the notice of another encoding."""
    encoding = options.encoding or _detect_encoding(data)
    if codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig"):
        return data[3:] if data[:3] == codecs.BOM_UTF8 else data, []
    text = decode(data[:], encoding).removeprefix("\ufeff").encode(errors="replace")
    return text, [] if options.encoding else [
        f"Read the text as {encoding} (--encoding overrides)."
    ]


def decode(data: bytes, encoding: str = "UTF-8", first_line: int = 1) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        line = first_line + data.count(b"\n", 0, getattr(error, "start", 0))
        raise InputError(
            f"line {line:,} is not {encoding} text. Name the encoding with --encoding."
        ) from error


def declared_separator(first_line: str) -> str | None:
    """The separator in Excel's "sep=;" line."""
    match = re.fullmatch(r'"?sep=([\t -!#-~])"?[,;\t|]*\s*', first_line, re.IGNORECASE)
    return match[1] if match else None


def detect_separator(lines: Sequence[str]) -> str:
    """The separator of the table in these lines; a comma if it has one column."""
    from clevercsv import Detector

    filled = [line.rstrip("\n")[:SEPARATOR_LINE_LENGTH] for line in lines if line.strip()]
    # The detector's parser raises on a NUL and on a carriage return inside a line.
    sample = re.sub("[\0\r]", "", "\n".join(filled[:SEPARATOR_LINES]))
    if not sample:
        return ","
    dialect = Detector().detect(sample, delimiters=SEPARATORS)
    if dialect is None:
        raise InputError("the separator is not clear. Name it with --separator.")
    return dialect.delimiter or ","


def _detect_encoding(data: Content) -> str:
    import chardet

    # Plain ASCII says nothing about the encoding, so the sample starts where that ends.
    starts = range(0, len(data), ENCODING_SAMPLE)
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
