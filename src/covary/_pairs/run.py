"""Running a method over all of a table's tiles."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from covary._pairs.tile import NO_SHAPE, Findings, PairTest, Tile, all_tiles, target_tiles
from covary._table.encode import CodedTable
from covary._workers import Workers

# On a wide, short table, naming a shape costs more than counting the pair again, and the
# correction will dismiss most pairs just under alpha. Their shapes wait until it has spoken.
_WIDE_COLUMNS = 300
_SHORT_ROWS = 5000


@dataclass(frozen=True)
class Run:
    test: PairTest
    workers: Workers

    def every_pair(
        self, table: CodedTable, target: int | None, alpha: float, advance: Callable[[int], None]
    ) -> Iterator[Findings]:
        columns, side = len(table.profiles), self.test.tile_side
        tiles = all_tiles(columns, side) if target is None else target_tiles(columns, target, side)
        shapes_up_to = alpha * table.rows / _SHORT_ROWS if columns > _WIDE_COLUMNS else alpha

        def work(tile: Tile) -> Findings:
            found = self.test(Tile(tile.x, tile.y, shapes_up_to))
            return {"x": tile.x.astype(np.int32), "y": tile.y.astype(np.int32)} | found

        for findings in self.workers.map(work, tiles):
            advance(len(findings["x"]))
            yield findings

    def finish_shapes(self, ranked: Findings, significant: int) -> None:
        """Give a shape to each of the leading, significant pairs that still lacks one."""
        if "shape" not in ranked:
            return
        x, y = ranked["x"], ranked["y"]
        waiting = np.flatnonzero(ranked["shape"][:significant] == NO_SHAPE)
        waiting, step = waiting[np.lexsort((y[waiting], x[waiting]))], self.test.tile_side**2
        parts = [waiting[start : start + step] for start in range(0, len(waiting), step)]
        tiles = (Tile(x[part].astype(np.int64), y[part].astype(np.int64)) for part in parts)
        for part, found in zip(parts, self.workers.map(self.test, tiles), strict=True):
            ranked["shape"][part] = found["shape"]
