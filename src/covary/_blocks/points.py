"""The rows of a block as points: their distances, their ties, and an order of their own.

The values may be on any device. What is known of each row, such as its label, is in NumPy.
"""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from covary._stats.arrays import Array, Rows, beside, namespace, pick, set_diagonal, to_host
from covary._types import Floats

Indices = NDArray[np.intp]
ALL = slice(None)

# |a|² + |b|² - 2ab has lost five digits once it is this small beside |a|².
_CANCELLED = 1e-5
_DIFFERENCES_AT_ONCE = 2**18
# Up to here, two more columns in the product cost less than three passes over its tile.
_MOST_PADDED = 128


class Points:
    """Finite rows, moved near the origin and measured in `unit`s, so that squares are safe."""

    def __init__(self, values: Array, centre: bool = True) -> None:
        self.n: int = values.shape[0]
        self.width: int = values.shape[1]
        self.values, self.unit = _near_origin(values) if centre else values, 1.0
        self.norms = _squared_norms(self.values)
        if not 1e-20 < self.norms.max() < 1e20:
            xp = namespace(values)
            self.unit = float(np.ldexp(0.5, np.frexp(float(xp.max(xp.abs(self.values))))[1]))
            self.values = self.values / self.unit
            self.norms = _squared_norms(self.values)
        self._labels: Indices | None = None
        self._order: Indices | None = None
        self._counts: Floats | None = None
        self._padded: tuple[Array, Array] | None = None
        self._held: Array | None = None

    @property
    def on_host(self) -> bool:
        return isinstance(self.values, np.ndarray)

    def reordered(self, order: Indices) -> "Points":
        other = copy(self)
        other.values, other.norms = pick(self.values, order), self.norms[order]
        other._labels = self.labels()[order]
        other._order, other._padded, other._held = np.argsort(order)[self.order()], None, None
        return other

    def inner_products(self, rows: Rows, columns: Rows) -> Array:
        a = pick(self.values, rows)
        return a @ (a if rows is columns else pick(self.values, columns)).T

    def squared_distances(self, rows: Rows, columns: Rows, factor: float = 1.0) -> Array:
        """One new tile, times a factor."""
        if self._held is not None:
            return pick(pick(self._held, rows), columns, axis=1) * factor
        if self.width > 1:
            tile = self._expanded_distances(rows, columns, factor)
            self._mend_cancelled(tile, rows, columns, factor)
            return tile
        tile = pick(self.values, rows) - pick(self.values, columns).T
        tile *= tile
        tile *= factor
        return tile

    def hold_distances(self) -> Floats:
        """All squared distances, kept for the tiles to read. Only for few rows."""
        if self._held is None:
            self._held = self.squared_distances(ALL, ALL)
        return to_host(self._held)

    def labels(self) -> Indices:
        """A number for each row, the same for equal rows."""
        if self._labels is None:
            self._labels = _label_rows(self.values)
        return self._labels

    def counts(self) -> Floats:
        """How often each distinct row occurs."""
        if self._counts is None:
            counts = np.unique(to_host(self.values[:, 0]), return_counts=True)[1]
            if self.width > 1 and len(counts) < self.n:
                counts = np.bincount(self.labels())
            self._counts = counts.astype(np.float64)
        return self._counts

    def order(self) -> Indices:
        """The rows from the centre outwards, whatever order or units they came in.

        Samples are drawn from this order, so that shuffling a table cannot change an answer.
        """
        if self._order is None:
            values = self.values
            mean = beside(values, np.full(self.n, 1 / self.n)) @ values
            radii = self.norms - to_host(2 * (values @ mean) - mean @ mean)
            # Among rows at one radius: how far each lies towards the side where the far rows are.
            direction = beside(values, radii - radii.mean()) @ values
            leaning = to_host(values @ direction - mean @ direction)
            self._order = np.lexsort([self.labels(), _coarse(leaning), _coarse(radii)])
        return self._order

    def distinct(self) -> tuple[Indices, Floats]:
        """One row of each set of equal rows, in `order`, and the size of its set."""
        labels = self.labels()[self.order()]
        first = np.sort(np.unique(labels, return_index=True)[1])
        return self.order()[first], self.counts()[labels[first]]

    def _expanded_distances(self, rows: Rows, columns: Rows, factor: float) -> Array:
        """As |a|² + |b|² - 2ab."""
        if self.width <= min(_MOST_PADDED, self.n / 4):
            left, right = self._padded_values()
            return (factor * pick(left, rows)) @ pick(right, columns).T
        tile = self.inner_products(rows, columns)
        tile *= -2 * factor
        tile += beside(tile, factor * self.norms[rows][:, None])
        tile += beside(tile, factor * self.norms[columns])
        return tile

    def _padded_values(self) -> tuple[Array, Array]:
        """Two matrices whose rows have the squared distances as their inner products."""
        if self._padded is None:
            xp, values = namespace(self.values), self.values
            norms, ones = (beside(values, own[:, None]) for own in (self.norms, np.ones(self.n)))
            left, right = [-2 * values, norms, ones], [values, ones, norms]
            self._padded = xp.concat(left, axis=1), xp.concat(right, axis=1)
        return self._padded

    def _mend_cancelled(self, tile: Array, rows: Rows, columns: Rows, factor: float) -> None:
        xp, doubtful = namespace(tile), _CANCELLED * factor * self.norms[rows]
        if rows is columns:
            set_diagonal(tile, np.inf)
        if float(xp.min(tile)) <= doubtful.max():
            close, labels = tile <= beside(tile, doubtful[:, None]), self.labels()
            equal = beside(tile, labels[rows][:, None]) == beside(tile, labels[columns])
            tile[equal] = 0.0
            close &= ~equal
            if xp.any(close):
                a, b = pick(self.values, rows), pick(self.values, columns)
                tile[close] = factor * _differences(a, b, *xp.nonzero(close))
        if rows is columns:
            set_diagonal(tile, 0.0)


