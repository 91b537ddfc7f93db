"""Reasons to doubt a chosen column: it gives the target away, or both are series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from covary._adjust.seriality import SURE, find_series
from covary._files.wording import listed
from covary._select.leaks import possible_leaks
from covary._table.column import Column
from covary._table.encode import CodedTable
from covary._types import Counts, Mask

_MOST_BYSTANDERS = 100


@dataclass(frozen=True)
class Cautions:
    chosen: Counts
    leak: Mask
    series: Mask

    def notices(self, names: Sequence[str], target: str) -> Iterator[str]:
        if leaks := [names[column] for column in self.chosen[self.leak]]:
            yield (
                f"Possible leaks, which all but determine the target: {listed(leaks, 10)}. "
                "Exclude any that is not known before the target is."
            )
        if series := [names[column] for column in self.chosen[self.series]]:
            yield (
                f"Rows remember their past in {target!r} and in {listed(series)}, but select takes "
                "rows as independent, so these p-values may be too small and the choice "
                "spurious. For trending series such as prices, select among their changes; "
                "scan allows for the order of the rows."
            )


def find_cautions(
    columns: Sequence[Column], table: CodedTable, target: int, chosen: Sequence[int]
) -> Cautions:
    """`columns` also holds those that the table skips, which may show how rows were sorted."""
    own, by_name = [*chosen, target], {column.name: column for column in columns}
    few = CodedTable([table.profiles[c] for c in own], [codes[own] for codes in table.chunks])
    values, places = [by_name.pop(profile.name) for profile in few.profiles], np.arange(len(chosen))
    others = [column for column in by_name.values() if column.type != "other"][:_MOST_BYSTANDERS]
    order = find_series(few, values.__getitem__, True, lambda: others)
    both = order.of_pairs(places, np.full(len(chosen), len(chosen))) == SURE
    series = both & order.evident[:-1] & order.evident[-1]
    leak = np.isin(places, possible_leaks(few, len(chosen)))
    return Cautions(np.array(chosen, np.int64), leak, series)
