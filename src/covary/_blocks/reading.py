"""One way to read two blocks: as they are or as changes, with or without controls."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from covary._adjust.controls import Controls
from covary._adjust.timeline import change_controls, changes
from covary._blocks.bands import for_both_sides
from covary._blocks.block import Block
from covary._blocks.compare import compare
from covary._blocks.device import Device
from covary._blocks.given import conditional_pvalues, without_controls
from covary._blocks.gram import Gram
from covary._blocks.memory_check import memory_pvalue
from covary._blocks.null import default_pvalues
from covary._blocks.ranks import RankedBlock
from covary._blocks.resampling import Resampling
from covary._blocks.spectrum import spectral_pvalues
from covary._blocks.views import VIEWS, block_views, indicators
from covary._files.wording import listed
from covary._table.column import Column
from covary._threads import thread_map
from covary._types import Floats
from covary._workers import Workers

Views = dict[str, tuple[Gram, Gram]]
Pvalues = dict[str, float]


@dataclass(frozen=True)
class BlockReading:
    blocks: Sequence[Block]
    given: Sequence[Column]
    typed: Collection[str]  # the names that are never taken for identifiers
    sides: Sequence[RankedBlock]  # of what the controls leave
    controls: Controls | None
    rough: bool  # the controls cannot be fitted for any view

    @classmethod
    def of(
        cls, blocks: Sequence[Block], given: Sequence[Column], typed: Collection[str], threads: int
    ) -> "BlockReading":
        left, controls, rough = blocks, None, False
        if given:
            left, controls, rough = without_controls(blocks, given, threads)
        sides = list(thread_map(lambda block: RankedBlock.of(block, typed), left, threads))
        return cls(blocks, given, typed, sides, controls, rough)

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

    def others(self) -> list[Column]:
        return [*self.given, *self.blocks[0].bystanders()]

    def memory_pvalue(self, side: int) -> float:
        own = self.sides[side]
        return memory_pvalue([*own.ranked.polynomials[:2], indicators(own.categories)])

    def views(self, device: Device, workers: Workers) -> Views:
        def of_side(side: int) -> dict[str, Gram]:
            return block_views(
                self.sides[side].ranked, self.sides[side].categories, device, workers
            )

        x, y = for_both_sides(of_side, [block.values.shape for block in self.blocks], workers)
        return {name: (x[v.x], y[v.y]) for name, v in VIEWS.items() if v.x in x and v.y in y}

    def plain_pvalues(self, views: Views, resampling: Resampling) -> Pvalues | None:
        """For independent rows. NaN for an empty view, and None if the controls fit too poorly."""
        if not (pairs := list(views.values())):
            return {}
        if self.rough:
            return None
        if self.controls is not None:
            return _named(
                views, conditional_pvalues(pairs, self.controls, False, resampling.workers)
            )
        found = compare(pairs, resampling.workers)
        pvalues, _ = default_pvalues(pairs, found, resampling)
        return _named(views, np.where(found.varies(), pvalues, np.nan))

    def series_pvalues(self, views: Views, plain: Pvalues | None, workers: Workers) -> Pvalues:
        """Never below the plain ones, whose null knows of rare values."""
        if not plain:
            return {}
        pairs, least = list(views.values()), list(plain.values())
        widened = (
            spectral_pvalues(pairs, workers)
            if self.controls is None
            else conditional_pvalues(pairs, self.controls, True, workers)
        )
        return _named(views, None if widened is None else np.maximum(least, widened)) or {}


def _named(views: Views, pvalues: Floats | None) -> Pvalues | None:
    return None if pvalues is None else dict(zip(views, pvalues.tolist(), strict=True))
