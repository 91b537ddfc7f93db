"""The rows of a block as points: their distances, their ties, and an order of their own."""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from covary._stats.kernels import Array, namespace
from covary._stats.moments import Floats

Indices = NDArray[np.intp]
Rows = slice | Indices
ALL = slice(None)

# |a|² + |b|² - 2ab has lost five digits once it is this small beside |a|².
_CANCELLED = 1e-5
_DIFFERENCES_AT_ONCE = 2**18


class Points:
    """Finite rows, moved near the origin and measured in `unit`s, so that squares are safe."""

    def __init__(self, values: Floats, centre: bool = True) -> None:
        self.n, self.width = values.shape
        self.values = values
        if centre:
            # A median ignores outliers, and keeps whole numbers whole.
            few = np.sort(values[:: max(1, self.n // 7)], axis=0)
            self.values = np.subtract(values, few[len(few) // 2], order="C")
        self.norms = np.einsum("ij,ij->i", self.values, self.values)
        self.unit = 1.0
        if not 1e-20 < self.norms.max() < 1e20:
            self.unit = float(np.ldexp(0.5, np.frexp(np.abs(self.values).max())[1]))
            self.values = self.values / self.unit
            self.norms = np.einsum("ij,ij->i", self.values, self.values)
        self._labels: Indices | None = None
        self._order: Indices | None = None
        self._held: Floats | None = None

    def reordered(self, order: Indices) -> "Points":
        other = copy(self)
        other.values, other.norms = self.values[order], self.norms[order]
        other._labels = self.labels()[order]
        other._order, other._held = np.argsort(order)[self.order()], None
        return other

    def inner_products(self, rows: Rows, columns: Rows) -> Array:
        return self.values[rows, :] @ self.values[columns, :].T

    def squared_distances(self, rows: Rows, columns: Rows) -> Array:
        """One tile, which the caller must not write to."""
        if self._held is not None:
            return self._held[rows][:, columns]
        a = self.values[rows, :]
        b = a if rows is columns else self.values[columns, :]
        if self.width == 1:
            return (a - b.T) ** 2
        return self._expanded_distances(a, b, rows, columns)

    def hold_distances(self) -> Floats:
        """All squared distances, kept for the tiles to read. Only for few rows."""
        if self._held is None:
            self._held = self.squared_distances(ALL, ALL)
        return self._held

    def labels(self) -> Indices:
        """A number for each row, the same for equal rows."""
        if self._labels is None:
            self._labels = _label_rows(self.values)
        return self._labels

    def counts(self) -> Floats:
        """How often each distinct row occurs."""
        return np.bincount(self.labels()).astype(np.float64)

    def is_two_valued(self) -> bool:
        return len(set(self.norms[:16].tolist())) <= 2 and len(self.counts()) == 2

    def order(self) -> Indices:
        """The rows from the centre outwards, whatever order or units they came in.

        Samples are drawn from this order, so that shuffling a table cannot change an answer.
        """
        if self._order is None:
            values, mean = self.values, self.values.mean(axis=0)
            radii = self.norms - 2 * (values @ mean) + mean @ mean
            # Among rows at one radius: how far each lies towards the side where the far rows are.
            direction = (radii - radii.mean()) @ values
            leaning = values @ direction - mean @ direction
            self._order = np.lexsort([self.labels(), _coarse(leaning), _coarse(radii)])
        return self._order

    def distinct(self) -> tuple[Indices, Floats]:
        """One row of each set of equal rows, in `order`, and the size of its set."""
        labels = self.labels()[self.order()]
        first = np.sort(np.unique(labels, return_index=True)[1])
        return self.order()[first], self.counts()[labels[first]]

    def _expanded_distances(self, a: Array, b: Array, rows: Rows, columns: Rows) -> Array:
        xp, norms = namespace(a), self.norms[rows][:, None]
        tile = a @ b.T
        tile *= -2.0
        tile += norms
        tile += self.norms[columns]
        close = tile <= _CANCELLED * norms
        if xp.any(close):
            labels = self.labels()
            equal = labels[rows][:, None] == labels[columns]
            tile[equal] = 0.0
            close &= ~equal
            if xp.any(close):
                tile[close] = _differences(a, b, *xp.nonzero(close))
        return tile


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


def _label_rows(values: Floats) -> Indices:
    distinct, labels = np.unique(values[:, 0], return_inverse=True)
    if len(distinct) == len(values) or values.shape[1] == 1:
        return labels
    # Adding 0 gives -0.0 the bytes of 0.0.
    whole_rows = np.add(values, 0.0, order="C").view(f"V{values.shape[1] * values.itemsize}")
    return np.unique(whole_rows[:, 0], return_inverse=True)[1]


def _coarse(key: Floats) -> Floats:
    """The key without the last digits, in which the rounding errors of a sum live."""
    return np.round(key / (float(np.abs(key).mean()) or 1.0), 9)
