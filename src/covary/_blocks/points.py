"""The rows of a block as points: their distances, their ties, and an order of their own.

The values may be on any device. What is known of each row, such as its label, is in NumPy.
"""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from covary._stats.arrays import Array, Rows, beside, namespace, pick, to_host
from covary._types import Floats

Indices = NDArray[np.intp]
ALL = slice(None)

# |a|² + |b|² - 2ab has lost five digits once it is this small beside |a|².
_CANCELLED = 1e-5
_DIFFERENCES_AT_ONCE = 2**18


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
        self._held: Array | None = None

    @property
    def on_host(self) -> bool:
        return isinstance(self.values, np.ndarray)

    def reordered(self, order: Indices) -> "Points":
        other = copy(self)
        other.values, other.norms = pick(self.values, order), self.norms[order]
        other._labels = self.labels()[order]
        other._order, other._held = np.argsort(order)[self.order()], None
        return other

    def inner_products(self, rows: Rows, columns: Rows) -> Array:
        a = pick(self.values, rows)
        return a @ (a if rows is columns else pick(self.values, columns)).T

    def squared_distances(self, rows: Rows, columns: Rows, factor: float = 1.0) -> Array:
        """One new tile, times a factor."""
        if self._held is not None:
            return pick(pick(self._held, rows), columns, axis=1) * factor
        a = pick(self.values, rows)
        b = a if rows is columns else pick(self.values, columns)
        if self.width > 1:
            return self._expanded_distances(a, b, rows, columns, factor)
        tile = a - b.T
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
        return np.bincount(self.labels()).astype(np.float64)

    def is_two_valued(self) -> bool:
        return len(set(self.norms[:16].tolist())) <= 2 and len(self.counts()) == 2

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

    def _expanded_distances(
        self, a: Array, b: Array, rows: Rows, columns: Rows, factor: float
    ) -> Array:
        xp, norms = namespace(a), factor * self.norms[rows][:, None]
        tile = _scaled_sum(a, b, -2 * factor, norms, factor * self.norms[columns][:, None])
        if rows is columns:
            set_diagonal(tile, np.inf)
        if float(xp.min(tile)) <= _CANCELLED * norms.max():
            close = tile <= beside(a, _CANCELLED * norms)
            labels = self.labels()
            equal = beside(a, labels[rows][:, None]) == beside(a, labels[columns])
            tile[equal] = 0.0
            close &= ~equal
            if xp.any(close):
                tile[close] = factor * _differences(a, b, *xp.nonzero(close))
        if rows is columns:
            set_diagonal(tile, 0.0)
        return tile


def set_diagonal(tile: Array, value: float) -> None:
    if isinstance(tile, np.ndarray):
        np.fill_diagonal(tile, value)
    else:
        xp = namespace(tile)
        tile[xp.eye(tile.shape[0], dtype=xp.bool, device=tile.device)] = value


def _scaled_sum(a: Array, b: Array, scale: float, of_a: Floats, of_b: Floats) -> Array:
    """scale·abᵀ, plus a number for each row of a and of b."""
    if a.shape[1] > min(a.shape[0], b.shape[0]) / 2:
        tile = a @ b.T
        tile *= scale
        tile += beside(a, of_a)
        tile += beside(a, of_b.T)
        return tile
    # Two more columns in the product cost less than three passes over the tile.
    xp = namespace(a)
    left = xp.concat([scale * a, beside(a, np.hstack([of_a, np.ones_like(of_a)]))], axis=1)
    right = xp.concat([b, beside(a, np.hstack([np.ones_like(of_b), of_b]))], axis=1)
    return left @ right.T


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
