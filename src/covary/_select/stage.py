"""Where a search stands: the fit to the chosen columns, and each candidate's merit given them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covary._adjust.reading import Reading
from covary._select.additive import usual_terms
from covary._select.merit import Merits, merits
from covary._select.model import Model
from covary._select.screen import Screen
from covary._table.classes import RANK_CLASSES
from covary._table.column import Column
from covary._table.encode import CodedTable
from covary._types import Counts, Floats, Singles

_RESEMBLES = 0.1  # a share of a column's first feature


@dataclass(frozen=True)
class Stage:
    columns: Sequence[Column]
    table: CodedTable
    model: Model
    screen: Screen
    closest: Counts  # for each column, the chosen one that holds most of it
    closeness: Floats

    @cached_property
    def merits(self) -> Merits:
        return merits(self.screen, self.model)

    def resembled_by(self, column: int) -> Column | None:
        return self.columns[self.closest[column]] if self.closeness[column] > _RESEMBLES else None

    def with_column(self, column: int, significant: bool) -> "Stage":
        # A column that matters is fitted generously, so that its twins find nothing left.
        size = max(self.merits.own.terms[column], usual_terms(self.table.rows) * significant)
        known = self.columns[column], self.table.column(column), self.screen.first_feature(column)
        after = self._refitted(self.model.with_column(column, *known, size))
        held = self.screen.first_feature_left - after.screen.first_feature_left
        held *= self.table.ordered[column]
        closest = np.where(held > self.closeness, column, self.closest)
        return replace(after, closest=closest, closeness=np.maximum(self.closeness, held))

    def with_terms(self, terms: Singles) -> "Stage":
        return self._refitted(self.model.with_terms(terms))

    def _refitted(self, model: Model) -> "Stage":
        screen = self.screen.without(model.basis.terms[len(self.model.basis.terms) :])
        return replace(self, model=model, screen=screen)


def first_stage(reading: Reading, target: int, may_be_classes: bool) -> Stage:
    """A target of a few numbers may hold labels. It is read in the way that has more evidence."""
    table, columns = reading.table, reading.source.whole(reading.names)
    screen, codes = Screen(table, reading.source.workers.threads), table.column(target)
    forms, profile = [columns[target]], table.profiles[target]
    if may_be_classes and profile.type == "numeric" and 2 < profile.distinct <= RANK_CLASSES:
        forms.append(Column(profile.name, "categorical", codes.astype(int), profile.labels()))

    def evidence(stage: Stage) -> float:
        return float(np.maximum(np.delete(stage.merits.own.log_odds, target) - 5, 0).sum())

    nothing = np.zeros(len(columns), int), np.zeros(len(columns))
    stages = (Stage(columns, table, Model.of(form, codes), screen, *nothing) for form in forms)
    return max(stages, key=evidence)
