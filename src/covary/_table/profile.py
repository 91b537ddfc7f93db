"""The first step of a scan: what each column is, and which classes its values fall into."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from covary._errors import InputError
from covary._table.classes import MOST_LEVELS, ClassRule, each_value
from covary._table.column import Column, ColumnType, show_value
from covary._table.groups import map_columns
from covary._table.parts import Parts
from covary._table.source import Source
from covary._table.tally import LevelTally, Tally
from covary._types import Counts, Floats

_ID_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$")
UNIQUE_SHARE = 0.9
# Read in chunks, a longer column may have too many values to tell if a few of them repeat.
_LONG_COLUMN = 100_000
_FEWEST_COUNTER_ROWS = 10
_CALENDAR_YEARS = (1500, 2200)


@dataclass(frozen=True)
class Rules:
    classes: ClassRule
    gaps_count: bool = False  # being missing is a value
    keep: Collection[str] = ()  # never taken for identifiers
    finite_for: str | None = None  # the method, if it cannot take an infinity
    levels_kept: tuple[ColumnType, ...] = ("boolean",)


@dataclass(frozen=True)
class Profile:
    name: str
    type: ColumnType
    distinct: int
    missing: int
    rows: int
    skipped: str | None = None
    note: str | None = None
    # Rows in each class. Missing values have one more class, after these.
    counts: Counts = field(default_factory=lambda: np.zeros(0, np.int64))
    # The least and greatest value in each class of an ordered column.
    lows: Floats = field(default_factory=lambda: np.zeros(0))
    highs: Floats = field(default_factory=lambda: np.zeros(0))
    # An ordinal column's levels, or each class's level. A last class with none pools the rest.
    levels: Sequence[str] = ()

    @property
    def ordered(self) -> bool:
        return self.type != "categorical"

    def labels(self, digits: int = 4) -> list[str]:
        """A name for each class, in the column's own terms."""
        if not self.ordered:
            return [*self.levels, "(other)"][: len(self.counts)]
        while True:
            labels = [self._span(*ends, digits) for ends in zip(self.lows, self.highs, strict=True)]
            if len(set(labels)) == len(labels) or digits >= 17:
                return labels
            digits += 1

    def _span(self, low: float, high: float, digits: int) -> str:
        ends = (show_value(end, self.type, self.levels, digits) for end in (low, high))
        return " to ".join(dict.fromkeys(ends))


def profile_source(source: Source, rules: Rules) -> list[Profile]:
    if isinstance(source.chunks, Parts):
        from covary._table.tall.steps import profile_parts

        return profile_parts(source.chunks, rules)
    (columns,) = source.chunks()
    return map_columns(
        lambda _, column: profile_column(column, rules), columns, source.workers, "Profiling"
    )


def profile_column(column: Column, rules: Rules) -> Profile:
    return profile_tally(column, (Tally if column.ordered else LevelTally).of(column), rules)


def profile_tally(column: Column, tally: Tally | LevelTally, rules: Rules) -> Profile:
    """The column's values are not looked at."""
    rows = tally.present + tally.missing
    facts = (column.name, column.type, tally.distinct, tally.missing, rows)
    if column.type == "other":
        return Profile(column.name, column.type, 0, 0, rows, skipped=column.note)
    if reason := reason_to_skip(column, tally, rules):
        return Profile(*facts, skipped=reason, note=column.note)
    if isinstance(tally, LevelTally):
        counts, pooled = tally.counts, tally.distinct - len(tally.levels)
        if pooled:
            counts = np.append(counts, tally.present - counts.sum())
        note = f"the {pooled:,} rarest levels are pooled" if pooled else column.note
        return Profile(*facts, note=note, counts=counts, levels=tally.levels)
    starts = class_starts(column, tally, rules)
    ends = np.concatenate([starts[1:], [len(tally.values)]])
    return Profile(
        *facts,
        skipped=None if len(starts) + (rules.gaps_count and tally.missing) > 1 else "one class",
        note=column.note,
        counts=np.add.reduceat(tally.counts, starts),
        lows=tally.values[starts],
        highs=tally.values[ends - 1],
        levels=column.levels,
    )


def class_starts(column: Column, tally: Tally, rules: Rules) -> Counts:
    if rules.finite_for and np.isinf(tally.values[[0, -1]]).any():
        raise InputError(
            f"Column {column.name!r} holds an infinity, which {rules.finite_for} cannot use. "
            "Replace it, or use the adaptive method, which ranks it."
        )
    starts = (each_value if column.type in rules.levels_kept else rules.classes)(tally)
    if len(starts) > MOST_LEVELS:
        raise InputError(
            f"Column {column.name!r} would have {len(starts):,} classes, and the limit is "
            f"{MOST_LEVELS:,}. Lower factor or bins."
        )
    return starts


def reason_to_skip(column: Column, tally: Tally | LevelTally, rules: Rules) -> str | None:
    if tally.distinct == 0:
        return "empty"
    if tally.distinct == 1 and not (rules.gaps_count and tally.missing):
        return "constant"
    if tally.distinct > 1 and column.name not in rules.keep and _is_identifier(column, tally):
        return "identifier"
    return None


def _is_identifier(column: Column, tally: Tally | LevelTally) -> bool:
    nearly_unique = tally.distinct > UNIQUE_SHARE * tally.present
    if isinstance(tally, LevelTally):
        return nearly_unique
    if column.type != "numeric" or tally.distinct < _FEWEST_COUNTER_ROWS or tally.missing:
        return False
    low, high = float(tally.values[0]), float(tally.values[-1])
    # Only the set of values is looked at, so that the order of the rows cannot matter.
    counter = high - low == tally.present - 1
    years = _CALENDAR_YEARS[0] <= low and high <= _CALENDAR_YEARS[1]
    if not ((counter and not years) or _ID_NAME.search(column.name)):
        return False
    unique = nearly_unique if tally.present > _LONG_COLUMN else tally.distinct == tally.present
    return unique and tally.whole
