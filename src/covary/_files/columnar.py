"""Parquet and Arrow, which carry their own names and types."""

import io

import polars as pl

from covary._errors import InputError
from covary._files.layout import RawTable
from covary._files.limits import check_width
from covary._files.options import ReadOptions
from covary._files.wording import first_line

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def read_columnar(data: bytes, format: str, options: ReadOptions) -> RawTable:
    try:
        if format == "arrow stream":
            if not data.endswith(_END_OF_STREAM):  # Polars would return the rows before the cut.
                raise InputError("it is damaged or cut short: the Arrow stream has no end mark.")
            frame = pl.read_ipc_stream(io.BytesIO(data))
        else:
            query = (pl.scan_parquet if format == "parquet" else pl.scan_ipc)(io.BytesIO(data))
            check_width(len(query.collect_schema()), options)
            frame = query.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        name = format.split()[0].title()
        raise InputError(f"it is damaged or cut short, as {name} ({first_line(error)}).") from error
    check_width(frame.width, options)
    return RawTable(frame, frame.columns)
