"""Which pairs of columns are pairs of series."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from math import comb

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

from covary._adjust.clocks import direction, is_calendar, is_clock, is_walk, thinned
from covary._adjust.leftover import leftover
from covary._adjust.serial_check import SerialCheck, check_table, pattern_pvalues
from covary._adjust.sorting import mostly_grouped, sort_keys
from covary._table.column import Column
from covary._table.encode import CodedTable
from covary._types import Counts, Floats, Mask

DOUBTFUL, SURE = 1, 2
_PROVEN_BELOW, _SURE_BELOW, _DOUBTFUL_BELOW = 1e-4, 0.005, 0.1
FEWEST_SERIES_ROWS = 10
_TOO_MANY = 0.003  # the chance of a false alarm about a whole table
_COMPARED, _COMPARED_ROWS = 100, 2000


@dataclass(frozen=True)
class Seriality:
    levels: NDArray[np.int8]  # each column's: 0, DOUBTFUL or SURE
    evident: Mask  # serial, even allowing for the number of columns
    # For a column in order, such as a date: those that only follow it, and keep the plain test.
    followers: dict[int, Mask] = field(default_factory=dict)
    forced: bool = False  # by the user, so that no check may overrule it

    @classmethod
    def uniform(cls, columns: int, serial: bool) -> "Seriality":
        return cls(np.full(columns, SURE * serial, np.int8), np.full(columns, serial), {}, serial)

    def of_pairs(self, x: Counts, y: Counts) -> NDArray[np.int8]:
        """SURE where both columns are, DOUBTFUL where one is and the other may be, otherwise 0."""
        kinds = np.maximum(self.levels[x] + self.levels[y] - SURE, 0)
        for clock, follows in self.followers.items():
            kinds[((x == clock) & follows[y]) | ((y == clock) & follows[x])] = 0
        return kinds

    def involved(self, target: int | None = None) -> Counts:
        """The columns that are in some pair of series."""
        found, others = np.zeros(len(self.levels), bool), np.flatnonzero(self.levels)
        # One sure column that is no clock finds all the others, but for the clocks that it follows.
        sure = [c for c in np.flatnonzero(self.levels == SURE).tolist() if c not in self.followers]
        for column in [*self.followers, *sure[:1]] if target is None else [target]:
            partners = (self.of_pairs(np.full(len(others), column), others) > 0) & (
                others != column
            )
            found[others[partners]] = True
            found[column] |= partners.any()
        return np.flatnonzero(found)


def find_series(
    table: CodedTable,
    column: Callable[[int], Column],
    gaps_count: bool = False,
    bystanders: Callable[[], Iterable[Column]] = tuple,
) -> Seriality:
    """`column` gives the values behind a position. `bystanders` may show how rows were sorted."""
    if table.rows < FEWEST_SERIES_ROWS:
        return Seriality.uniform(len(table.profiles), False)
    check = check_table(table, gaps_count)
    levels = _levels(check, table)
    evident = (check.pvalues < 0.001 / len(levels)) & (levels == SURE)
    if not evident.any() or np.count_nonzero(levels) < 2:
        return Seriality(levels, evident)
    suspects = {c: thinned(column(c)) for c in np.flatnonzero(levels == SURE).tolist()}
    if len(suspects) > 1 or not is_calendar(*suspects.values()):
        _clear_sorted(levels, suspects, [thinned(other) for other in bystanders()], check)
    suspects = {c: own for c, own in suspects.items() if levels[c]}
    return Seriality(levels, evident & (levels > 0), _followers(suspects, check))


def _levels(check: SerialCheck, table: CodedTable) -> NDArray[np.int8]:
    # With more rows, any memory that matters is plain to see, and false alarms can be rarer.
    rarer, pvalues = min(1, 200 / table.rows), check.pvalues
    sure_below, doubtful_below = _SURE_BELOW * rarer, _DOUBTFUL_BELOW * np.sqrt(rarer)
    unproven = pvalues > _PROVEN_BELOW
    faint = unproven & (pvalues < doubtful_below)
    if _beyond_chance(table, faint, unproven.sum(), _DOUBTFUL_BELOW) or _share_a_pattern(
        table, check.by_lag, unproven
    ):
        # Faint memory that no column proves alone, such as a shared season, shows in them all.
        pvalues = np.minimum(pvalues, pattern_pvalues(check.by_lag, table.rows))
        sure_below, doubtful_below = doubtful_below, 5 * doubtful_below
    elif pvalues.min() > 0.2 / len(pvalues) ** 1.4 and not _beyond_chance(
        table, pvalues < sure_below, len(pvalues), _SURE_BELOW
    ):
        # Among many columns, a few look serial by chance.
        return np.zeros(len(pvalues), np.int8)
    levels: NDArray[np.int8] = (pvalues < doubtful_below).astype(np.int8) + (pvalues < sure_below)
    return levels


def _beyond_chance(table: CodedTable, flagged: Mask, among: int, chance: float) -> bool:
    """Whether so many columns are flagged. Those that repeat each other count as fewer."""

    def too_many(copies: float) -> bool:
        count = flagged.sum() / copies
        return bool(count > 0 and betainc(count, among / copies - count + 1, chance) < _TOO_MANY)

    # Two columns' autocorrelations go together as r², and their verdicts about as r⁴.
    return too_many(1) and too_many(1 + (among - 1) * _mean_correlation(table, flagged, power=4))


def _share_a_pattern(table: CodedTable, by_lag: Floats, columns: Mask) -> bool:
    """Whether these columns' autocorrelations add up to more than chance gives."""

    def shared(alike: float) -> bool:
        pooled = by_lag[columns].sum(axis=0) / np.sqrt(count * (1 + (count - 1) * alike))
        return bool(pattern_pvalues(pooled, table.rows) < _TOO_MANY)

    count = int(columns.sum())
    return count > 1 and shared(1 / table.rows) and shared(_mean_correlation(table, columns, 2))


