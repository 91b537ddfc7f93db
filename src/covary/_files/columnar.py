"""Parquet and Arrow, which carry their own names and types."""

import io
import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import polars as pl

from covary._errors import InputError, first_line
from covary._files.categories import new_categories
from covary._files.content import Content, MappedFile
from covary._files.limits import MEGABYTE, check_width
from covary._files.options import ReadOptions
from covary._files.raw import HeldStretch, RawTable, Remarks, Stretch

_FOOTER_BYTES_PER_COLUMN = 100  # roughly, for each row group
_BYTES_IN_A_READ = 30 * MEGABYTE
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


@dataclass(frozen=True)
class _Slice:
    path: Path
    format: str
    stamp: int  # when the file was last changed
    first: int
    height: int
    # Polars loads the whole of each row group that a slice touches, so large ones take several.
    reads: int

    def read(self, wanted: Sequence[int], few: Collection[int]) -> tuple[list[pl.Series], Remarks]:
        step = math.ceil(len(wanted) / self.reads) or 1
        groups = (wanted[start : start + step] for start in range(0, len(wanted), step))
        with _damage_refused(self.format):
            return [own for group in groups for own in self._read(group, few)], Remarks(self.height)

    def _read(self, wanted: Sequence[int], few: Collection[int]) -> list[pl.Series]:
        query = _scan_file(self.path, self.format, self.stamp).slice(self.first, self.height)
        # Polars makes categories straight from a Parquet dictionary, without visiting the texts.
        coded = [pl.nth(at).cast(new_categories()) for at in wanted if at in few]
        return query.with_columns(coded).select(pl.nth(wanted)).collect().get_columns()

    def split(self, rows: int) -> Sequence[Stretch]:
        firsts = range(0, self.height, rows)
        return [replace(self, first=at, height=min(rows, self.height - at)) for at in firsts]


def read_columnar(data: Content, format: str, options: ReadOptions) -> RawTable:
    path = data.path if isinstance(data, MappedFile) and format != "arrow stream" else None
    with _damage_refused(format):
        query = _scan(path or io.BytesIO(data), format)
        schema = query.collect_schema()
        check_width(len(schema), options)
        stretch: Stretch
        if path:
            rows = query.select(pl.len()).collect().item()
            reads = _reads(data, len(schema)) if format == "parquet" else 1
            stretch = _Slice(path, format, path.stat().st_mtime_ns, 0, rows, reads)
        else:
            frame = query.collect()
            stretch = HeldStretch(frame, Remarks(frame.height))
    return RawTable([stretch] if stretch.height else [], schema.names(), schema.dtypes())


def _reads(parquet: Content, columns: int) -> int:
    """Polars does not tell the number of row groups, but the length of the footer gives an idea."""
    footer = int.from_bytes(parquet[-8:-4], "little")
    groups = max(1, footer // (_FOOTER_BYTES_PER_COLUMN * max(columns, 1)))
    return math.ceil(len(parquet) / groups / _BYTES_IN_A_READ)


@lru_cache(maxsize=4)
def _scan_file(path: Path, format: str, stamp: int) -> pl.LazyFrame:
    """A large file's footer takes longer to parse than a slice takes to read."""
    query = _scan(path, format)
    query.collect_schema()
    return query


def _scan(source: Path | io.BytesIO, format: str) -> pl.LazyFrame:
    if isinstance(source, io.BytesIO) and format == "arrow stream":
        if source.getbuffer()[-8:] != _END_OF_STREAM:  # Polars would give the rows before the cut.
            raise InputError("it is damaged or cut short: the Arrow stream has no end mark.")
        return pl.read_ipc_stream(source).lazy()
    scan = pl.scan_parquet if format == "parquet" else pl.scan_ipc
    return scan(source, glob=False, hive_partitioning=False)


@contextmanager
def _damage_refused(format: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        name = format.split()[0].title()
        raise InputError(f"it is damaged or cut short, as {name} ({first_line(error)}).") from error
