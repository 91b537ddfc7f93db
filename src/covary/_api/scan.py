"""`covary.scan`: every pair of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, get_args

from covary._api.checks import check_alpha, check_independent_rows, check_whole
from covary._api.methods import choose_method
from covary._errors import InputError, check_choice
from covary._files.options import ReadOptions
from covary._pairs.correlation import correlations
from covary._pairs.ranking import rank_all, rank_top
from covary._pairs.run import Run
from covary._pairs.tile import FEWEST_TESTED_ROWS
from covary._present.progress import progress_bar
from covary._results.scan import ScanResult, columns_frame, pairs_frame
from covary._stats.corrections import Correction
from covary._table.classes import Binning
from covary._table.encode import encode_source
from covary._table.profile import Profile, profile_source
from covary._table.selection import Names, Selection
from covary._table.source import open_source
from covary._workers import Workers

# About 3 GB as a frame.
MOST_PAIRS_KEPT = 25_000_000


def scan(
    data: Any,
    *,
    target: str | int | None = None,
    columns: Names | None = None,
    exclude: Names | None = None,
    types: Mapping[Any, str] | None = None,
    method: str = "adaptive",
    missing: Literal["pairwise", "category"] = "pairwise",
    time_series: bool = False,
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
    time_series
        False: the rows are independent.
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
    check_independent_rows(time_series)
    alpha, gaps_count = check_alpha(alpha), missing == "category"
    workers = Workers.of(n_jobs, client, progress)
    top = None if top is None else check_whole("top", top, 1)
    chosen = choose_method(method, gaps_count, alpha, binning, factor, bins)
    target = None if target is None else str(target)
    roles = [] if target is None else [target]

    source = open_source(data, Selection(columns, exclude, roles), types, read, workers=workers)
    rules = replace(chosen.rules, keep={*roles, *map(str, types or ())})
    profiles = profile_source(source, rules)
    usable = _usable(profiles, target, source.label)
    names = [profile.name for profile in usable]
    pairs = _count_pairs(len(names), target, top)
    table = encode_source(source, usable)

    run = Run(chosen.test(source, table), workers)
    with progress_bar("Testing pairs", pairs, progress) as advance:
        found = run.every_pair(
            table, None if target is None else names.index(target), alpha, advance
        )
        if top is None:
            ranking = rank_all(found, correction, alpha)
        else:
            ranking = rank_top(found, correction, alpha, top, pairs)
    findings = ranking.findings
    run.finish_shapes(findings, ranking.significant)
    findings["correlation"] = correlations(source, usable, findings["x"], findings["y"])

    return ScanResult(
        pairs=pairs_frame(findings, names, source.pandas),
        columns=columns_frame(source.names, profiles, gaps_count, source.pandas),
        source=source.label,
        method=method,
        target=target,
        missing=missing,
        correction=correction,
        alpha=alpha,
        n_rows=table.rows,
        n_pairs=pairs,
        n_tested=ranking.tested,
        n_significant=ranking.significant,
        notices=source.notices,
        _findings=findings,
        _table=table,
        _inputs=source.paths,
    )


def _usable(profiles: Sequence[Profile], target: str | None, label: str) -> list[Profile]:
    if len(profiles) < 2:
        raise InputError(f"A scan needs 2 columns or more, but has {len(profiles)} from {label}.")
    if (rows := profiles[0].rows) < FEWEST_TESTED_ROWS:
        raise InputError(f"A scan needs {FEWEST_TESTED_ROWS} rows or more, but {label} has {rows}.")
    skipped = {profile.name: profile.skipped for profile in profiles if profile.skipped}
    if target in skipped:
        raise InputError(f"The target {target!r} cannot be tested ({skipped[target]}).")
    if len(profiles) - len(skipped) < 2:
        reasons = ", ".join(f"{name!r} ({reason})" for name, reason in list(skipped.items())[:5])
        hint = " Give an identifier a type to use it." if "identifier" in skipped.values() else ""
        raise InputError(f"No pair of {label} is left to test after skipping {reasons}.{hint}")
    return [profile for profile in profiles if not profile.skipped]


def _count_pairs(columns: int, target: str | None, top: int | None) -> int:
    pairs = columns * (columns - 1) // 2 if target is None else columns - 1
    if min(pairs, top or pairs) > MOST_PAIRS_KEPT:
        raise InputError(
            f"{columns:,} columns make {pairs:,} pairs, and a result holds at most "
            f"{MOST_PAIRS_KEPT:,}. Keep the strongest with top=10000 (--top), or name a target."
        )
    return pairs
