"""The test for pairs of series: a null widened by their memory, for levels and for changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from covary._adjust.memory import Memory
from covary._adjust.reading import Reading
from covary._adjust.serial_check import check_table
from covary._adjust.seriality import SURE, Seriality
from covary._adjust.sorting import thinned
from covary._adjust.widening import Widening
from covary._pairs.adaptive import CORNER_BANDS
from covary._pairs.tile import NO_NOTE, NO_SHAPE, Findings, Note, PairTest, Tile
from covary._stats.combine import combine
from covary._stats.corrections import Correction, adjust_sorted
from covary._table.source import Source
from covary._types import Counts, Floats, Mask

# With less inflation than this, the levels have lost too little for changes to be worth a test.
_WORTH_CHANGES = 1.5
# Where one column is only doubtful, a plain p-value above this stands.
_HARMLESS = 0.1
_WANDERS = 10.0  # inflation
# Levels that are this clear describe a pair, even if its changes are clearer still.
_CLEAR = 1e-6
# Changes that are this far from looking serial keep the plain test.
_FORGETFUL = 0.3
_ONE_AT_A_TIME = 5_000_000  # rows, from which each thread's column would take much memory


@dataclass(frozen=True)
class Remembered:
    """Some of a scan's columns in one reading, with their memory."""

    reading: Reading
    positions: Counts  # in the reading, for each column of the scan
    memory: Memory
    places: Counts  # in the memory, for each column of the scan; -1 if it is not there

    @classmethod
    def of(cls, reading: Reading, positions: Counts, columns: Counts) -> "Remembered":
        table, own = reading.table, positions[columns].tolist()
        threads = reading.source.workers.threads if table.rows < _ONE_AT_A_TIME else 1
        scores = reading.method.scores(table, own)
        memory = Memory.of(scores, lambda c: table.column(own[c]), table.rows, threads)
        return cls(reading, positions, memory, _places(columns, len(positions)))

    def test(self, alpha: float, lag: int) -> "_Widened":
        method, rows = self.reading.method, self.reading.table.rows
        inner = self.reading.test(alpha, lag)
        own = self.positions, self.memory, self.places
        return _Widened(inner, *own, method.zscores, method.is_kernel, rows, lag)


def _places(columns: Counts, count: int) -> Counts:
    places = np.full(count, -1)
    places[columns] = np.arange(len(columns))
    return places


def _is_stepwise(source: Source, name: str) -> bool:
    column = thinned(source.whole([name])[0])
    return not column.ordered or bool(np.mean(column.values[1:] == column.values[:-1]) > 0.5)


@dataclass(frozen=True)
class Series:
    seriality: Seriality
    levels: Remembered
    changes: Remembered | None
    stepwise: Mask  # for each column of the scan: it seldom changes, or is categorical

    @classmethod
    def of(cls, reading: Reading, seriality: Seriality, target: int | None) -> "Series | None":
        """None if no pair is a pair of series."""
        if not len(columns := seriality.involved(target)):
            return None
        count = len(seriality.levels)
        levels = Remembered.of(reading, np.arange(count), columns)
        lasting = levels.memory.inflation > _WORTH_CHANGES
        columns = columns[lasting & (seriality.levels[columns] == SURE)]
        if len(columns) < 2:
            return cls(seriality, levels, None, np.zeros(count, bool))
        steps, stepwise, names = reading.of_changes(columns), np.zeros(count, bool), reading.names
        stepwise[columns] = [_is_stepwise(reading.source, names[c]) for c in columns]
        pvalues = check_table(steps.table, steps.method.rules.gaps_count).pvalues
        # The two ends of a burst are one event, though they are too few for the check to show it.
        doubted = stepwise[columns] | (pvalues <= max(_FORGETFUL, pvalues.min()))
        serial = columns[seriality.forced | doubted]
        changes = Remembered.of(steps, _places(columns, count), serial)
        return cls(seriality, levels, changes, stepwise)

    def test(self, alpha: float, lag: int) -> PairTest:
        changes = self.changes.test(alpha, lag) if self.changes else None
        places = self.levels.places
        wandering = (self.levels.memory.inflation[places] > _WANDERS) & (places >= 0)
        levels = self.levels.test(alpha, lag)
        return SeriesTest(self.seriality, levels, changes, self.stepwise, wandering)


