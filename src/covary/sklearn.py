"""Feature selection for scikit-learn pipelines. Rows are taken as independent."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import narwhals
import numpy as np
import polars as pl
from scipy.sparse import issparse

from covary._api.select import check_options, read_profiled, rows_with_target, select_among
from covary._errors import InputError, require
from covary._select.determination import scan_pairs
from covary._table.classes import RANK_CLASSES
from covary._table.column import Column
from covary._table.convert import to_column
from covary._table.source import Source, open_source
from covary._types import Floats, Mask
from covary._workers import Workers

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils import check_array, column_or_1d  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["DependenceSelector", "dependence_scores"]

# A sparse matrix is made dense: whole for the selector, and piece by piece for the scores.
_MOST_DENSE_VALUES = 250_000_000
_VALUES_IN_A_PIECE = 10_000_000


class DependenceSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the features that `covary.select` chooses, in their original order.

    X may be a DataFrame with text, categories, dates and gaps, an array, or a sparse matrix of up
    to 250 million cells. y may hold numbers or classes.

    Parameters
    ----------
    k
        How many to keep. By default, those that are significant, which may be none.
    alpha
        The chance that a step takes a feature although none adds anything.
    types
        "numeric" or "categorical", by a feature's name or position.
    n_jobs
        Threads; by default one for each core.

    Attributes
    ----------
    support_ : ndarray of bool
        Which features are kept.
    selection_ : SelectionResult
        The features in the order of choice, what each added, and why no more were chosen.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 20))
    >>> y = X[:, 3] + X[:, 7] ** 2 > 1
    >>> DependenceSelector().fit(X, y).get_feature_names_out().tolist()
    ['x3', 'x7']
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        alpha: float = 0.05,
        types: Mapping[Any, str] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.alpha = alpha
        self.types = types
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Choose the features of X that carry y."""
        k, alpha = check_options(self.k, self.alpha)
        X = _checked(validate_data(self, X, y, skip_check_array=True)[0])
        if issparse(X) and X.shape[0] * X.shape[1] > _MOST_DENSE_VALUES:
            raise InputError(
                f"A sparse X can have {_MOST_DENSE_VALUES:,} cells, not {X.shape[0]:,} x "
                f"{X.shape[1]:,}. Put SelectKBest(dependence_scores, k=1000) before this step."
            )
        types = self._types_by_name(X)
        source, columns, target = _open(X, y, types, self.n_jobs)
        # Without names, a column that counts from 1 to n is more likely data than an identifier.
        typed = [c.name for c in columns if c.ordered and not _is_frame(X)] + list(types or ())
        self.selection_ = select_among(
            source, [*columns, target], target.name, k, alpha, typed, time_series=False
        )
        self.support_ = np.isin(np.array(source.names), self.selection_.features)
        return self

    def transform(self, X: Any) -> Any:
        """Keep the chosen features. A Polars frame stays one, so that it keeps its types."""
        if not isinstance(X, pl.DataFrame):
            return super().transform(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return X[:, self.get_support(indices=True).tolist()]

    def _types_by_name(self, X: Any) -> Any:
        if not isinstance(self.types, Mapping):
            return self.types
        names = list(map(str, X.columns)) if _is_frame(X) else [f"x{i}" for i in range(X.shape[1])]
        by_position = dict(enumerate(names))
        return {by_position.get(key, key): type for key, type in self.types.items()}

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags = replace(
            tags.input_tags, allow_nan=True, sparse=True, categorical=True, string=True
        )
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def dependence_scores(X: Any, y: Any) -> tuple[Floats, Floats]:
    """Each feature's `strength` and p-value against y alone, for `SelectKBest` and `SelectFdr`.

    They are those of `covary.scan` for independent rows, with a gap counting as a value. A feature
    that cannot be tested, such as a constant, has strength 0 and p-value 1. A y of integers with at
    most 32 values is read as classes.

    Examples
    --------
    >>> from sklearn.feature_selection import SelectFdr
    >>> X = np.random.default_rng(0).normal(size=(500, 20))
    >>> SelectFdr(dependence_scores).fit(X, np.cos(3 * X[:, 4])).get_support(indices=True).tolist()
    [4]
    """
    pieces = [_scores(piece, y) for piece in _pieces(_checked(X))]
    strengths, pvalues = np.concatenate(pieces, axis=1)
    return np.nan_to_num(strengths, nan=0), np.nan_to_num(pvalues, nan=1)


def _pieces(X: Any) -> Iterator[Any]:
    if not issparse(X):
        return iter([X])
    width = max(_VALUES_IN_A_PIECE // X.shape[0], 1)
    return (X[:, first : first + width] for first in range(0, X.shape[1], width))


def _scores(X: Any, y: Any) -> Floats:
    source, columns, target = _open(X, y, None, None)
    labels = target.type == "numeric" and target.values.dtype.kind in "iu"
    if labels and len(np.unique(target.values)) <= RANK_CLASSES:
        target = to_column(target.name, target.values, "categorical")
    ordered = [column.name for column in columns if column.ordered]
    source, profiles = rows_with_target(source, [*columns, target], target.name, ordered)
    if reason := profiles[-1].skipped:
        raise InputError(f"y cannot be tested ({reason}).")
    used = np.flatnonzero([not profile.skipped for profile in profiles])
    test = read_profiled(source, [profiles[c] for c in used]).test(0.0)
    found = scan_pairs(test, np.arange(len(used) - 1), len(used) - 1)
    scores = np.full((2, len(columns)), np.nan)
    scores[:, used[:-1]] = found["strength"], found["pvalue"]
    return scores


def _is_frame(X: Any) -> bool:
    return narwhals.dependencies.is_into_dataframe(X)


def _checked(X: Any) -> Any:
    if _is_frame(X):
        return X
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # rows of mixed values must not all turn into text
    return check_array(X, "csc", dtype=None, ensure_all_finite=False, ensure_min_samples=4)


def _open(
    X: Any, y: Any, types: Mapping[Any, str] | None, n_jobs: int | None
) -> tuple[Source, Sequence[Column], Column]:
    dense = X.toarray() if issparse(X) else X
    source = open_source(dense, types=types, label="X", workers=Workers.of(n_jobs, None, False))
    name = "y"
    while name in source.names:
        name += "_"
    # A Series keeps its own type, such as ordered categories.
    is_series = narwhals.dependencies.is_into_series(y)
    target = to_column(name, y if is_series else column_or_1d(y, warn=True))
    if len(target.values) != X.shape[0]:
        raise InputError(f"X has {X.shape[0]:,} rows, but y has {len(target.values):,}.")
    return source, source.whole(source.names), target
