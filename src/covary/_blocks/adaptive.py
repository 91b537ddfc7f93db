"""The adaptive test for two blocks: every view tested alone, then combined into one p-value."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from covary._blocks.block import Block
from covary._blocks.null import default_pvalues
from covary._blocks.ranks import Ranked
from covary._blocks.resampling import Resampling
from covary._blocks.strongest import RankedBlock, strongest_pair
from covary._blocks.tiles import compare
from covary._blocks.views import VIEWS, block_views
from covary._files.wording import listed
from covary._pairs.tile import Findings
from covary._stats.combine import combine
from covary._stats.moments import Floats
from covary._table.classes import rank_classes
from covary._table.profile import Rules, profile_column
from covary._threads import thread_map

STRONGEST_PAIR = "strongest pair"
WEIGHTS = {name: view.weight for name, view in VIEWS.items()} | {STRONGEST_PAIR: 0.2}
VARIETY = 1.0


@dataclass(frozen=True)
class Adaptive:
    views: dict[str, float] = field(default_factory=dict)  # their p-values
    drivers: Findings = field(default_factory=dict)

    @property
    def weights(self) -> Floats:
        weights = np.array([WEIGHTS[name] for name in self.views], dtype=np.float64)
        return weights / (weights.sum() or 1.0)

    @property
    def pvalue(self) -> float:
        pvalues = np.array([list(self.views.values())], dtype=np.float64)
        return float(combine(pvalues, self.weights, VARIETY * (len(self.views) > 1))[0])


def rank_block(block: Block, typed: Collection[str]) -> tuple[RankedBlock, list[str]]:
    """The block's usable columns, and a notice for each reason that others were skipped."""
    is_ordered = np.array([column.ordered for column in block.typed] or True)
    ordered = np.flatnonzero(np.broadcast_to(is_ordered, block.values.shape[1]))
    ranked = Ranked.of(block.values.T if is_ordered.all() else block.values.T[ordered])
    reasons = dict.fromkeys(ordered[ranked.peaks[0] == 0].tolist(), "constant")
    rules, categorical = Rules(rank_classes, keep=typed), []
    for position in np.flatnonzero(~is_ordered).tolist():
        if reason := profile_column([block.column(position)], rules).skipped:
            reasons[position] = reason
        else:
            categorical.append(position)
    notices = [
        f"Skipped {listed([block.name(j) for j in reasons if reasons[j] == reason])} of "
        f"{block.side} ({reason})."
        for reason in dict.fromkeys(reasons.values())
    ]
    return RankedBlock(block, ranked, ordered, np.array(categorical, dtype=np.intp)), notices


def adaptive_test(x: RankedBlock, y: RankedBlock, resampling: Resampling) -> Adaptive:
    if not (len(x.usable) and len(y.usable)):
        return Adaptive()
    pvalue, drivers = strongest_pair(x, y, resampling.threads)
    # For one pair of columns, the scan's test already has a view of each order.
    one_pair = len(x.usable) == len(y.usable) == 1
    views = {} if one_pair else _view_pvalues(x, y, resampling)
    return Adaptive(views | {STRONGEST_PAIR: pvalue}, drivers)


def _view_pvalues(x: RankedBlock, y: RankedBlock, resampling: Resampling) -> dict[str, float]:
    threads = resampling.threads
    of_x, of_y = thread_map(
        lambda side: block_views(side.ranked, list(side.block.values.T[side.categorical]), threads),
        (x, y),
        threads,
    )
    pairs = {
        name: (of_x[view.x], of_y[view.y])
        for name, view in VIEWS.items()
        if view.x in of_x and view.y in of_y
    }
    if not pairs:
        return {}
    found = compare(list(pairs.values()), threads)
    pvalues, _ = default_pvalues(list(pairs.values()), found, resampling)
    return {name: float(pvalues[k]) for k, name in enumerate(pairs) if found.varies()[k]}
