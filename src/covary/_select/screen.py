"""What every candidate would add to the basis, from sums over its classes.

No candidate's residuals are formed. With F its features and Q the basis, those have the Gram matrix
I - FᵀQQᵀF, and FᵀQ gains a few columns at each step. So a step costs a pass or two over the codes.
"""

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from covary._compiled import kernel, signed, unsigned
from covary._pairs.features import ORDERS
from covary._pairs.lanes import LANES, add_product, aligned_zeros, load, spread, store
from covary._select.class_features import class_features
from covary._table.encode import CodedTable, Codes
from covary._threads import thread_map
from covary._types import Counts, Floats, Singles

# A band is so many leading features; after these comes one of all the classes.
BAND_ENDS = np.array([1, 2, 4, ORDERS])
# A feature that the basis all but holds adds little, however well its remainder happens to fit.
_RIDGE = 1e-3
_ROWS_IN_CACHE = 4096
_VALUES_WORTH_A_THREAD = 1_000_000


class Shares(NamedTuple):
    explained: Floats  # columns x bands x responses
    dims: Floats  # columns x bands


class Screen:
    def __init__(self, table: CodedTable, threads: int) -> None:
        (self._codes,) = table.chunks
        self._threads = threads if self._codes.size >= _VALUES_WORTH_A_THREAD else 1
        self._starts = np.append(0, table.sizes.cumsum())
        features, counts = class_features(table)
        self._values = np.column_stack([features, 1 / np.maximum(counts, 1)])
        self._ordered, self._dims = table.ordered, table.sizes - 1.0
        self._gram = np.eye(ORDERS) * (np.arange(ORDERS) < self._dims[:, None, None])
        self._rest = np.maximum(self._dims - ORDERS, 0)  # the dimensions beyond the features

    def first_feature(self, column: int) -> Floats:
        """An ordered column's trend, row by row: centred, and of size 1."""
        by_class = self._values[self._starts[column] : self._starts[column + 1], 0]
        feature: Floats = by_class.take(self._codes[column])
        return feature

    @property
    def first_feature_left(self) -> Floats:
        """The share of each column's first feature that the basis does not hold."""
        return self._gram[:, 0, 0]

    def without(self, directions: Singles) -> "Screen":
        """The screen once these have joined the basis."""
        after = copy(self)
        for products, whole in self._products(directions):
            after._gram = after._gram - products @ products.mT
            held = whole.sum(axis=1) - np.einsum("cfr,cfr->c", products, products)
            after._rest = after._rest - held
        return after

    def shares(self, responses: Singles) -> Shares:
        """What each band explains of each response, which has size 1 and is free of the basis."""
        parts = zip(*self._products(responses), strict=True)
        products, whole = (np.concatenate(part, axis=-1)[..., : len(responses)] for part in parts)
        plain = np.einsum("cfr,cfr->cr", products, products)
        solved, dims = np.ascontiguousarray(products), np.empty(self._gram.shape[:2])
        _solve(self._gram.copy(), solved, dims)
        explained, dims = (v.cumsum(axis=1)[:, BAND_ENDS - 1] for v in (solved**2, dims))
        # Classes beyond the features are not freed of the basis, which only understates their part.
        all_classes = explained[:, -1] + np.maximum(whole - plain, 0)
        explained = np.concatenate([explained, all_classes[:, None]], axis=1)
        dims = np.column_stack([dims, dims[:, -1] + np.maximum(self._rest, 0)])
        explained[~self._ordered], dims[~self._ordered] = (
            v[~self._ordered, -1:] for v in (explained, dims)
        )
        return Shares(explained, dims)

    def _products(self, vectors: Singles) -> Iterator[tuple[Floats, Floats]]:
        """For each `LANES` vectors: their products with the features, and their sizes by class."""
        for first in range(0, len(vectors), LANES):
            own, by_row = vectors[first : first + LANES], aligned_zeros(vectors.shape[1], LANES)
            by_row[:, : len(own)] = own.T
            found = self._pass(by_row)
            yield found[:, :ORDERS], found[:, ORDERS]

    def _pass(self, by_row: Floats) -> Floats:
        columns = len(self._codes)
        sums, found = aligned_zeros(self._starts[-1], LANES), np.empty((columns, ORDERS + 1, LANES))

        def work(thread: int) -> None:
            own = slice(thread * columns // self._threads, (thread + 1) * columns // self._threads)
            starts = self._starts[own.start : own.stop + 1]
            _project(self._codes[own], starts, self._values, by_row, sums, found[own])

        list(thread_map(work, range(self._threads), self._threads))
        return found


@kernel
def _project(
    codes: Codes, starts: Counts, values: Floats, by_row: Floats, sums: Floats, found: Floats
) -> None:
    u, one, zero, last = unsigned, spread(1.0), spread(0.0), len(codes) - 1
    for first in range(0, codes.shape[1], _ROWS_IN_CACHE):
        # Four columns share each row. A shorter run repeats its last, and stores a sum twice.
        for a in range(0, last + 1, 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            from_a, from_b, from_c, from_d = starts[a], starts[b], starts[c], starts[d]
            for i in range(u(first), u(min(first + _ROWS_IN_CACHE, codes.shape[1]))):
                row = load(by_row, signed(i) * LANES)
                at_a, at_b = (from_a + codes[u(a), i]) * LANES, (from_b + codes[u(b), i]) * LANES
                at_c, at_d = (from_c + codes[u(c), i]) * LANES, (from_d + codes[u(d), i]) * LANES
                old = load(sums, at_a), load(sums, at_b), load(sums, at_c), load(sums, at_d)
                store(sums, at_a, add_product(old[0], one, row))
                store(sums, at_b, add_product(old[1], one, row))
                store(sums, at_c, add_product(old[2], one, row))
                store(sums, at_d, add_product(old[3], one, row))
    for column in range(len(codes)):
        for slot in range(ORDERS + 1):
            total = zero
            for c in range(starts[column], starts[column + 1]):
                part, weight = load(sums, c * LANES), spread(values[c, slot])
                if slot == ORDERS:
                    weight = add_product(zero, weight, part)
                total = add_product(total, weight, part)
            store(found, (column * (ORDERS + 1) + slot) * LANES, total)


@kernel
def _solve(gram: Floats, products: Floats, dims: Floats) -> None:
    """Free each feature of those before it, in place. `dims` takes how much of each is left."""
    for column in range(len(gram)):
        for a in range(ORDERS):
            size = max(gram[column, a, a], 0.0)
            dims[column, a] = size / (size + _RIDGE)
            for b in range(a + 1, ORDERS):
                part = gram[column, b, a] / (size + _RIDGE)
                for c in range(a + 1, ORDERS):
                    gram[column, b, c] -= part * gram[column, a, c]
                for r in range(products.shape[2]):
                    products[column, b, r] -= part * products[column, a, r]
            for r in range(products.shape[2]):
                products[column, a, r] /= np.sqrt(size + _RIDGE)