def _near_origin(values: Array) -> Array:
    # A median ignores outliers, and keeps whole numbers whole.
    few = np.sort(to_host(values[:: max(1, values.shape[0] // 7), :]), axis=0)
    if isinstance(values, np.ndarray):
        return np.subtract(values, few[len(few) // 2], order="C")
    return values - beside(values, few[len(few) // 2])


def _squared_norms(values: Array) -> Floats:
    if isinstance(values, np.ndarray):  # vecdot is slow for few columns, and warns of overflow
        return np.asarray(np.einsum("ij,ij->i", values, values))
    return to_host(namespace(values).sum(values * values, axis=1))


def _differences(a: Array, b: Array, rows: Array, columns: Array) -> Array:
    """Squared distances of the listed pairs, without cancellation."""
    xp, count = namespace(a), rows.shape[0]
    step = max(1, _DIFFERENCES_AT_ONCE // a.shape[1])
    parts = []
    for start in range(0, count, step):
        part = slice(start, min(start + step, count))
        gaps = xp.take(a, rows[part], axis=0) - xp.take(b, columns[part], axis=0)
        parts.append(xp.vecdot(gaps, gaps))
    return xp.concat(parts)


def _label_rows(values: Array) -> Indices:
    distinct, labels = np.unique(to_host(values[:, 0]), return_inverse=True)
    if len(distinct) == values.shape[0] or values.shape[1] == 1:
        return labels
    # Adding 0 gives -0.0 the bytes of 0.0.
    whole_rows = np.add(to_host(values), 0.0, order="C").view(f"V{values.shape[1] * 8}")
    return np.unique(whole_rows[:, 0], return_inverse=True)[1]


def _coarse(key: Floats) -> Floats:
    """The key without the last digits, in which the rounding errors of a sum live."""
    return np.round(key / (float(np.abs(key).mean()) or 1.0), 9)
