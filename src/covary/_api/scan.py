"""`covary.scan`: every pair of columns."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args

from covary._adjust.dating import in_time_order
from covary._adjust.plan import TimeSeries, make_plan
from covary._adjust.reading import Reading
from covary._adjust.series import note_changed_verdicts
from covary._api.checks import check_alpha, check_column_names, check_time_series, check_whole
from covary._api.methods import choose_method
from covary._api.roles import Roles
from covary._errors import check_choice
from covary._files.options import ReadOptions
from covary._pairs.ranking import rank_all, rank_top
from covary._pairs.run import Run
from covary._progress import progress_bar
from covary._results.scan import ScanResult, columns_frame, pairs_frame
from covary._select.target import describe_target
from covary._stats.corrections import Correction
from covary._table.classes import Binning
from covary._table.encode import encode_source
from covary._table.profile import profile_source
from covary._table.selection import Names, Selection
from covary._table.source import open_source
from covary._workers import Workers


def scan(
    data: Any,
    *,
    target: str | int | None = None,
    columns: Names | None = None,
    exclude: Names | None = None,
    types: Mapping[Any, str] | None = None,
    method: str = "adaptive",
    missing: Literal["pairwise", "category"] = "pairwise",
    given: Names | None = None,
    time_series: TimeSeries = "auto",
    time: str | int | None = None,
    lags: int = 0,
    correction: Correction = "bh",
    alpha: float = 0.05,
    top: int | None = None,
    binning: Binning = "zscore",
    factor: float = 1.0,
    bins: int | None = None,
    read: ReadOptions | None = None,
    n_jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> ScanResult:
    """Test every pair of columns for dependence of any shape.

    The adaptive method puts each column into at most 32 classes by rank (ties stay together;
    categories keep their levels), counts each pair's table, and tests several sets of rank
    polynomials against each other with the unbiased HSIC. P-values come from the exact moments of
    the permutation distribution. Time grows as rows x pairs.

    Parameters
    ----------
    data
        A path or glob, any DataFrame, a dict of columns, or a 2-D array (columns x0, x1, ...).
    target
        Test only the pairs that hold this column. It is `y` in each.
    columns, exclude
        Names, or patterns such as "gene_*". An exact name wins over a pattern.
    types
        "numeric" or "categorical" by name. A column named here is never taken for an identifier.
    method
        "adaptive"; "chi2" for Pearson's χ²; or "hsic" or "dcor" for `hsic_test`'s statistic on the
        raw values, with its Gaussian or its distance kernel.
    missing
        "pairwise" gives each pair its own complete rows. With "category", being missing is a value.
    given
        Columns to control for, by name or pattern. Each pair is then tested on what they leave
        unexplained, which `strength` and `shape` describe. Only for the adaptive method.
    time_series
        "auto" notices columns that remember their past, such as prices, and allows for that where
        both columns of a pair do. True treats every pair so, and False none.
    time
        The column that orders the rows. Without it, a date column or pandas index does so, if it is
        in order or if the columns are series in its order.
    lags
        Test each pair at every lag from -lags to lags rows. At a positive lag, `x` comes first.
    correction
        "bh" or "by" hold the false discovery rate to `alpha`, and "holm" the chance of any false
        discovery; or "none".
    top
        Keep only this many pairs. Adjusted p-values still count every pair.
    binning, factor, bins
        The classes of method "chi2". See `chi2_test`.
    read
        How to read a file, where it cannot be told from the file.
    n_jobs
        Threads; by default one for each core.
    client
        A `dask.distributed.Client`, or its scheduler's address, to spread the work over.
    progress
        Whether to show a bar on standard error; by default, only for long work in a terminal.

    Examples
    --------
    >>> import numpy as np
    >>> x, noise, other = np.random.default_rng(0).normal(size=(3, 500))
    >>> result = scan({"x": x, "y": x**2 + noise, "other": other})
    >>> result.n_significant, result.pairs.select("x", "y", "shape").row(0)
    (1, ('x', 'y', 'curved'))
    """
    check_choice("missing", missing, ("pairwise", "category"))
    check_choice("correction", correction, get_args(Correction))
    check_time_series(time_series)
    check_column_names(target=target, given=given, time=time)
    alpha, lags = check_alpha(alpha), check_whole("lags", lags, 0)
    gaps_count = missing == "category"
    top = None if top is None else check_whole("top", top, 1)
    chosen = choose_method(method, gaps_count, binning, factor, bins)
    workers = Workers.of(n_jobs, client, progress)

    selection = Selection(columns, exclude, [] if target is None else [str(target)])
    source = open_source(data, selection, types, read, workers=workers)
    roles = Roles.of(source, method, target, given, time, lags)
    in_use = selection.apply(source.names, source.label)
    source = in_time_order(source, in_use, roles.time, lags, time_series is not False)
    rules = replace(chosen.rules, keep={*selection.always, *map(str, types or ())})
    profiles = roles.mark(profile_source(source, rules))
    usable = roles.usable(profiles, source.label)
    pairs = roles.count_pairs(len(usable), top)
    reading = Reading(chosen, source, encode_source(source, usable))
    at = None if roles.target is None else reading.names.index(roles.target)
    plan = make_plan(reading, roles.given, time_series, at, roles.time is not None or lags > 0)

    run = Run(partial(plan.test, alpha), lags, workers)
    with progress_bar("Testing pairs", pairs, progress) as advance:
        found = run.every_pair(plan.raw, at, alpha, advance)
        if top is None:
            ranking = rank_all(found, correction, alpha)
        else:
            ranking = rank_top(found, correction, alpha, top, pairs)
    findings = ranking.findings
    run.finish_shapes(findings, ranking.significant)
    if plan.series:
        note_changed_verdicts(findings, ranking.tested, correction, alpha)
    findings["correlation"] = plan.correlations(findings)
    leaks = () if at is None else describe_target(plan.raw, findings, at, gaps_count)

    return ScanResult(
        pairs=pairs_frame(findings, reading.names, source.pandas),
        columns=columns_frame(source.names, profiles, gaps_count, source.pandas),
        source=source.label,
        method=method,
        target=roles.target,
        given=roles.given,
        series=plan.series_names,
        time=roles.time,
        lags=lags,
        leaks=leaks,
        missing=missing,
        correction=correction,
        alpha=alpha,
        n_rows=plan.raw.rows,
        n_pairs=pairs,
        n_tested=ranking.tested,
        n_significant=ranking.significant,
        notices=(*source.notices, *plan.notices(at, lags)),
        _findings=findings,
        _table=plan.raw,
        _tables=plan.tables(),
        _inputs=source.paths,
    )
