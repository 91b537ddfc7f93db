"""From a file or standard input to uncompressed content of a known format."""

import io
import os
import re
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import IO, Literal, cast

from covary._errors import InputError, first_line
from covary._files.content import Content, mapped, spooled
from covary._files.limits import MEGABYTE, within_limits
from covary._files.options import ReadOptions
from covary._files.wording import listed
from covary._progress import Progress

Format = Literal["text", "parquet", "arrow", "arrow stream", "workbook"]

MAGIC_LENGTH = 16

_ZIP = b"PK\x03\x04"
_FORMATS: dict[bytes, Format] = {
    b"PAR1\x15": "parquet",
    b"PAR1\x19": "parquet",
    b"ARROW1\0\0": "arrow",
    b"\xff\xff\xff\xff": "arrow stream",
    b"\xd0\xcf\x11\xe0": "workbook",
    _ZIP: "workbook",
}
_DECOMPRESSORS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh[1-9](1AY|\x17rE)": "bz2",
    rb"\xfd7zXZ": "lzma",
    rb"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}


@dataclass(frozen=True)
class Loaded:
    format: Format
    content: Content
    first_accent: int  # the start of the first block that is not plain ASCII; 0 if all are


def load_bytes(path: Path | None, options: ReadOptions, advance: Progress) -> Loaded:
    """The content of a file, or of standard input. The bytes tell the format, not the name.

    `advance` is told of the file's bytes as they are read.
    """
    with ExitStack() as stack:
        try:
            stream = _standard_input() if path is None else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"it cannot be opened: {error.strerror}.") from error
        unpacked = _unpacked(stream, stack)
        blocks = _blocks(unpacked)
        first = next(blocks, b"")
        format, watch = _format(first), _Watch(stream, advance)
        blocks = map(watch, chain([first], blocks))
        if format == "text":
            blocks = within_limits(blocks, options)
        if path and unpacked is stream and first and path.is_file():
            deque(blocks if format == "text" else (), maxlen=0)
            content: Content = mapped(stream, path.resolve())
        else:
            content = spooled(blocks)
    return Loaded(format, content, watch.ascii_bytes % max(len(content), 1))


class _Watch:
    """Sees each block on its way."""

    def __init__(self, stream: IO[bytes], advance: Progress) -> None:
        self._stream, self._advance, self._position = stream, advance, 0
        self._only_ascii, self.ascii_bytes = True, 0

    def __call__(self, block: bytes) -> bytes:
        self._only_ascii = self._only_ascii and block.isascii()
        self.ascii_bytes += len(block) * self._only_ascii
        position = self._stream.tell() if self._stream.seekable() else 0
        self._advance(position - self._position)
        self._position = position
        return block


def _format(start: bytes) -> Format:
    for magic, format in _FORMATS.items():
        if start.startswith(magic):
            return format
    return "text"


def _standard_input() -> io.BufferedReader:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("nothing is piped in. Pipe a table in, or name a file.")
    return cast(io.BufferedReader, sys.stdin.buffer)


def _unpacked(stream: io.BufferedReader, stack: ExitStack) -> IO[bytes]:
    start = _peek(stream)
    if start.startswith(_ZIP):
        return _zip_content(stream if stream.seekable() else io.BytesIO(stream.read()), stack)
    for magic, module in _DECOMPRESSORS.items():
        if re.match(magic, start):
            unpacked: IO[bytes] = stack.enter_context(import_module(module).open(stream))
            return unpacked
    return stream


def _peek(stream: io.BufferedReader) -> bytes:
    if not stream.seekable():
        return stream.peek(MAGIC_LENGTH)
    start = stream.read(MAGIC_LENGTH)
    stream.seek(-len(start), os.SEEK_CUR)
    return start


def _zip_content(stream: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """The one file in an archive. A workbook is an archive too, and stays whole."""
    import zipfile

    try:
        archive = stack.enter_context(zipfile.ZipFile(stream))
        names = [name for name in archive.namelist() if not re.search(r"^__MACOSX/|/$", name)]
        if _WORKBOOK_PARTS.intersection(names):
            stream.seek(0)
            return stream
        if len(names) == 1:
            return stack.enter_context(archive.open(names[0]))
    except (zipfile.BadZipFile, zlib.error, OSError, RuntimeError, ValueError) as error:
        raise _damaged(error) from error
    raise InputError(f"the archive must hold one file, not {listed(names) or 'none'}. Unpack it.")


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    try:
        while block := stream.read(MEGABYTE):
            yield block
    except MemoryError:
        raise
    except Exception as error:  # Each decompressor has exceptions of its own.
        raise _damaged(error) from error


def _damaged(error: Exception) -> InputError:
    return InputError(f"it is damaged or cut short ({first_line(error)}).")
