"""One way to read two blocks: as they are or as changes, with or without controls."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from covary._adjust.controls import Controls
from covary._adjust.timeline import change_controls, changes
from covary._blocks.block import Block
from covary._blocks.device import Device
from covary._blocks.given import conditional_pvalues, without_controls
from covary._blocks.gram import Gram
from covary._blocks.memory_check import memory_pvalue
from covary._blocks.null import default_pvalues
from covary._blocks.ranks import RankedBlock
from covary._blocks.resampling import Resampling
from covary._blocks.spectrum import spectral_pvalues
from covary._blocks.tiles import compare
from covary._blocks.views import VIEWS, block_views, indicators
from covary._files.wording import listed
from covary._stats.moments import Floats
from covary._table.column import Column
from covary._threads import thread_map
from covary._workers import Workers

Views = dict[str, tuple[Gram, Gram]]


@dataclass(frozen=True)
class BlockReading:
    blocks: Sequence[Block]
    given: Sequence[Column]
    typed: Collection[str]  # the names that are never taken for identifiers
    sides: Sequence[RankedBlock]  # of what the controls leave
    controls: Controls | None

    @classmethod
    def of(
        cls, blocks: Sequence[Block], given: Sequence[Column], typed: Collection[str], threads: int
    ) -> "BlockReading":
        left, controls = blocks, None
        if given:
            left, controls = without_controls(blocks, given, threads)
        sides = list(thread_map(lambda block: RankedBlock.of(block, typed), left, threads))
        return cls(blocks, given, typed, sides, controls)

    def notices(self) -> Iterator[str]:
        """One for each reason that columns of a side were skipped."""
        for block, side in zip(self.blocks, self.sides, strict=True):
            by_reason = defaultdict(list)
            for j, reason in side.skipped.items():
                determined = reason == "constant" and np.any(
                    block.values[:, j] != block.values[0, j]
                )
                by_reason["the controls determine it" if determined else reason].append(
                    block.name(j)
                )
            for reason, names in by_reason.items():
                yield f"Skipped {listed(names)} of {block.side} ({reason})."

    def of_changes(self, threads: int) -> "BlockReading":
        steps = [Block.of_columns(b.side, list(map(changes, b.columns()))) for b in self.blocks]
        return self.of(steps, change_controls(self.given), self.typed, threads)

    def memory_pvalue(self, side: int) -> float:
        own = self.sides[side]
        return memory_pvalue([*own.ranked.polynomials[:2], indicators(own.categories)])

    def views(self, device: Device, workers: Workers) -> Views:
        quiet = replace(workers, progress=False)
        x, y = thread_map(
            lambda side: block_views(side.ranked, side.categories, device, quiet),
            self.sides,
            workers.threads,
        )
        return {name: (x[v.x], y[v.y]) for name, v in VIEWS.items() if v.x in x and v.y in y}

    def plain_pvalues(self, views: Views, resampling: Resampling) -> Floats:
        """For independent rows. NaN for a view that cannot be tested."""
        if not (pairs := list(views.values())):
            return np.zeros(0)
        if self.controls is not None:
            return conditional_pvalues(pairs, self.controls, False, resampling.workers)
        found = compare(pairs, resampling.workers)
        return np.where(found.varies(), default_pvalues(pairs, found, resampling)[0], np.nan)

    def series_pvalues(self, views: Views, plain: Floats, workers: Workers) -> dict[str, float]:
        """Never below the plain ones, whose null knows of rare values."""
        if not (pairs := list(views.values())):
            return {}
        if self.controls is None:
            widened = spectral_pvalues(pairs, workers)
        else:
            widened = conditional_pvalues(pairs, self.controls, True, workers)
        return dict(zip(views, np.maximum(plain, widened).tolist(), strict=True))
