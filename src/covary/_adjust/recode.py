"""Coding columns that were made from the user's: residuals and changes."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from covary._table.column import Column, ColumnType
from covary._table.encode import CodedTable, Codes, encode
from covary._table.profile import Profile, Rules, profile_column
from covary._threads import thread_map


def difference_type(column: Column) -> ColumnType:
    return "duration" if column.type in ("date", "duration") else "numeric"


def recode(columns: Iterable[Column], rules: Rules, threads: int = 1) -> CodedTable:
    """No column is skipped, so positions stay: one with nothing to test gets a single class."""

    def code(column: Column) -> tuple[Profile, Codes]:
        profile = profile_column(column, replace(rules, keep=[column.name], finite_for=None))
        if not profile.skipped:
            return profile, encode([column], [profile])
        gaps = column.gaps()
        counts, edge = np.array([np.count_nonzero(~gaps)]), np.zeros(1)
        single = Profile(column.name, "numeric", 1, int(gaps.sum()), len(gaps))
        return replace(single, counts=counts, lows=edge, highs=edge), gaps[None].view(np.uint8)

    profiles, codes = zip(*thread_map(code, columns, threads), strict=True)
    return CodedTable(profiles, [np.concatenate(codes)])