@dataclass(frozen=True)
class _Widened:
    test: PairTest
    positions: Counts
    memory: Memory
    places: Counts
    published: Callable[[Findings], Floats] | None
    lopsided: bool
    rows: int
    lag: int

    def plain(self, tile: Tile, corners: bool) -> Findings:
        x, y = self.positions[tile.x], self.positions[tile.y]
        found = self.test(replace(tile, x=x, y=y, corners=corners))
        if corners and self.published:
            z, ones = self.published(found), np.ones(len(x))
            found["corners"] = np.nan_to_num([z, found["pvalue"], ones])[..., None]
        return found

    def widen(self, tile: Tile, found: Findings, pairs: Counts) -> Floats:
        """Raise these pairs' p-values in place. Returns their inflation."""
        z, plain, weights = found["corners"][:, pairs]
        x, y = self.places[tile.x[pairs]], self.places[tile.y[pairs]]
        corners = np.zeros((1, 2), np.int64) if self.published else CORNER_BANDS
        shared = found["n"][pairs] / (self.rows - abs(self.lag))
        widening = Widening.of(self.memory, x, y, corners, shared, self.lag / self.rows)
        if self.published:
            # Equal-width classes are rare at the ends, and a few visits there carry their memory.
            narrow = widening._replace(rank=np.sqrt(widening.rank))
            widening = widening.lopsided() if self.lopsided else narrow
        pvalues = np.maximum(plain, widening.pvalues(z))
        combined = combine(pvalues, weights * ~np.isnan(widening.dims), float(len(corners) > 1))
        found["pvalue"][pairs] = np.maximum(found["pvalue"][pairs], combined)
        return widening.inflation[:, 0]


@dataclass(frozen=True)
class SeriesTest:
    """A `PairTest`. It adds "plain_pvalue", and "changes": whether that reading spoke."""

    seriality: Seriality
    levels: _Widened
    changes: _Widened | None
    stepwise: Mask
    wandering: Mask

    @property
    def tile_side(self) -> int:
        return self.levels.test.tile_side

    def __call__(self, tile: Tile) -> Findings:
        kinds = self.seriality.of_pairs(tile.x, tile.y)
        # The levels of wandering series look dependent and are not, so their shapes can wait.
        wait = tile.shapes_up_to < 1 and self.wandering[tile.x].mean() > 0.5
        found = self.levels.plain(
            replace(tile, shapes_up_to=0) if wait else tile, bool(kinds.any())
        )
        found |= {"plain_pvalue": found["pvalue"].copy(), "changes": np.zeros(len(kinds), bool)}
        pairs = np.flatnonzero((kinds == SURE) | ((kinds > 0) & (found["pvalue"] <= _HARMLESS)))
        if len(pairs):
            inflation = self.levels.widen(tile, found, pairs)
            found["note"][(kinds == SURE) & (found["note"] == NO_NOTE)] = Note.LEVELS.code
            if self.changes:
                both = np.minimum(*self.changes.positions[[tile.x[pairs], tile.y[pairs]]]) >= 0
                self._add_changes(
                    self.changes, tile, found, pairs[both & (inflation > _WORTH_CHANGES)]
                )
        found.pop("corners", None)
        return found

    def _add_changes(self, changes: _Widened, tile: Tile, found: Findings, pairs: Counts) -> None:
        if not len(pairs):
            return
        own = replace(tile, x=tile.x[pairs], y=tile.y[pairs])
        steps = changes.plain(own, corners=True)
        if len(serial := np.flatnonzero(np.minimum(*changes.places[[own.x, own.y]]) >= 0)):
            changes.widen(own, steps, serial)
        level, change = found["pvalue"][pairs], steps["pvalue"]
        # Columns that move in rare steps may share only the borders of their blocks, so their
        # changes can confirm a link but not reveal one.
        stepwise = self.stepwise[own.x] | self.stepwise[own.y]
        change = np.where(stepwise, np.maximum(change, found["plain_pvalue"][pairs]), change)
        # Where the controls fit the levels too poorly, only wandering can excuse them.
        change[np.isnan(level) & ~(self.wandering[own.x] & self.wandering[own.y])] = np.nan
        speak = ~np.isnan(change) & ~(level <= np.maximum(change, _CLEAR))
        found["pvalue"][pairs] = np.minimum(
            (2 - np.isnan(level + change)) * np.fmin(level, change), 1
        )
        found["note"][pairs[speak]] = Note.CHANGES.code
        describe = found["changes"][pairs] = speak & ~stepwise & (not changes.published)
        for key in ("strength", "shape", "n") if describe.any() else ():
            found[key][pairs[describe]] = steps[key][describe]
        if "shape" in found and (changes.published or tile.shapes_up_to == 1):
            lacking = speak & (found["shape"][pairs] == NO_SHAPE)
            found["shape"][pairs[lacking]] = steps["shape"][lacking]


def note_changed_verdicts(
    findings: Findings, tested: int, correction: Correction, alpha: float
) -> None:
    """Say so where taking the rows as independent would have led to the other verdict."""
    plain = findings.pop("plain_pvalue")
    order = np.flatnonzero(plain <= alpha)
    order = order[plain[order].argsort()]
    as_rows = np.zeros(len(plain), bool)
    as_rows[order] = adjust_sorted(plain[order], max(tested, len(order), 1), correction) <= alpha
    as_series, differs = findings["adjusted_pvalue"] <= alpha, findings["pvalue"] > plain
    findings["note"][as_rows & ~as_series & differs] = Note.ONLY_AS_ROWS.code
    findings["note"][~as_rows & as_series & (findings["pvalue"] < plain)] = Note.ONLY_AS_SERIES.code
