"""What is left of each column once the controls are removed: from its values, then its ranks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from covary._adjust.basis import fenced_with_unit
from covary._adjust.controls import Controls, Fit
from covary._adjust.misfit import CLEAR_MISFIT, Misfit, find_misfit, rough_rows
from covary._adjust.recode import difference_type, recode
from covary._adjust.row_features import rank_scores
from covary._pairs.features import ORDERS
from covary._table.column import MISSING_LEVEL, Column
from covary._table.encode import CodedTable
from covary._table.profile import Rules
from covary._threads import thread_map
from covary._types import Counts, Floats, Mask, Singles

# A smaller share of a column's variance than this is rounding, or the error of a spline.
_DETERMINED = 1e-8
_RIDGE = 1e-5
_FAINT_MISFIT = 1.5  # in standard deviations
_BATCH = 1 << 21  # values removed at once
# With so few values, a column's features already span every function of it.
_FEW_VALUES = 3
_COMMON = 0.25  # of the rows


@dataclass(frozen=True)
class Residuals:
    columns: Sequence[Column]  # after the first removal
    table: CodedTable  # their classes
    features: Singles  # every column's, one below the other: whitened, and 0 at gaps
    starts: Counts  # column c has the features from starts[c] up to starts[c + 1]
    spans: Counts  # columns x bands x 2, among the column's own features
    orders: Mask  # the features are polynomials
    sizes: Floats  # each feature's sum of squares: 1, or 0 if the controls leave nothing of it
    fourths: Floats  # columns x ORDERS: sums of fourth powers
    misfit: Floats  # the share of each feature that the controls may still explain
    fits: Sequence[Fit]  # each column's; columns with the same gaps share one

    def of(self, column: int) -> Singles:
        return self.features[self.starts[column] : self.starts[column + 1]]

    def band_sums(self, values: Floats) -> Floats:
        """Columns x bands, from a number for each feature."""
        ends = np.append(0, values.cumsum())[self.starts[:-1, None, None] + self.spans]
        sums: Floats = ends[..., 1] - ends[..., 0]
        return sums


def remove_controls(
    columns: Sequence[Column], controls: Controls, rules: Rules, threads: int = 1, grow: bool = True
) -> Residuals:
    return _remove_from_ranks(remove_trends(columns, controls, threads, grow), rules, threads)


class Detrended(NamedTuple):
    controls: Controls  # with the basis that was needed
    columns: list[Column]
    misfit: Floats  # the share of each that the controls may still explain
    rough: dict[int, Mask]  # for some columns, the rows that no basis fits


def remove_trends(
    columns: Sequence[Column], controls: Controls, threads: int, grow: bool = True
) -> Detrended:
    """The basis grows for as long as two columns might share what it misses."""
    worst = np.zeros(len(columns))
    while True:
        left, misfit = remove_from_values(columns, controls, threads)
        worst = np.maximum(worst, grow * misfit.z)
        if not (grow and controls.can_grow and _shared(misfit, len(controls.cells))):
            break
        controls = replace(controls, growth=2.5 * controls.growth)
    hard = [c for c in np.flatnonzero(worst > CLEAR_MISFIT).tolist() if _is_residual(left[c])]
    rough = {c: rough_rows(left[c].floats(), controls) for c in hard if len(hard) > 1}
    # With several numbers, a basis at its limit leaves too few rows to show what it still misses.
    exhausted = len(controls.points) > 1 and controls.growth > 1 and not controls.can_grow
    shares = np.where(exhausted & (worst > _FAINT_MISFIT), misfit.most, misfit.share)
    return Detrended(controls, left, shares, rough)


def _shared(misfit: Misfit, rows: int) -> bool:
    """Whether two columns are clearly misfitted, or many faintly, by enough to fake a link."""
    clear = np.sum(misfit.z > CLEAR_MISFIT) > 1 or np.sum(misfit.z > 2.5) > 2 + len(misfit.z) / 10
    return bool(clear and rows * np.prod(np.sort(misfit.share)[-2:]) > 0.05)


def remove_from_values(
    columns: Sequence[Column], controls: Controls, threads: int = 1
) -> tuple[list[Column], Misfit]:
    """Each column with its trend in the controls removed, and the misfit of that trend."""
    left = [_without(column, ~controls.present) for column in columns]
    misfit = np.zeros((len(Misfit._fields), len(left)))

    def remove(batch: tuple[Fit, list[int]]) -> None:
        fit, members = batch
        numbers, units = zip(*(_as_numbers(left[c]) for c in members), strict=True)
        values = np.array(numbers, np.float32)
        values[:, ~fit.present] = 0
        few = [_keeps_its_values(own[fit.present]) for own in values]
        rows = max(fit.present.sum(), 1)
        before = np.square(values - values.sum(axis=1, keepdims=True) / rows) @ np.float32(
            fit.present
        )
        fine = fit.remove(values)
        varies = np.einsum("ij,ij->i", values, values) > _DETERMINED * before
        misfit[:, members] = np.multiply(find_misfit(values, fine, fit), varies)
        for c, own, unit, keep, vary in zip(members, values, units, few, varies, strict=True):
            if left[c].ordered and not (keep and vary):
                # Values that were equal in a cell must stay tied, whatever the rounding.
                rounded = np.where(fit.present, own.astype(np.float64).round(6) * vary, np.nan)
                left[c] = Column(left[c].name, difference_type(left[c]), rounded * unit)

    batches = _batches(controls, [~column.gaps() for column in left], [1] * len(left))
    list(thread_map(remove, batches, threads))
    return left, Misfit(*misfit)


def _as_numbers(column: Column) -> tuple[Floats, float]:
    """A category keeps its values, but its commonest level shows how well the basis fits."""
    if column.ordered:
        return fenced_with_unit(column.floats())
    counts = np.bincount(column.values[~column.gaps()], minlength=1)
    return (column.values == counts.argmax()).astype(np.float64), 1.0


def _is_residual(column: Column) -> bool:
    return column.ordered and not _keeps_its_values(column.values[~column.gaps()])


def _keeps_its_values(values: np.ndarray) -> bool:
    """Whether a column has so few values, or one so common, that only its ranks are fitted.

    A fit would put the tied rows in the order of its own error, which follows the controls.
    """
    if len(np.unique(glance := values[:: len(values) // 64 + 1])) == len(glance) > _FEW_VALUES:
        return False
    counts = np.unique(values, return_counts=True)[1]
    return len(counts) <= _FEW_VALUES or bool(counts.max() >= _COMMON * len(values))


def _without(column: Column, rows: Mask) -> Column:
    if not rows.any():
        return column
    if column.ordered:
        return replace(column, values=np.where(rows, np.nan, column.floats()))
    return replace(column, values=np.where(rows, MISSING_LEVEL, column.values.astype(np.int32)))


def _batches(
    controls: Controls, presents: Sequence[Mask], dims: Sequence[int]
) -> list[tuple[Fit, list[int]]]:
    """Columns that have the same gaps, in groups of a size that is quick to multiply."""
    alike: dict[bytes, list[int]] = {}
    for column, present in enumerate(presents):
        alike.setdefault(np.packbits(present).tobytes(), []).append(column)
    batches = []
    for members in alike.values():
        fit = Fit(controls, presents[members[0]])
        values = sum(dims[column] for column in members) * len(controls.cells)
        pieces = min(len(members), 2 * (values // (2 * _BATCH) + 1) if values > 1e5 else 1)
        batches += [(fit, piece.tolist()) for piece in np.array_split(members, pieces)]
    return batches


def _remove_from_ranks(detrended: Detrended, rules: Rules, threads: int) -> Residuals:
    controls, left, trend_misfit, rough = detrended
    table = recode(left, rules, threads if len(controls.cells) > 5000 else 1)
    columns = range(len(table.profiles))
    scores = rank_scores(table, columns, rules.gaps_count, int(np.clip(2e7 // table.rows, 16, 255)))
    dims = [len(own.values) for own in scores]
    starts = np.append(0, np.cumsum(dims))
    features, (sizes, misfit) = (
        np.empty((starts[-1], table.rows), np.float32),
        np.zeros((2, starts[-1])),
    )
    fourths = np.zeros((len(dims), ORDERS))
    fits: dict[int, Fit] = {}

    def remove(batch: tuple[Fit, list[int]]) -> None:
        fit, members = batch
        values = np.concatenate([scores[c].values.take(table.column(c), axis=1) for c in members])
        fine, first = fit.remove(values), 0
        for c in members:
            own, place = slice(first, first + dims[c]), slice(starts[c], starts[c + 1])
            if c in rough:
                values[own, rough[c]] = 0
            whitening, sizes[place] = _whitening(values[own])
            np.matmul(whitening, values[own], out=features[place])
            found = find_misfit(features[place], whitening @ fine[own], fit, 2).share * sizes[place]
            misfit[place] = _by_order(found, trend_misfit[c], scores[c].orders)
            squares = np.square(features[place][:ORDERS])
            fourths[c, : len(squares)] = np.einsum("ij,ij->i", squares, squares)
            fits[c], first = fit, own.stop

    presents = [(scores[c].counts > 0)[table.column(c)] & controls.present for c in columns]
    list(thread_map(remove, _batches(controls, presents, dims), threads))
    spans, orders = np.array([s.spans for s in scores]), np.array([s.orders for s in scores])
    return Residuals(
        left,
        table,
        features,
        starts,
        spans,
        orders,
        sizes,
        fourths,
        misfit,
        [fits[c] for c in columns],
    )


def _whitening(features: Singles) -> tuple[Singles, Floats]:
    """Order by order, so that the first feature is still the rank; and the sizes that result."""
    gram = (features @ features.T).astype(np.float64)
    # Rounding can leave a direction that the controls determine with a size below 0.
    ridge = _RIDGE - 2 * np.linalg.eigvalsh(gram).min(initial=0)
    inverse = np.linalg.inv(np.linalg.cholesky(gram + ridge * np.eye(len(gram))))
    return inverse.astype(np.float32), np.einsum(
        "ij,jk,ik->i", inverse, gram, inverse, optimize=len(gram) > 20
    )


def _by_order(found: Floats, trend: float, polynomials: bool) -> Floats:
    """A trend that was missed shows in the higher orders too, ever more faintly."""
    first = max([trend, *found[: int(polynomials)]])
    implied: Floats = first ** np.minimum(np.arange(1.0, len(found) + 1), ORDERS)
    return np.maximum(found, implied)
