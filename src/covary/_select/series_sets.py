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
    serial, waiting, confirmed = set(series), list(sets), []
    place = {
        n: at for n, at in zip(names, tables.positions, strict=True) if at >= 0 and n in serial
    }
    while waiting:
        found = waiting.pop(0)
        doubted = [name for name in found.columns if name in place and name != found.keeper]
        if found.keeper in place and doubted:
            x, y = np.full(len(doubted), place[found.keeper]), np.array([place[n] for n in doubted])
            lost = np.extract(~stands_for(tables.changes, x, y, at_least), doubted).tolist()
            found = RedundantSet(tuple(n for n in found.columns if n not in lost), found.keeper)
            waiting += [RedundantSet(tuple(lost), lost[0])] if len(lost) > 1 else []
        confirmed += [found] * (len(found.columns) > 1)
    return sorted(confirmed, key=lambda found: -len(found.columns))
