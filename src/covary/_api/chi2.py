"""`covary.chi2_test`: Pearson's χ² for one pair."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from covary._api.checks import check_alpha
from covary._api.methods import choose_method
from covary._errors import InputError, check_choice
from covary._files.wording import counted
from covary._pairs.counting import count
from covary._pairs.tile import FEWEST_TESTED_ROWS, NO_NOTE, Note, Tile
from covary._results.chi2 import Chi2Result
from covary._table.classes import Binning
from covary._table.encode import encode_source
from covary._table.profile import profile_source
from covary._table.source import Chunk, open_source


def chi2_test(
    x: Any,
    y: Any,
    *,
    binning: Binning = "zscore",
    factor: float = 1.0,
    bins: int | None = None,
    alpha: float = 0.05,
    nan_policy: Literal["raise", "omit"] = "raise",
) -> Chi2Result:
    """Pearson's χ² test of two columns, over the classes that occur, with no continuity correction.

    The p-value is the usual χ² tail where the expected counts allow it. Otherwise it comes from the
    permutation distribution, and `note` says so. Time grows as n log n.

    Parameters
    ----------
    x, y
        Two Series, arrays or lists of the same length. Text and booleans keep their levels.
    binning
        "zscore" puts a number in class round((value - mean)/sd · factor). "quantile" makes `bins`
        classes of equal size, with ties together, and "uniform" makes them of equal width.
    bins
        By default √(n/5), but from 2 to 10.
    alpha
        The level of `threshold`.
    nan_policy
        "omit" drops the rows where either value is missing.

    Examples
    --------
    >>> result = chi2_test(["a"] * 30 + ["b"] * 30, [True] * 25 + [False] * 25 + [True] * 10)
    >>> round(result.statistic, 2), result.dof, result.table.tolist()
    (15.43, 1, [[5, 25], [20, 10]])
    """
    check_choice("nan_policy", nan_policy, ("raise", "omit"))
    method = choose_method("chi2", False, binning, factor, bins)
    alpha = check_alpha(alpha)
    source = open_source({"x": x, "y": y})
    source = source.holding(_complete_rows(source.whole(source.names), nan_policy))
    profiles = profile_source(source, replace(method.rules, keep=("x", "y")))
    for profile in profiles:
        if profile.skipped:
            raise InputError(f"{profile.name} cannot be tested ({profile.skipped}).")

    coded, pair = encode_source(source, profiles), Tile(np.array([0]), np.array([1]))
    found = {
        key: values[0].item() for key, values in method.test(source, coded, alpha)(pair).items()
    }
    table = count(coded, pair.x, pair.y).dense(0, (coded.sizes[0], coded.sizes[1]))
    expected = np.outer(table.sum(axis=1) / found["n"], table.sum(axis=0))
    return Chi2Result(
        statistic=found["statistic"],
        dof=int(found["dof"]),
        pvalue=found["pvalue"],
        threshold=found["threshold"],
        ratio=found["ratio"],
        cramers_v=found["strength"],
        table=table,
        expected=expected,
        residuals=(table - expected) / np.sqrt(expected),
        x_classes=tuple(profiles[0].labels()),
        y_classes=tuple(profiles[1].labels()),
        n=found["n"],
        alpha=alpha,
        note=None if found["note"] == NO_NOTE else list(Note)[found["note"]].value,
    )


def _complete_rows(pair: Chunk, nan_policy: str) -> Chunk:
    gaps = [column.gaps() for column in pair]
    for column, own in zip(pair, gaps, strict=True):
        if column.type == "other":
            raise InputError(f"{column.name} must be one column of values, not {column.note}.")
        if nan_policy == "raise" and (missing := np.count_nonzero(own)):
            raise InputError(
                f"{column.name} has {counted(int(missing), 'missing value')}. "
                'Pass nan_policy="omit" to drop those rows.'
            )
    keep = ~(gaps[0] | gaps[1])
    if (rows := np.count_nonzero(keep)) < FEWEST_TESTED_ROWS:
        raise InputError(f"The test needs {FEWEST_TESTED_ROWS} complete rows or more, not {rows}.")
    return pair if rows == len(keep) else [column.take(keep) for column in pair]
