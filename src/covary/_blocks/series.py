"""When two blocks count as series, and how their two readings make one p-value."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from covary._adjust.plan import TimeSeries
from covary._adjust.recode import recode
from covary._adjust.seriality import FEWEST_SERIES_ROWS, SURE, find_series
from covary._blocks.block import Block
from covary._stats.arrays import pick, to_host
from covary._stats.moments import Floats
from covary._table.classes import rank_classes
from covary._table.profile import Rules

Pvalues = TypeVar("Pvalues", float, Floats)

_SURE, _DOUBTFUL = 0.005, 0.1
# Where one side is only doubtful, a plain p-value above this stands.
_HARMLESS = 0.1
_SUSPECTS, _SAMPLED_ROWS = 24, 2048


def are_series(
    time_series: TimeSeries,
    blocks: Sequence[Block],
    memory_pvalue: Callable[[int], float],
    plain_pvalue: float,
) -> bool:
    """The plain test is exact if the rows of just one side are exchangeable."""
    if time_series is False or blocks[0].n < FEWEST_SERIES_ROWS:
        return False
    if time_series is True:
        return True
    limit = _DOUBTFUL if plain_pvalue <= _HARMLESS else _SURE
    if (first := memory_pvalue(0)) >= limit or (second := memory_pvalue(1)) >= limit:
        return False
    return min(first, second) < _SURE and not _only_sorted(*blocks)


def either_reading(levels: Pvalues, changes: Pvalues) -> Pvalues:
    """Wandering levels have few effective rows, so the changes from row to row are tested too."""
    either: Pvalues = np.minimum(2 * np.fmin(levels, changes), 1.0)
    return either


def _only_sorted(x: Block, y: Block) -> bool:
    """Whether a column of theirs that the rows were sorted or grouped by explains their order."""
    (of_x, keys_x), (of_y, keys_y) = _suspects(x), _suspects(y)
    if not (keys := np.append(keys_x, keys_y)).any():
        return False
    columns = [x.column(j) for j in of_x] + [y.column(j) for j in of_y]
    seriality = find_series(recode(columns, Rules(rank_classes)), columns.__getitem__)
    i, j = np.divmod(np.arange(len(of_x) * len(of_y)), len(of_y))
    j += len(of_x)
    kinds = seriality.of_pairs(i, j)
    return not np.any((kinds == SURE) | ((kinds > 0) & (keys[i] | keys[j])))


def _suspects(block: Block) -> tuple[list[int], np.ndarray]:
    """The columns that look most serial, and which of those may be what the rows were sorted by."""
    rows = np.unique(np.linspace(0, block.n - 2, _SAMPLED_ROWS).astype(np.intp))
    now, then = (to_host(pick(block.values, rows + lag)) for lag in (0, 1))
    rises, falls = now[1:] > now[:-1], now[1:] < now[:-1]
    keys = rises.any(axis=0) != falls.any(axis=0)
    for position, column in enumerate(block.typed):
        if not column.ordered:
            runs = 1 + np.count_nonzero(rises[:, position] | falls[:, position])
            keys[position] = 1 < runs == len(np.unique(now[:, position]))
    middle = np.quantile(now, 0.5, axis=0, method="lower")
    above, next_above = now > middle, then > middle
    by_chance = above.var(axis=0)
    alike = 1 - np.mean(above != next_above, axis=0) / np.maximum(2 * by_chance, 1e-9)
    chosen = np.argsort(-(alike * (by_chance > 0) + 2 * keys), kind="stable")[:_SUSPECTS]
    return chosen.tolist(), keys[chosen]
