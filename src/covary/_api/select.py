"""`covary.select`: the few columns that carry a target."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from covary._api.checks import check_alpha, check_whole
from covary._api.roles import Roles
from covary._errors import InputError
from covary._files.options import ReadOptions
from covary._files.wording import counted
from covary._results.selection import SelectionResult, steps_frame, why_stopped
from covary._select.cautions import find_cautions
from covary._select.forward import Forward
from covary._select.judge import RULES
from covary._table.column import Column
from covary._table.encode import encode_source
from covary._table.profile import profile_source
from covary._table.selection import Names, Selection
from covary._table.source import Source, open_source
from covary._workers import Workers


def select(
    data: Any,
    *,
    target: str | int,
    k: int | None = None,
    alpha: float = 0.05,
    types: Mapping[Any, str] | None = None,
    columns: Names | None = None,
    exclude: Names | None = None,
    read: ReadOptions | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> SelectionResult:
    """Choose columns one at a time, each for what it adds to those before it.

    The chosen columns are removed from the target and from every candidate by an additive fit of
    splines and levels. The next is the one whose rank polynomials explain most of what is left,
    alone or multiplied by an early choice. Its p-value is that of `scan` with `given`. A gap in a
    feature counts as a value, and rows without a target are left out. Rows are taken as
    independent; a notice says so where they look like series. The table is held in memory, and
    time grows as rows x columns x steps.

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
    types, columns, exclude, read, n_jobs, progress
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
    selection = Selection(columns, exclude, [str(target)])
    source = open_source(data, selection, types, read, workers=Workers.of(n_jobs, None, progress))
    in_use = source.whole(selection.apply(source.names, source.label))
    return select_among(source, in_use, str(target), k, alpha, set(map(str, types or ())))


def check_options(k: object, alpha: object) -> tuple[int | None, float]:
    return None if k is None else check_whole("k", k, 1), check_alpha(alpha)


def select_among(
    source: Source,
    columns: Sequence[Column],
    target: str,
    k: int | None,
    alpha: float,
    typed: Collection[str],
) -> SelectionResult:
    """`columns` holds the target. Those that are `typed` are taken as they are."""
    columns, notices = with_target(columns, target)
    source = source.holding(columns)
    profiles = profile_source(source, replace(RULES, keep={target, *typed}))
    table = encode_source(source, Roles(target).usable(profiles, source.label))
    names = [profile.name for profile in table.profiles]
    usable, at, workers = source.whole(names), names.index(target), source.workers

    # The products are small, and BLAS's threads would spend longer waiting than working.
    with threadpool_limits(1, "blas"):
        forward = Forward(usable, table, at, alpha, workers.threads, target not in typed)
        ahead = islice(forward.steps(beyond_significant=k is not None), k)
        steps = list(workers.track("Choosing", ahead, min(k or len(names), len(names) - 1)))
    chosen = [step.column for step in steps]
    cautions = find_cautions(columns, table, at, chosen)
    if forward.as_classes:
        notices.append(f"The values of {target!r} were read as classes, which fits them better.")

    return SelectionResult(
        features=[names[column] for column in chosen],
        steps=steps_frame(
            steps, names, list(map(forward.stand_ins, chosen)), cautions, source.pandas
        ),
        stopped=why_stopped(steps, len(names) - 1, k, alpha, forward.obstacle),
        source=source.label,
        target=target,
        k=k,
        alpha=alpha,
        n_rows=table.rows,
        n_candidates=len(names) - 1,
        skipped={profile.name: profile.skipped for profile in profiles if profile.skipped},
        notices=(*source.notices, *notices, *cautions.notices(names, target)),
        _inputs=source.paths,
    )


def with_target(columns: Sequence[Column], target: str) -> tuple[Sequence[Column], list[str]]:
    """The rows that have a target, and a notice if some have none."""
    gaps = next(column for column in columns if column.name == target).gaps()
    if gaps.all() or not gaps.any():
        return columns, []
    notice = f"Left out {counted(int(gaps.sum()), 'row')} with no value of {target!r}."
    return [column.take(~gaps) for column in columns], [notice]
