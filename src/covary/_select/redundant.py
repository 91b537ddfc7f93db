"""Sets of columns that repeat each other, each with one column that can stand for the rest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from covary._adjust.pair_tables import Changes
from covary._pairs.adaptive import AdaptiveTest
from covary._pairs.tile import Findings, Tile, all_tiles
from covary._select.determination import counted_pairs, determination
from covary._table.classes import RANK_CLASSES
from covary._table.encode import CodedTable
from covary._threads import thread_map
from covary._types import Counts, Mask

AT_LEAST = 0.9
_FALSE_ALARMS = 0.05
_PAIRS_AT_ONCE = 2000

Covers = Callable[[Counts, Counts], Mask]


@dataclass(frozen=True)
class RedundantSet:
    """Columns that repeat each other.

    Attributes
    ----------
    columns
        Their names, in the table's order.
    keeper
        The one to keep. It all but determines each of the others.
    """

    __module__ = "covary"

    columns: tuple[str, ...]
    keeper: str


def redundant_sets(
    table: CodedTable,
    changes: Changes | None,
    findings: Findings,
    significant: int,
    target: int | None = None,
    *,
    afresh: bool = False,
    at_least: float = AT_LEAST,
    threads: int = 1,
) -> list[RedundantSet]:
    """The sets, largest first. `findings` is a scan's, with its `significant` pairs leading.

    A keeper must determine each other member of its set directly, to `at_least` on the scale of
    `strength`, so sets never chain. Among twins, it is the one that says most about the target,
    or else has the fewest gaps, the most twins, or comes first. The target is in no set.

    Only strong, significant pairs at lag 0 are looked at, which is cheap enough for a printout
    whatever the number of pairs. With a `target` or `afresh`, every pair of features is tested
    first, which costs as much as a plain scan. Ask for that where the findings are not all the
    adaptive strengths of the columns as they are: under `top`, `given` or another method.
    """
    at_once = findings["lag"] == 0 if "lag" in findings else np.ones(len(findings["x"]), bool)
    relevance = np.zeros(len(table.profiles))
    if target is not None:
        relevance[findings["x"][at_once]] = np.nan_to_num(findings["strength"][at_once])
    if afresh or target is not None:
        x, y = _strong_pairs(table, target, at_least, threads)
    else:
        strong = np.flatnonzero(((findings["strength"] >= at_least) & at_once)[:significant])
        x, y = findings["x"][strong], findings["y"][strong]
    twins = np.bincount(np.append(x, y), minlength=len(relevance))
    gaps = np.array([profile.missing for profile in table.profiles])
    order = np.lexsort((-twins, gaps, -relevance))
    covers = partial(stands_for, table, changes=changes, at_least=at_least)
    keepers = _keepers(covers, x, y, order[twins[order] > 0], len(relevance))
    sizes, names = np.bincount(keepers), [profile.name for profile in table.profiles]
    return [
        RedundantSet(tuple(names[c] for c in np.flatnonzero(keepers == keeper)), names[keeper])
        for keeper in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > 1)]
    ]


def stands_for(
    table: CodedTable,
    x: Counts,
    y: Counts,
    changes: Changes | None = None,
    at_least: float = AT_LEAST,
) -> Mask:
    """Whether each x[i] all but determines y[i], on at least half of the rows that y[i] has."""
    found, rows = _determines(table, x, y, at_least)
    found &= 2 * rows >= table.rows - np.array([table.profiles[c].missing for c in y])
    # A key such as a customer's number determines all that is known of the customer.
    keys = np.flatnonzero(found & ~table.ordered[x] & (table.sizes[x] > RANK_CLASSES))
    found[keys] = _determines(table, y[keys], x[keys], at_least)[0]
    if changes:  # any two trends seem to repeat each other; series do so only if their changes do
        x, y = changes.positions[x], changes.positions[y]
        series = np.flatnonzero(found & (x >= 0) & (y >= 0))
        found[series] = stands_for(changes.table, x[series], y[series], None, at_least)
    return found


def _determines(table: CodedTable, x: Counts, y: Counts, at_least: float) -> tuple[Mask, Counts]:
    parts = [(determination(counted), counted.n) for counted in counted_pairs(table, x, y)]
    roots, rows = np.concatenate([np.zeros((2, 0)), *parts], axis=1)
    return roots >= at_least, rows


def _strong_pairs(table: CodedTable, target: int | None, at_least: float, threads: int) -> Counts:
    test, columns = AdaptiveTest(table, alpha=0.0), len(table.profiles)
    level = _FALSE_ALARMS / (columns * (columns - 1) / 2)

    def strong(tile: Tile) -> Counts:
        found, both = test(tile), np.stack([tile.x, tile.y])
        kept = (found["strength"] >= at_least) & (found["pvalue"] <= level)
        return both[:, kept & (both != target).all(axis=0)]

    return np.hstack(list(thread_map(strong, all_tiles(columns, test.tile_side), threads)))


def _keepers(covers: Covers, x: Counts, y: Counts, order: Counts, columns: int) -> Counts:
    """For each column, the one that stands for it. Columns take their turns in `order`."""
    keepers = np.arange(columns)
    for column, covered in _turns(covers, x, y, order, keepers):
        if keepers[column] == column:
            # An earlier set joins only as a whole, as x² and |x| join x.
            held = np.bincount(keepers, minlength=len(keepers))
            whole = np.bincount(keepers[covered], minlength=len(keepers)) == held
            keepers[whole[keepers]] = column
    return keepers


def _turns(
    covers: Covers, x: Counts, y: Counts, order: Counts, keepers: Counts
) -> Iterator[tuple[int, Counts]]:
    """Each column, and those that it stands for.

    Pairs are counted a batch at a time, and not for a column that `keepers` shows to be taken by
    then. A thousand copies of one column therefore cost thousands of pairs, not a million.
    """
    own, other = np.append(x, y), np.append(y, x)
    partners = other[own.argsort(kind="stable")]
    starts = np.append(0, np.bincount(own, minlength=len(keepers)).cumsum())
    while len(order := order[keepers[order] == order]):
        ends = np.diff(starts)[order].cumsum()
        batch, order = np.split(order, [ends.searchsorted(_PAIRS_AT_ONCE) + 1])
        lists = [partners[starts[column] : starts[column + 1]] for column in batch]
        columns = np.repeat(batch, np.diff(starts)[batch])
        found = np.split(covers(columns, np.concatenate(lists)), ends)
        for column, listed, covered in zip(batch.tolist(), lists, found, strict=False):
            yield column, listed[covered]
