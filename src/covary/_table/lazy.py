"""Polars LazyFrames and Dask DataFrames, as frames in memory or as parts."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covary._cluster import OnCluster
from covary._errors import InputError, first_line
from covary._files import limits
from covary._progress import progress_bar
from covary._shelf import Kept, Shelf
from covary._workers import Workers


@dataclass(frozen=True)
class FrameParts:
    names: Sequence[object]
    items: Sequence[Kept[Any]]


def is_dask(data: object) -> bool:
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(data, module.DataFrame)


def evaluate(data: Any, workers: Workers) -> Any:
    """A small table as a frame, and a large one as `FrameParts`.

    The query runs once, since another run might give the rows in another order.
    """
    if isinstance(data, pl.LazyFrame):
        try:
            return _gather(_batches(data), workers, None, pl.concat)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise InputError(f"The LazyFrame cannot be run: {first_line(error)}.") from error
    if workers.client is None:
        frames = (partition.compute() for partition in data.to_delayed())
        return _gather(frames, workers, data.npartitions, sys.modules["pandas"].concat)
    with_summary = sys.modules["dask"].delayed(lambda frame: (frame, None))
    futures = workers.client.compute([with_summary(part) for part in data.to_delayed()])
    return FrameParts(list(data.columns), [OnCluster(future) for future in futures])


def stored_columns(positions: dict[str, int], part: Any, names: Sequence[str]) -> list[Any]:
    wanted = [positions[name] for name in names]
    if isinstance(part, np.ndarray):
        return (
            pl.read_ipc(part.tobytes(), columns=sorted(wanted)).select(_ranks(wanted)).get_columns()
        )
    return [part.iloc[:, position] for position in wanted]


def _ranks(positions: list[int]) -> pl.Expr:
    return pl.nth(np.argsort(np.argsort(positions)).tolist())


def _batches(query: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    schema = query.collect_schema()
    yield from query.collect_batches(chunk_size=limits.chunk_rows(len(schema)))
    yield pl.DataFrame(schema=schema)  # There may have been no rows.


def _gather(frames: Iterable[Any], workers: Workers, total: int | None, join: Any) -> Any:
    held, rows = [], 0
    with progress_bar("Running the query", total, workers.progress) as advance:
        rest = (frame for frame in frames if advance(1) is None)
        for frame in rest:
            held.append(frame)
            if not limits.fits_in_memory(rows := rows + len(frame), frame.shape[1]):
                break
        else:
            return join(held)
        shelf, names = Shelf(), list(held[0].columns)
        drained = (held.pop(0) for _ in range(len(held)))
        return FrameParts(names, [shelf.put(_flat(f)) for f in chain(drained, rest) if len(f)])


def _flat(frame: Any) -> Any | NDArray[np.uint8]:
    """Arrow's own layout is several times as quick to write as a Polars pickle."""
    if not isinstance(frame, pl.DataFrame):
        return frame
    buffer = io.BytesIO()
    frame.write_ipc(buffer, compat_level=pl.CompatLevel.newest())
    return np.frombuffer(buffer.getbuffer(), np.uint8)