def _mean_correlation(table: CodedTable, among: Mask, power: int) -> float:
    """Of r to this power, over the pairs of a sample of these columns and of the rows."""
    columns = np.flatnonzero(among)
    some = columns[:: len(columns) // _COMPARED + 1]
    codes = next(table.map_chunks(lambda codes, _: codes[some, :_COMPARED_ROWS].astype(np.float64)))
    codes -= codes.mean(axis=1, keepdims=True)
    codes /= np.maximum(np.linalg.norm(codes, axis=1, keepdims=True), 1e-9)
    return float(np.sum(np.triu(codes @ codes.T, 1) ** power) / max(comb(len(some), 2), 1))


def _clear_sorted(
    levels: NDArray[np.int8],
    suspects: dict[int, Column],
    bystanders: Sequence[Column],
    check: SerialCheck,
) -> None:
    """Where sorting explains most of the order, the columns that it explains are not serial."""
    likely = [own for c, own in suspects.items() if check.persistence[c] > 0.5]
    keys = sort_keys([*likely, *bystanders]) or mostly_grouped([*likely, *bystanders])
    rest = [c for c, own in suspects.items() if not any(own is key for key in keys)]
    if not keys or not rest:
        levels *= not (keys and (len(suspects) == 1 or _plainly_groups(keys[0])))
        return
    left, before = leftover(keys, [suspects[c] for c in rest]), check.persistence[rest]
    # A faint memory stays faint whatever is removed, so the keys must clearly explain some.
    halved = left.slight & (before > 0.2) & (left.persistence < before / 2)
    explained = left.slight & (~left.remembers | (halved.mean() >= 0.1))
    if explained.mean() >= 0.5 or (len(rest) <= 2 and _plainly_groups(keys[0])):
        levels[:] = 0
        levels[np.array(rest)[~left.slight]] = SURE


def _plainly_groups(key: Column) -> bool:
    """Regimes that never return to a level are rare, unless they have only two."""
    runs = 1 + int(np.count_nonzero(np.diff(key.values[~key.gaps()])))
    return not key.ordered and 2 < runs <= len(key.levels)


def _followers(suspects: dict[int, Column], check: SerialCheck) -> dict[int, Mask]:
    clocks = [c for c, own in suspects.items() if direction(own) and is_clock(own)]
    if not clocks:
        return {}
    calendars = [c for c in clocks if is_calendar(suspects[c])]
    # Clocks all tell the same time, so the finest speaks for them.
    finest = max(calendars or clocks, key=lambda c: np.count_nonzero(np.diff(suspects[c].values)))
    # Memory far beyond a column's drift would be left whatever the clock.
    hopeless = (check.persistence < 0.9) & (check.persistence - check.drift > 0.1)
    follows = check.recent > 0.01
    follows[list(suspects)] = False
    rest = [c for c, own in suspects.items() if not (c == finest or hopeless[c] or is_walk(own))]
    if rest:
        left = leftover([suspects[finest]], [suspects[c] for c in rest])
        follows[rest] = left.slight & ~left.remembers
    follows[calendars] = True
    others = follows.copy()
    # Only the finest was compared with the other clocks.
    others[clocks] = False
    return {c: follows if c == finest or c in calendars else others for c in clocks}
