"""`covary.select`: the few columns that carry a target."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from covary._adjust.dating import in_time_order
from covary._adjust.plan import TimeSeries
from covary._adjust.reading import Reading
from covary._api.checks import check_alpha, check_column_names, check_time_series, check_whole
from covary._api.methods import choose_method
from covary._api.roles import Roles
from covary._errors import InputError
from covary._files.options import ReadOptions
from covary._files.wording import counted, listed
from covary._results.selection import SelectionResult, steps_frame, why_stopped
from covary._select.forward import Forward
from covary._select.row_order import RowOrder
from covary._select.search import Search
from covary._table.column import Column
from covary._table.encode import encode_source
from covary._table.profile import Profile, profile_source
from covary._table.selection import Names, Selection
from covary._table.source import Source, open_source
from covary._threads import thread_map
from covary._types import Mask
from covary._workers import Workers

_METHOD = choose_method("adaptive", gaps_count=True, binning="zscore", factor=1.0, bins=None)


def select(
    data: Any,
    *,
    target: str | int,
    k: int | None = None,
    alpha: float = 0.05,
    types: Mapping[Any, str] | None = None,
    columns: Names | None = None,
    exclude: Names | None = None,
    time_series: TimeSeries = "auto",
    time: str | int | None = None,
    read: ReadOptions | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> SelectionResult:
    """Choose columns one at a time, each for what it adds to those before it.

    The chosen columns are removed from the target and from every candidate by an additive fit of
    splines and levels. The next is the one whose rank polynomials explain most of what is left,
    alone or multiplied by an early choice. Its p-value is that of `scan` with `given`. A gap in a
    feature counts as a value, and rows without a target are left out. The table is held in
    memory, and time grows as rows x columns x steps.

    Parameters
    ----------
    data
        A path or glob, any DataFrame, a dict of columns, or a 2-D array (columns x0, x1, ...).
    target
        A numeric, two-valued or many-valued column. Numbers with at most 32 values are read as
        classes if the features explain them better so, unless `types` says "numeric".
    k
        Choose this many, significant or not. By default, stop when none of the rest is.
    alpha
        The chance that a step takes a column although none adds anything.
    time_series
        "auto" notices columns that remember their past, such as prices, and allows for that in
        every p-value. If what is left of the target then wanders, the search goes on among the
        changes from row to row. True treats every pair as series, and False none.
    types, columns, exclude, time, read, n_jobs, progress
        As in `scan`.

    Examples
    --------
    >>> import numpy as np
    >>> a, b, c, noise = np.random.default_rng(0).normal(size=(4, 500))
    >>> data = {"a": a, "cubed": a**3, "b": b, "c": c, "y": 2 * a + b**2 + noise}
    >>> result = select(data, target="y")
    >>> result.features, result.steps["stands_in_for"].to_list()
    (['a', 'b'], [['cubed'], []])
    """
    if target is None:
        raise InputError("select needs a target: the name of the column to explain.")
    k, alpha = check_options(k, alpha)
    check_time_series(time_series)
    check_column_names(target=target, time=time)
    selection = Selection(columns, exclude, [str(target)])
    source = open_source(data, selection, types, read, workers=Workers.of(n_jobs, None, progress))
    in_use, typed = selection.apply(source.names, source.label), set(map(str, types or ()))
    roles = Roles.of(source, "adaptive", target, None, time, 0)
    source = in_time_order(source, in_use, roles.time, 0, time_series is not False)
    return select_among(source, source.whole(in_use), str(target), k, alpha, typed, time_series)


def check_options(k: object, alpha: object) -> tuple[int | None, float]:
    return None if k is None else check_whole("k", k, 1), check_alpha(alpha)


def select_among(
    source: Source,
    columns: Sequence[Column],
    target: str,
    k: int | None,
    alpha: float,
    typed: Collection[str],
    time_series: TimeSeries,
) -> SelectionResult:
    """`columns` holds the target. Those that are `typed` are taken as they are."""
    source, profiles = rows_with_target(source, columns, target, typed)
    reading = read_profiled(source, Roles(target).usable(profiles, source.label))
    names, at, notices = reading.names, reading.names.index(target), list(source.notices)
    order = RowOrder.of(reading, at, time_series)
    search = Search(levels := Forward(reading, order, at, alpha, target not in typed))
    ahead = islice(search.steps(beyond_significant=k is not None), k)
    tracked = source.workers.track("Choosing", ahead, min(k or len(names), len(names) - 1))
    # This keeps BLAS to one thread. The products are small, and more would wait longer than work.
    (steps,) = thread_map(list, [tracked], 1)
    choices = search.choices(steps)

    if levels.as_classes:
        notices.append(f"The values of {target!r} were read as classes, which fits them better.")
    if leaks := [names[choice.step.column] for choice in choices if choice.leak]:
        notices.append(
            f"Possible leaks, which all but determine the target: {listed(leaks, 10)}. "
            "Exclude any that is not known before the target is."
        )
    return SelectionResult(
        features=[names[step.column] for step in steps],
        steps=steps_frame(choices, names, source.pandas),
        stopped=why_stopped(steps, len(names) - 1, k, alpha, search.obstacle),
        source=source.label,
        target=target,
        k=k,
        alpha=alpha,
        time_series=order.series is not None,
        n_rows=reading.table.rows,
        n_candidates=len(names) - 1,
        skipped={profile.name: profile.skipped for profile in profiles if profile.skipped},
        notices=tuple(notices),
        _inputs=source.paths,
    )


def rows_with_target(
    source: Source, columns: Sequence[Column], target: str, typed: Collection[str]
) -> tuple[Source, list[Profile]]:
    """A source in memory of the rows that have a target, and the profiles of these columns."""
    held = {column.name: column for column in columns}
    gaps = held[target].gaps()
    rows: slice | Mask = slice(None)
    notices = source.notices
    if gaps.any() and not gaps.all():
        notice = f"Left out {counted(int(gaps.sum()), 'row')} with no value of {target!r}."
        rows, notices = ~gaps, (*notices, notice)
    held = {name: column.take(rows) for name, column in held.items()}

    @cache
    def read_column(name: str) -> Column:  # one that is not in use may show how rows were sorted
        return held.get(name) or source.whole([name])[0].take(rows)

    kept = replace(source.holding(list(held.values())), read_column=read_column, notices=notices)
    return kept, profile_source(kept, replace(_METHOD.rules, keep={target, *typed}))


def read_profiled(source: Source, profiles: Sequence[Profile]) -> Reading:
    return Reading(_METHOD, source, encode_source(source, profiles))
