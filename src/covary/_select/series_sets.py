"""Any two trends seem to repeat each other. Series do so only if their changes do."""

from collections.abc import Collection, Sequence

import numpy as np

from covary._adjust.pair_tables import PairTables
from covary._select.redundant import RedundantSet, stands_for


def confirm_by_changes(
    sets: Sequence[RedundantSet],
    names: Sequence[str],
    series: Collection[str],
    tables: PairTables,
    at_least: float,
) -> list[RedundantSet]:
    if tables.changes is None or tables.positions is None:
        return list(sets)
    serial, confirmed = set(series), []
    place = {name: at for name, at in zip(names, tables.positions, strict=True) if at >= 0}
    for found in sets:
        doubted = [name for name in found.columns if name in serial and name in place]
        if found.keeper in doubted and len(doubted) > 1:
            doubted.remove(found.keeper)
            x, y = np.full(len(doubted), place[found.keeper]), np.array([place[n] for n in doubted])
            lost = set(np.extract(~stands_for(tables.changes, x, y, at_least), doubted))
            found = RedundantSet(tuple(n for n in found.columns if n not in lost), found.keeper)
        confirmed += [found] * (len(found.columns) > 1)
    return confirmed
