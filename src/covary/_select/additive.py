"""What the chosen columns explain: an additive basis that grows by one column at a time."""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from covary._adjust.basis import fenced, largest_size, smooth_terms
from covary._adjust.controls import Controls, Part
from covary._table.column import Column
from covary._types import Counts, Floats, Singles

# A direction with less than this share of its size left is rounding.
_NEGLIGIBLE = 1e-7
_ROWS_FOR_A_TERM = 80
_USUAL_TERMS = 8
_MOST_TERMS = 64
_MOST_OF_THE_ROWS = 0.5


class Basis:
    """Orthonormal terms with mean 0, as terms x rows."""

    def __init__(self, rows: int) -> None:
        self._store, self._size = np.empty((0, rows), np.float32), 0

    @property
    def terms(self) -> Singles:
        return self._store[: self._size]

    @property
    def freedom(self) -> int:
        return self._store.shape[1] - 1 - self._size

    @property
    def full(self) -> bool:
        return self._size > _MOST_OF_THE_ROWS * self._store.shape[1]

    def residuals(self, values: np.ndarray) -> Singles:
        left: Singles = (values - values.mean(axis=1, keepdims=True)).astype(np.float32, copy=False)
        left -= (left @ self.terms.T) @ self.terms
        return left

    def new_directions(self, values: np.ndarray) -> Singles:
        """An orthonormal basis of what these rows hold beyond the terms."""
        sizes = np.sqrt(np.maximum(np.einsum("ij,ij->i", values, values), 1e-30))
        # The second round takes the rounding that whitening has magnified.
        return whitened(self.residuals(whitened(self.residuals(values / sizes[:, None]))))

    def extended(self, directions: Singles) -> "Basis":
        """The two share their memory, so of a basis's extensions only the latest can be used."""
        after = copy(self)
        after._size += len(directions)
        if after._size > len(self._store):
            # It is paged in as it is used.
            after._store = np.empty((4 * after._size, self._store.shape[1]), np.float32)
            after._store[: self._size] = self.terms
        after._store[self._size : after._size] = directions
        return after

    def controls(self, along: Column | None = None, finer: bool = False) -> Controls:
        """The terms as `given=` holds them. Misfit is sought `along` one of their columns.

        With `finer`, that column has as many splines as the rows allow.
        """
        rows, terms = self._store.shape[1], self.terms
        points = np.zeros((0, rows)) if along is None else _points(along)
        if finer and (size := min(_most_terms(self), self.freedom // 8)) > 1:
            splines = np.concatenate(smooth_terms(points, size), dtype=np.float32)
            terms = np.concatenate([terms, self.new_directions(splines)])
        return _Fixed(np.zeros(rows, np.int64), points, terms=terms)


def _most_terms(basis: Basis) -> int:
    return min(_MOST_TERMS, largest_size(basis.freedom, basis.terms.shape[1]))


@dataclass(frozen=True)
class _Fixed(Controls):
    terms: Singles = field(kw_only=True)

    @cached_property
    def parts(self) -> list[Part]:
        return [Part(slice(None), np.zeros(1, np.int64), self.terms, len(self.terms))]

    @cached_property
    def neighbours(self) -> Counts:
        # Ties are shuffled, so that rows are not alike merely for being next to each other.
        shuffled = np.random.default_rng(0).permutation(self.points.size)
        order = shuffled[self.points.ravel()[shuffled].argsort()]
        return np.stack([order[:-2], order[1:-1], order[2:]])


def whitened(values: Singles) -> Singles:
    """Orthonormal rows that span the same space. The given ones are of size 1 or less."""
    doubles = values.astype(np.float64)
    sizes, vectors = np.linalg.eigh(doubles @ doubles.T)
    kept = sizes > _NEGLIGIBLE
    mixed: Singles = (vectors[:, kept] / np.sqrt(sizes[kept])).T.astype(np.float32) @ values
    return mixed


def usual_terms(rows: int) -> int:
    return min(_USUAL_TERMS, rows // _ROWS_FOR_A_TERM)


def curve_directions(basis: Basis, column: Column, responses: Singles, size: int) -> Singles:
    """About `size` splines of an ordered column, and more while the responses follow them.

    `responses` are orthonormal, and free of the basis. A gap is a value of its own.
    """
    points, gaps = _points(column), column.gaps()
    most = _most_terms(basis)

    def directions(size: int) -> Singles:
        terms = [*smooth_terms(points, size), gaps[None][: int(gaps.any())]]
        return basis.new_directions(np.concatenate(terms, dtype=np.float32))

    found = directions(size)
    while (size := 2 * size) <= most and _still_curved(points[0], responses, found, size):
        found = directions(size)
    return found


def _still_curved(values: Floats, responses: Singles, found: Singles, stretches: int) -> bool:
    """Whether what `found` leaves of some response has a mean that changes along the values."""
    left = responses - (responses @ found.T) @ found
    rows, parts = len(values), 2 * stretches
    edges = np.sort(values)[np.arange(1, parts) * rows // parts]
    part = edges.searchsorted(values, "right")
    sums, squares = (
        np.array([np.bincount(part, own, parts) for own in w]) for w in (left, left**2)
    )
    free = max(int(np.count_nonzero(squares[0])) - 1 - len(found), 1)
    chi2 = (sums**2 / np.maximum(squares, 1e-30)).sum(axis=1)
    return bool(chi2.max() > free + 4 * np.sqrt(2 * free))


def level_directions(basis: Basis, codes: np.ndarray, responses: Singles) -> Singles:
    """A category's levels. If they are too many: the commonest, and each response's level means."""
    counts = np.bincount(codes)
    most = min(max(20_000_000 // len(codes), 16), 255, max(basis.freedom // 3, 1))
    terms: list[np.ndarray] = [codes == np.argsort(-counts, kind="stable")[:most, None]]
    if len(counts) > most + 1:
        terms += [level_means(codes, response)[None] for response in responses]
    return basis.new_directions(np.concatenate(terms, dtype=np.float32))


def level_means(codes: np.ndarray, values: Singles) -> Floats:
    """For each row, the mean of the values in its level."""
    means: Floats = (np.bincount(codes, values) / np.maximum(np.bincount(codes), 1))[codes]
    return means


def _points(column: Column) -> Floats:
    return np.nan_to_num(fenced(column.floats()))[None]
