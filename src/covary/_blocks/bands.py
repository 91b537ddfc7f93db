"""Cutting an n x n matrix into tiles, and the tiles into pieces of work."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from covary._blocks.points import Points
from covary._stats.arrays import Array, on_gpu
from covary._threads import thread_map
from covary._workers import Workers

Result = TypeVar("Result")

# Tiles fit a core's cache in NumPy. Other libraries take longer to start each step, and a GPU
# needs far more to keep it busy: 8,192 rows are 0.5 GB.
HOST_TILE_ROWS, OTHER_TILE_ROWS, GPU_TILE_ROWS = 256, 1024, 8192
# A task is a run of tiles of about this many multiplications: some 50 ms of one core.
_TASK_COST, _COST_OF_AN_ENTRY = 1e9, 40
_MOST_TASKS_ACROSS = 4
# Below this many multiplications, starting a thread takes longer than the work.
_WORTH_A_THREAD = 1e7
_BRIEF_SIDE = 2000  # rows and columns


def row_bands(n: int, most_rows: int) -> list[slice]:
    size = -(-n // -(-n // most_rows))
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]


def tile_rows(sides: Sequence[Points]) -> int:
    """The height of a tile, where one of each of these sides is held at a time."""
    if sides[0].on_host:
        # Threads wait for each other at every step, so once tiles are many, larger ones are better.
        return HOST_TILE_ROWS * (2 if sides[0].n > 16 * HOST_TILE_ROWS else 1)
    if not on_gpu(sides[0].values):
        return OTHER_TILE_ROWS
    return GPU_TILE_ROWS if len(sides) <= 2 else GPU_TILE_ROWS // 2


def workers_worth_using(x: Array, y: Array, workers: Workers) -> Workers:
    n = x.shape[0]
    worth = n * n * (n + x.shape[1] + y.shape[1]) > _WORTH_A_THREAD
    return workers if worth else replace(workers, threads=1)


def workers_for(points: Points, workers: Workers) -> Workers:
    """Other libraries spread each step themselves."""
    return workers if points.on_host else Workers(1, None, workers.progress)


def for_both_sides(
    work: Callable[[int], Result], shapes: Sequence[tuple[int, int]], workers: Workers
) -> list[Result]:
    """Side by side if that is sure to be brief, since only the main thread hears a Ctrl-C."""
    if all(width == 1 or max(n, width) <= _BRIEF_SIDE for n, width in shapes):
        return list(thread_map(work, (0, 1), workers.threads))
    return [work(0), work(1)]


def map_tiles(
    doing: str, work: Callable[[slice, slice], Result], sides: Sequence[Points], workers: Workers
) -> Iterator[Result]:
    """Work on each tile on or above the diagonal. On it, both slices are the same object."""
    size = tile_rows(sides)
    bands = row_bands(sides[0].n, size)
    cost = size * size * sum(points.width + _COST_OF_AN_ENTRY for points in sides)
    step = max(1, min(int(_TASK_COST / cost), len(bands) // _MOST_TASKS_ACROSS))
    starts = [range(i, len(bands), step) for i in range(len(bands))]
    tasks = ((bands[i], bands[j : j + step]) for i, row in enumerate(starts) for j in row)
    runs = workers_for(sides[0], workers).map(partial(_run, work), tasks)
    tiles = (result for run in runs for result in run)
    return workers.track(doing, tiles, len(bands) * (len(bands) + 1) // 2)


def _run(work: Callable[[slice, slice], Result], task: tuple[slice, list[slice]]) -> list[Result]:
    rows, run = task
    return [work(rows, rows if columns == rows else columns) for columns in run]
