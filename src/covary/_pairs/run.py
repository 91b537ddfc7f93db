"""Running a method over all of a table's tiles, at each lag."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from covary._pairs.tile import NO_SHAPE, Findings, PairTest, Tile, all_tiles, target_tiles
from covary._table.encode import CodedTable
from covary._workers import Workers

# On a wide, short table, naming a shape costs more than counting the pair again, and the
# correction will dismiss most pairs just under alpha. Their shapes wait until it has spoken.
_WIDE_COLUMNS = 300
_SHORT_ROWS = 5000
_PAIR_AS_ROWS = 10_000  # testing a pair costs as much as counting this many rows
_WORTH_THREADS = 1e7


@dataclass(frozen=True)
class Run:
    test_at: Callable[[int], PairTest]  # takes a lag
    lags: int
    workers: Workers

    def every_pair(
        self, table: CodedTable, target: int | None, alpha: float, advance: Callable[[int], None]
    ) -> Iterator[Findings]:
        columns = len(table.profiles)
        shapes_up_to = alpha * table.rows / _SHORT_ROWS if columns > _WIDE_COLUMNS else alpha
        for lag in sorted(range(-self.lags, self.lags + 1), key=abs):
            test = self.test_at(lag)
            side = test.tile_side if target is not None else self._side(test, table)
            tiles = (
                all_tiles(columns, side) if target is None else target_tiles(columns, target, side)
            )
            for findings in self.workers.map(partial(_test_tile, test, shapes_up_to), tiles):
                advance(count := len(findings["x"]))
                yield findings | ({"lag": np.full(count, lag, np.int32)} if self.lags else {})

    def _side(self, test: PairTest, table: CodedTable) -> int:
        """Tiles of one size, and enough of them for every thread where that is worth it."""
        columns = len(table.profiles)
        bands = -(-columns // test.tile_side)
        if columns**2 * (table.rows + _PAIR_AS_ROWS) > _WORTH_THREADS:
            bands = max(bands, int(np.ceil(np.sqrt(2 * self.workers.threads - 1))))
        return min(test.tile_side, -(-columns // (4 * bands)) * 4)

    def finish_shapes(self, ranked: Findings, significant: int) -> None:
        """Give a shape to each of the leading, significant pairs that still lacks one."""
        if "shape" not in ranked:
            return
        x, y = ranked["x"], ranked["y"]
        waiting = np.flatnonzero(ranked["shape"][:significant] == NO_SHAPE)
        waiting = waiting[np.lexsort((y[waiting], x[waiting]))]
        lags = ranked["lag"][waiting] if self.lags else np.zeros(len(waiting), int)
        for lag in np.unique(lags).tolist():
            test, own = self.test_at(lag), waiting[lags == lag]
            parts = np.array_split(own, -(-len(own) // test.tile_side**2))
            tiles = (Tile(x[part].astype(np.int64), y[part].astype(np.int64)) for part in parts)
            for part, found in zip(parts, self.workers.map(test, tiles), strict=True):
                ranked["shape"][part] = found["shape"]


def _test_tile(test: PairTest, shapes_up_to: float, tile: Tile) -> Findings:
    found = test(replace(tile, shapes_up_to=shapes_up_to))
    return {"x": tile.x.astype(np.int32), "y": tile.y.astype(np.int32)} | found
