"""A file's bytes, in memory if they are few and otherwise mapped from disk."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from covary._files.limits import MEGABYTE
from covary._shelf import BYTES_IN_MEMORY, room_on_disk


class MappedFile(mmap.mmap):
    """Content left on disk. Only the stretches that are looked at take memory."""

    path: Path | None  # None for a temporary file


Content = bytes | MappedFile


def spooled(blocks: Iterable[bytes]) -> Content:
    """The blocks end to end, in a temporary file if they are many."""
    with tempfile.SpooledTemporaryFile(BYTES_IN_MEMORY) as file, room_on_disk():
        for block in blocks:
            file.write(block)
        size = file.tell()
        file.seek(0)
        return file.read() if size <= BYTES_IN_MEMORY else mapped(file, None)


def cut_out(content: Content, start: int, end: int) -> bytes:
    """A slice that leaves none of a mapped file in this process's memory."""
    data = content[start:end]
    if isinstance(content, MappedFile) and data and hasattr(mmap, "MADV_DONTNEED"):
        # The system maps some pages on either side of those asked for.
        first = max(start - 4 * MEGABYTE, 0) // mmap.PAGESIZE * mmap.PAGESIZE
        content.madvise(mmap.MADV_DONTNEED, first, end - first)
    return data


def in_blocks(content: Content) -> Iterator[bytes]:
    return (cut_out(content, at, at + MEGABYTE) for at in range(0, len(content), MEGABYTE))


def mapped(stream: IO[bytes], path: Path | None) -> MappedFile:
    content = MappedFile(stream.fileno(), 0, access=mmap.ACCESS_READ)
    content.path = path
    return content
