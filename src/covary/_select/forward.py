"""Forward selection: a screen proposes the next column, and the test of `given=` judges it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from covary._select.additive import usual_terms
from covary._select.determination import scan_pairs
from covary._select.judge import conditional_pvalues
from covary._select.merit import Merits, merits
from covary._select.model import Model
from covary._select.redundant import stands_for
from covary._select.screen import Screen
from covary._table.classes import RANK_CLASSES
from covary._table.column import Column
from covary._table.encode import CodedTable
from covary._types import Floats

NO_COLUMN = -1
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


@dataclass(frozen=True)
class Step:
    column: int
    gain: float
    strength: float
    pvalue: float  # NaN if too little was left to test
    adjusted_pvalue: float
    partner: int | None  # an earlier choice, if it is their product that adds most


class Forward:
    """`columns` are the values behind the table, and the target has no gaps."""

    def __init__(
        self,
        columns: Sequence[Column],
        table: CodedTable,
        target: int,
        alpha: float,
        threads: int,
        may_be_classes: bool,
    ) -> None:
        self._columns, self._table, self._alpha = columns, table, alpha
        self._screen, self._open = Screen(table, threads), np.arange(len(columns)) != target
        others = np.flatnonzero(self._open)
        alone = scan_pairs(table, others, np.full(len(others), target), gaps_count=True)
        self._alone = {key: np.insert(values, target, np.nan) for key, values in alone.items()}
        self._model, self._marginal = self._read_target(target, may_be_classes)
        self.as_classes = self._model.target is not columns[target]
        # A candidate that failed its test is tried again only below this screened p-value.
        self._retry_below = np.ones(len(columns))
        self._closest, self._closeness = np.zeros(len(columns), int), np.zeros(len(columns))
        self._keepers = np.full(len(columns), NO_COLUMN)
        self._first = True
        crowding = min(_CROWDING * np.log(len(columns)) / table.rows, 1) ** 2
        self._prior = crowding * self._marginal.clip(0)

    def _read_target(self, target: int, may_be_classes: bool) -> tuple[Model, Floats]:
        """A few numbers may be labels, whose order means nothing."""
        column, codes = self._columns[target], self._table.column(target)
        readings, profile = [column], self._table.profiles[target]
        if may_be_classes and profile.type == "numeric" and 2 < profile.distinct <= RANK_CLASSES:
            readings.append(Column(column.name, "categorical", codes.astype(int), profile.labels()))
        models = [Model(reading, codes) for reading in readings]
        scored = [(model, self._merits(model).own.log_odds) for model in models]
        return max(scored, key=lambda both: np.maximum(both[1][self._open] - 5, 0).sum())

    def _merits(self, model: Model) -> Merits:
        return merits(self._screen, model.leftover, model.basis.freedom)

    @property
    def obstacle(self) -> str | None:
        """Why no candidate can be tested any more, if none can."""
        if self._model.unexplained < _ALL_EXPLAINED:
            return "the chosen columns determine the target"
        return "the chosen columns use up the rows" if self._model.basis.full else None

    def stand_ins(self, column: int) -> list[int]:
        """The unchosen columns that this chosen one all but determines."""
        return np.flatnonzero((self._keepers == column) & self._open).tolist()

    def steps(self, beyond_significant: bool) -> Iterator[Step]:
        while self._open.any() and not self.obstacle:
            found = self._merits(self._model)
            if choice := self._best_significant(found):
                yield self._take(*choice, found)
            elif beyond_significant:
                column = self._best(
                    found.log_odds + self._prior + _PAST_THE_STOP * self._marginal.clip(0)
                )
                yield self._take(column, self._test(column, found), found)
            else:
                return
        while self._open.any() and beyond_significant:
            self._close(column := self._best(self._marginal), self._open)
            yield Step(column, 0.0, self._alone["strength"][column], np.nan, np.nan, None)

    def _best_significant(self, found: Merits) -> tuple[int, float] | None:
        level = self._alpha / self._open.sum()
        rough = self._alone["pvalue"] if self._first else found.pvalue
        limit = level if self._first else np.minimum(_LENIENCY * level, self._retry_below)
        hopeful = np.flatnonzero(self._open & (rough <= limit))
        order = np.argsort(-(found.log_odds + self._prior)[hopeful], kind="stable")
        for column in hopeful[order[:_MOST_TESTS]]:
            if (pvalue := self._test(column, found)) <= level:
                return int(column), pvalue
            self._retry_below[column] = rough[column] / 10 or -1
        return None

    def _best(self, scores: Floats) -> int:
        """Twins of the chosen columns come last."""
        fresh = self._open & (self._keepers == NO_COLUMN)
        return int(np.where(fresh if fresh.any() else self._open, scores, -np.inf).argmax())

    def _test(self, column: int, found: Merits) -> float:
        if self._first:
            return float(self._alone["pvalue"][column])
        model, products = self._model, self._model.leftover.products
        targets, shares = [model.target], [1 - _PRODUCTS_SHARE * bool(len(products))]
        if found.joint[column] > max(found.own.log_odds[column] - 2, 0):
            targets.append(Column("product", "numeric", products[found.product[column]]))
            shares.append(_PRODUCTS_SHARE / len(products))
        close = self._columns[self._closest[column]] if self._closeness[column] > 0.1 else None
        pvalues = conditional_pvalues(self._columns[column], targets, model.basis, close)
        return float(np.minimum(np.fmin.reduce(pvalues / shares), 1))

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
        return Step(column, gain, self._alone["strength"][column], pvalue, adjusted, partner)

    def _close(self, column: int, suspects: np.ndarray) -> None:
        """Mark the column as chosen, and as the keeper of its twins among the `suspects`."""
        self._open[column] = self._first = False
        near = np.flatnonzero(suspects & self._open & (self._keepers == NO_COLUMN))
        self._keepers[near[stands_for(self._table, np.full(len(near), column), near)]] = column
