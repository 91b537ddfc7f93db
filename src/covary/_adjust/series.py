"""The test for pairs of series: a null widened by their memory, for levels and for changes."""

from dataclasses import dataclass, replace

import numpy as np

from covary._adjust.reading import Reading
from covary._adjust.remembered import Remembered, Widened, places_among
from covary._adjust.serial_check import check_table
from covary._adjust.seriality import SURE, Seriality
from covary._pairs.tile import NO_NOTE, NO_SHAPE, Findings, Note, PairTest, Tile
from covary._stats.combine import either_reading
from covary._stats.corrections import Correction, adjust_sorted
from covary._types import Counts, Mask

# With less inflation than this, the levels have lost too little for changes to be worth a test.
_WORTH_CHANGES = 1.5
# Where one column is only doubtful, a plain p-value above this stands.
_HARMLESS = 0.1
_WANDERS = 10.0  # inflation
# Levels that are this clear describe a pair, even if its changes are clearer still.
_CLEAR = 1e-6
# Changes that are this far from looking serial keep the plain test.
_FORGETFUL = 0.3
_FEW_STEPS = 12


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
        stepwise = np.zeros(count, bool)
        steps, stepwise[columns] = reading.of_changes(columns)
        pvalues = check_table(steps.table, steps.method.rules.gaps_count).pvalues
        # The two ends of a burst are one event, though they are too few for the check to show it.
        doubted = stepwise[columns] | (pvalues <= max(_FORGETFUL, pvalues.min()))
        serial = columns[seriality.forced | doubted]
        changes = Remembered.of(steps, places_among(columns, count), serial)
        # Steps come singly, and the plain test knows of rare ones, unless they are so very few.
        profiles = (steps.table.profiles[c] for c in changes.positions[serial])
        changes.memory.lumps[[p.rows - p.counts.max() > _FEW_STEPS for p in profiles]] = 0
        return cls(seriality, levels, changes, stepwise)

    def test(self, alpha: float, lag: int) -> PairTest:
        changes = self.changes.test(alpha, lag) if self.changes else None
        places = self.levels.places
        wandering = (self.levels.memory.inflation[places] > _WANDERS) & (places >= 0)
        levels = self.levels.test(alpha, lag)
        return SeriesTest(self.seriality, levels, changes, self.stepwise, wandering)


@dataclass(frozen=True)
class SeriesTest:
    """A `PairTest`. It adds "plain_pvalue", and "changes": whether that reading spoke."""

    seriality: Seriality
    levels: Widened
    changes: Widened | None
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

    def _add_changes(self, changes: Widened, tile: Tile, found: Findings, pairs: Counts) -> None:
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
        # Where the controls fit the levels too poorly, only evident memory can excuse them.
        evident = self.seriality.evident
        change[np.isnan(level) & ~(evident[own.x] & evident[own.y])] = np.nan
        speak = ~np.isnan(change) & ~(level <= np.maximum(change, _CLEAR))
        found["pvalue"][pairs] = either_reading(level, change)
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
