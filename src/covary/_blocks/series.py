"""When two blocks count as series."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from covary._adjust.clocks import direction, is_calendar, thinned
from covary._adjust.plan import TimeSeries
from covary._adjust.recode import recode
from covary._adjust.seriality import FEWEST_SERIES_ROWS, SURE, find_series
from covary._adjust.sorting import mostly_grouped, sort_keys
from covary._blocks.block import Block
from covary._blocks.groups import share_groups
from covary._stats.arrays import pick, to_host
from covary._table.classes import rank_classes
from covary._table.column import Column
from covary._table.profile import Rules

_SURE, _DOUBTFUL = 0.005, 0.1
# Where one side is only doubtful, a plain p-value above this stands.
_HARMLESS = 0.1
_SUSPECTS, _SAMPLED_ROWS = 24, 2048


def are_series(
    time_series: TimeSeries,
    blocks: Sequence[Block],
    memory_pvalue: Callable[[int], float],
    plain_pvalue: float,
    others: Callable[[], Iterable[Column]],
) -> bool:
    """The plain test is exact if the rows of just one side are exchangeable.

    `others` are columns of the same rows that may show how those were sorted.
    """
    if time_series is False or blocks[0].n < FEWEST_SERIES_ROWS:
        return False
    if time_series is True:
        return True
    limit = _SURE if plain_pvalue > _HARMLESS else _DOUBTFUL
    if (first := memory_pvalue(0)) >= limit or (second := memory_pvalue(1)) >= limit:
        return False
    return min(first, second) < _SURE and not only_sorted(blocks, others())


def only_sorted(blocks: Sequence[Block], others: Iterable[Column]) -> bool:
    """Whether something that the rows were sorted or grouped by explains their order."""
    (of_x, keys_x), (of_y, keys_y) = map(_suspects, blocks)
    sides = [
        [thinned(b.column(j)) for j in own] for b, own in zip(blocks, (of_x, of_y), strict=True)
    ]
    columns, is_key = [*sides[0], *sides[1]], np.append(keys_x, keys_y)
    labels = [thinned(column) for column in others]
    if is_key.any() or sort_keys(labels) or mostly_grouped([*columns, *labels]):
        i, j = np.divmod(np.arange(len(of_x) * len(of_y)), len(of_y))
        j += len(of_x)
        table = recode(columns, Rules(rank_classes))
        kinds = find_series(table, columns.__getitem__, bystanders=lambda: labels).of_pairs(i, j)
        if not np.any((kinds == SURE) | ((kinds > 0) & (is_key[i] | is_key[j]))):
            return True
    # A calendar says that the rows are a series, whatever steps they take.
    if any(direction(column) and is_calendar(column) for column in (*labels, *columns)):
        return False
    return share_groups(*(np.array([column.floats() for column in side]) for side in sides))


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
