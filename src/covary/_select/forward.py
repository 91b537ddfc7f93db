"""Forward selection: a screen proposes the next column, and the test of `given=` judges it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from covary._adjust.reading import Reading
from covary._adjust.recode import recode
from covary._adjust.timeline import changes
from covary._select.determination import scan_pairs
from covary._select.judge import pvalue_given
from covary._select.leaks import CERTAIN, possible_leaks
from covary._select.redundant import stands_for
from covary._select.row_order import RowOrder
from covary._select.stage import first_stage
from covary._types import Counts, Floats, Mask

_NO_COLUMN = -1
# The screen's p-values are rough, so those this many times too large are still tested.
_LENIENCY = 4
_MOST_TESTS = 20  # at one step
_ALL_EXPLAINED = 1e-6
# What a column says alone counts too: by (this x log(columns) / rows)², since with few rows for
# many columns its merit given others is mostly noise; and by so much more once none is significant.
_CROWDING = 8.0
_PAST_THE_STOP = 0.3
# Above this correlation with the previous row, a series varies more than its changes do.
_WANDERS = 0.5


@dataclass(frozen=True)
class Step:
    column: int
    gain: float
    explained: float
    strength: float
    pvalue: float  # NaN if too little was left to test
    adjusted_pvalue: float
    partner: int | None  # an earlier choice, if it is their product that adds most
    changes: bool  # the figures are those of the changes from row to row


class Forward:
    """The search in one reading of a table, which is in memory. The target has no gaps."""

    def __init__(
        self, reading: Reading, order: RowOrder, target: int, alpha: float, may_be_classes: bool
    ) -> None:
        self._reading, self._order, self._target, self._alpha = reading, order, target, alpha
        count = len(reading.names)
        self._open, self._keepers = np.arange(count) != target, np.full(count, _NO_COLUMN)
        alone = scan_pairs(order.test_alone(reading), np.flatnonzero(self._open), target)
        self._alone = {key: np.insert(values, target, np.nan) for key, values in alone.items()}
        self._stage = first_stage(reading, target, may_be_classes)
        self.as_classes = self._stage.model.target is not self._stage.columns[target]
        self._marginal = self._stage.merits.own.log_odds
        crowding = min(_CROWDING * np.log(count) / reading.table.rows, 1) ** 2
        self._prior = crowding * self._marginal.clip(0)
        # A candidate that failed its test is tried again only below this screened p-value.
        self._retry_below, self._least_pvalue = np.ones(count), np.zeros(count)
        self._tested: dict[int, float] = {}  # at this stage
        self._explained, self._of_changes = 0.0, False

    @property
    def obstacle(self) -> str | None:
        """Why no candidate can be tested any more, if none can."""
        if self._stage.model.unexplained < _ALL_EXPLAINED:
            return "the chosen columns determine the target"
        return "the chosen columns use up the rows" if self._stage.model.basis.full else None

    def significant_steps(self) -> Iterator[Step]:
        while self._can_go_on and (step := self._best_significant()):
            yield step

    def further_steps(self) -> Iterator[Step]:
        """Every candidate that is left, significant or not."""
        prior = self._prior + _PAST_THE_STOP * self._marginal.clip(0)
        while self._can_go_on:
            yield self._take(self._best(self._stage.merits.log_odds + prior))
        while self._open.any():
            self._close(column := self._best(self._marginal), self._open)
            yield self._step(column, 0.0, np.nan, np.nan, None)

    def in_changes(self) -> "Forward | None":
        """This search from here on among the changes, if what is left of the target wanders."""
        if not (self._order.series and self._can_go_on and self._readings > 1):
            return None
        steps = [changes(column) for column in self._stage.columns]
        table = recode(steps, self._reading.method.rules)
        if table.sizes[self._target] < 2:
            return None
        reading = replace(self._reading, source=self._reading.source.holding(steps), table=table)
        order = RowOrder.always(reading, self._target)
        other = Forward(reading, order, self._target, self._alpha, may_be_classes=False)
        other._open, other._keepers, other._of_changes = self._open, self._keepers, True
        # As in a scan, rare steps may share only the borders of their blocks, so they can confirm
        # a link but not reveal one.
        stepwise = self._order.series.stepwise
        other._least_pvalue = self._alone["plain_pvalue"] * (stepwise | stepwise[self._target])
        if not self._first:
            other._stage = other._stage.with_terms(np.diff(self._stage.model.basis.terms))
            other._explained = max(1 - other._stage.model.unexplained, 0)
        return other

    def stand_ins(self, column: int) -> list[int]:
        """The unchosen columns that this chosen one all but determines."""
        return np.flatnonzero((self._keepers == column) & self._open).tolist()

    def leaks(self, chosen: Counts) -> Counts:
        found = possible_leaks(self._stage.table, chosen, self._target)
        return found[self._alone["pvalue"][found] < CERTAIN] if self._order.series else found

    @property
    def _can_go_on(self) -> bool:
        return bool(self._open.any()) and not self.obstacle

    @property
    def _first(self) -> bool:
        return bool(self._open.sum() == len(self._open) - 1)

    @property
    def _readings(self) -> int:
        """How many share the level of this step: the columns, and perhaps their changes."""
        wanders = self._order.series is not None and self._stage.model.persistence > _WANDERS
        return 1 + (self._of_changes or wanders)

    def _best_significant(self) -> Step | None:
        level = self._alpha / self._open.sum()
        rough = self._alone["pvalue"] if self._first else self._stage.merits.pvalue
        limit = level if self._first else np.minimum(_LENIENCY * level, self._retry_below)
        for column in self._worth_a_test(self._open & (rough <= limit)).tolist():
            if self._test(column) <= level:
                return self._take(column)
            self._retry_below[column] = rough[column] / 10 or -1
        return None

    def _worth_a_test(self, hopeful: Mask) -> Counts:
        columns, scores = np.flatnonzero(hopeful), self._stage.merits.log_odds + self._prior
        best, rest = np.split(columns[np.argsort(-scores[columns], kind="stable")], [_MOST_TESTS])
        # The screen takes rows as independent, so unrelated series may crowd its best places.
        clearest = rest[self._alone["pvalue"][rest].argsort(kind="stable")]
        return np.append(best, clearest[: _MOST_TESTS * bool(self._order.series)])

    def _best(self, scores: Floats) -> int:
        """Twins of the chosen columns come last."""
        fresh = self._open & (self._keepers == _NO_COLUMN)
        return int(np.where(fresh if fresh.any() else self._open, scores, -np.inf).argmax())

    def _test(self, column: int) -> float:
        if column not in self._tested:
            given = partial(pvalue_given, self._reading, self._order, self._stage)
            own = self._alone["pvalue"][column] if self._first else given(column)
            shared = self._readings * np.maximum(own, self._least_pvalue[column])
            self._tested[column] = float(np.minimum(shared, 1))
        return self._tested[column]

    def _take(self, column: int) -> Step:
        before, found, pvalue = self._stage.model, self._stage.merits, self._test(column)
        adjusted = float(np.minimum(pvalue * self._open.sum(), 1))
        joint = adjusted <= self._alpha and found.joint[column] > found.own.log_odds[column]
        partner = before.leftover.partners[found.product[column]] if joint else None
        self._stage = after = self._stage.with_column(column, adjusted <= self._alpha)
        self._close(column, (after.screen.first_feature_left < 0.5) | ~after.table.ordered)
        gain = 0.0 if np.isnan(pvalue) else max(before.unexplained - after.model.unexplained, 0.0)
        return self._step(column, gain, pvalue, adjusted, partner)

    def _step(
        self, column: int, gain: float, pvalue: float, adjusted: float, partner: int | None
    ) -> Step:
        self._explained += gain
        figures = gain, self._explained, self._alone["strength"][column], pvalue, adjusted
        return Step(column, *figures, partner, self._of_changes)

    def _close(self, column: int, suspects: Mask) -> None:
        """Mark the column as chosen, and as the keeper of its twins among the `suspects`."""
        self._open[column], self._tested = False, {}
        near = np.flatnonzero(suspects & self._open & (self._keepers == _NO_COLUMN))
        twins = stands_for(self._stage.table, np.full(len(near), column), near, self._order.changes)
        self._keepers[near[twins]] = column
