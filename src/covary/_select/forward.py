"""Forward selection: a screen proposes the next column, and the test of `given=` judges it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from covary._adjust.reading import Reading
from covary._adjust.recode import recode
from covary._adjust.timeline import changes
from covary._select.additive import usual_terms
from covary._select.determination import scan_pairs
from covary._select.judge import conditional_pvalues
from covary._select.leaks import CERTAIN, possible_leaks
from covary._select.merit import Merits, merits
from covary._select.model import Model
from covary._select.redundant import stands_for
from covary._select.row_order import RowOrder
from covary._select.screen import Screen
from covary._table.classes import RANK_CLASSES
from covary._table.column import Column
from covary._types import Counts, Floats, Mask

_NO_COLUMN = -1
# The part of a step's level that goes to products with earlier choices.
_PRODUCTS_SHARE = 0.2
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
        self._table, self._columns = reading.table, reading.source.whole(reading.names)
        count = len(self._columns)
        self._screen = Screen(self._table, reading.source.workers.threads)
        self._open, self._keepers = np.arange(count) != target, np.full(count, _NO_COLUMN)
        alone = scan_pairs(order.test_alone(reading), np.flatnonzero(self._open), target)
        self._alone = {key: np.insert(values, target, np.nan) for key, values in alone.items()}
        self._model, self._marginal = self._read_target(may_be_classes)
        crowding = min(_CROWDING * np.log(count) / self._table.rows, 1) ** 2
        self._prior = crowding * self._marginal.clip(0)
        # A candidate that failed its test is tried again only below this screened p-value.
        self._retry_below, self._least_pvalue = np.ones(count), np.zeros(count)
        self._closest, self._closeness = np.zeros(count, int), np.zeros(count)
        self._explained, self._of_changes = 0.0, False

    def _read_target(self, may_be_classes: bool) -> tuple[Model, Floats]:
        """A few numbers may be labels, whose order means nothing."""
        column, codes = self._columns[self._target], self._table.column(self._target)
        readings, profile = [column], self._table.profiles[self._target]
        if may_be_classes and profile.type == "numeric" and 2 < profile.distinct <= RANK_CLASSES:
            readings.append(Column(column.name, "categorical", codes.astype(int), profile.labels()))
        models = [Model(reading, codes) for reading in readings]
        scored = [(model, self._merits(model).own.log_odds) for model in models]
        return max(scored, key=lambda both: np.maximum(both[1][self._open] - 5, 0).sum())

    def _merits(self, model: Model) -> Merits:
        return merits(self._screen, model.leftover, model.basis.freedom)

    @property
    def as_classes(self) -> bool:
        return self._model.target is not self._columns[self._target]

    @property
    def obstacle(self) -> str | None:
        """Why no candidate can be tested any more, if none can."""
        if self._model.unexplained < _ALL_EXPLAINED:
            return "the chosen columns determine the target"
        return "the chosen columns use up the rows" if self._model.basis.full else None

    @property
    def _can_go_on(self) -> bool:
        return bool(self._open.any()) and not self.obstacle

    @property
    def _first(self) -> bool:
        return bool(self._open.sum() == len(self._open) - 1)

    @property
    def _readings(self) -> int:
        """How many share the level of this step: the columns, and perhaps their changes."""
        wanders = self._order.series is not None and self._model.persistence > _WANDERS
        return 1 + (self._of_changes or wanders)

    def stand_ins(self, column: int) -> list[int]:
        """The unchosen columns that this chosen one all but determines."""
        return np.flatnonzero((self._keepers == column) & self._open).tolist()

    def significant_steps(self) -> Iterator[Step]:
        while self._can_go_on:
            found = self._merits(self._model)
            if not (choice := self._best_significant(found)):
                return
            yield self._take(*choice, found)

    def further_steps(self) -> Iterator[Step]:
        """Every candidate that is left, significant or not."""
        while self._can_go_on:
            found = self._merits(self._model)
            column = self._best(
                found.log_odds + self._prior + _PAST_THE_STOP * self._marginal.clip(0)
            )
            yield self._take(column, self._test(column, found), found)
        while self._open.any():
            self._close(column := self._best(self._marginal), self._open)
            yield self._step(column, 0.0, np.nan, np.nan, None)

    def in_changes(self) -> "Forward | None":
        """This search from here on among the changes, if what is left of the target wanders."""
        if not (self._order.series and self._can_go_on and self._readings > 1):
            return None
        steps = [changes(column) for column in self._columns]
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
            other._screen.remove(other._model.allow_for(np.diff(self._model.basis.terms)))
            other._explained = max(1 - other._model.unexplained, 0)
        return other

    def _best_significant(self, found: Merits) -> tuple[int, float] | None:
        level = self._alpha / self._open.sum()
        rough = self._alone["pvalue"] if self._first else found.pvalue
        limit = level if self._first else np.minimum(_LENIENCY * level, self._retry_below)
        for column in self._worth_a_test(self._open & (rough <= limit), found).tolist():
            if (pvalue := self._test(column, found)) <= level:
                return column, pvalue
            self._retry_below[column] = rough[column] / 10 or -1
        return None

    def _worth_a_test(self, hopeful: Mask, found: Merits) -> Counts:
        columns = np.flatnonzero(hopeful)
        columns = columns[np.argsort(-(found.log_odds + self._prior)[columns], kind="stable")]
        best, rest = np.split(columns, [_MOST_TESTS])
        # The screen takes rows as independent, so unrelated series may crowd its best places.
        clearest = rest[self._alone["pvalue"][rest].argsort(kind="stable")]
        return np.append(best, clearest[: _MOST_TESTS * bool(self._order.series)])

    def _best(self, scores: Floats) -> int:
        """Twins of the chosen columns come last."""
        fresh = self._open & (self._keepers == _NO_COLUMN)
        return int(np.where(fresh if fresh.any() else self._open, scores, -np.inf).argmax())

    def _test(self, column: int, found: Merits) -> float:
        own = self._alone["pvalue"][column] if self._first else self._test_given(column, found)
        return float(np.minimum(self._readings * np.maximum(own, self._least_pvalue[column]), 1))

    def _test_given(self, column: int, found: Merits) -> float:
        model, products = self._model, self._model.leftover.products
        targets, shares = [model.target], [1 - _PRODUCTS_SHARE * bool(len(products))]
        if found.joint[column] > max(found.own.log_odds[column] - 2, 0):
            targets.append(Column("product", "numeric", products[found.product[column]]))
            shares.append(_PRODUCTS_SHARE / len(products))
        close = self._columns[self._closest[column]] if self._closeness[column] > 0.1 else None
        pvalues = conditional_pvalues(
            self._reading, self._order, self._columns[column], targets, model.basis, close
        )
        return float(np.fmin.reduce(pvalues / shares))

    def _take(self, column: int, pvalue: float, found: Merits) -> Step:
        model, screen, table = self._model, self._screen, self._table
        before, adjusted = model.unexplained, float(np.minimum(pvalue * self._open.sum(), 1))
        joint = adjusted <= self._alpha and found.joint[column] > found.own.log_odds[column]
        partner = model.leftover.partners[found.product[column]] if joint else None
        known = self._columns[column], table.column(column), screen.first_feature(column)
        # A column that matters is fitted generously, so that its twins find nothing left.
        terms = max(found.own.terms[column], usual_terms(table.rows) * (adjusted <= self._alpha))
        held = screen.remove(model.add(column, *known, terms))
        if table.ordered[column]:
            self._closest[held > self._closeness] = column
            self._closeness = np.maximum(self._closeness, held)
        self._close(column, (screen.first_feature_left < 0.5) | ~table.ordered)
        gain = max(before - model.unexplained, 0.0) if np.isfinite(pvalue) else 0.0
        return self._step(column, gain, pvalue, adjusted, partner)

    def _step(
        self, column: int, gain: float, pvalue: float, adjusted: float, partner: int | None
    ) -> Step:
        self._explained += gain
        figures = gain, self._explained, self._alone["strength"][column], pvalue, adjusted
        return Step(column, *figures, partner, self._of_changes)

    def _close(self, column: int, suspects: Mask) -> None:
        """Mark the column as chosen, and as the keeper of its twins among the `suspects`."""
        self._open[column] = False
        near = np.flatnonzero(suspects & self._open & (self._keepers == _NO_COLUMN))
        twins = stands_for(self._table, np.full(len(near), column), near, self._order.changes)
        self._keepers[near[twins]] = column

    def leaks(self, chosen: Counts) -> Counts:
        found = possible_leaks(self._table, chosen, self._target)
        return found[self._alone["pvalue"][found] < CERTAIN] if self._order.series else found
