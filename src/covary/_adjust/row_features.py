"""A column's features row by row, for the work that count tables cannot do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covary._pairs.features import BANDS, find_features
from covary._pairs.sides import own_sides
from covary._stats.kernels import PROFILES, KernelName
from covary._table.encode import CodedTable
from covary._types import Counts, Floats, Singles

_KERNEL_DIMS = 8


@dataclass(frozen=True)
class Scores:
    """Features as a value for each class. Over the rows they are centred and orthogonal."""

    values: Singles  # dims x classes
    counts: Floats  # 0 for a class of gaps that is left out
    orders: bool  # they are polynomials, so that a band takes only some of them
    stand_for: float = 1.0  # the classes have this many times more dimensions

    @property
    def spans(self) -> Counts:
        """Bands x 2. As in the count tables, a band that would be empty takes every feature."""
        dims, spans = len(self.values), np.array(list(BANDS.values()))
        partial = self.orders & (spans[:, :1] < dims)
        return np.where(partial, np.minimum(spans, dims), [0, dims])


def rank_scores(
    table: CodedTable, columns: Sequence[int], gaps_count: bool, most_levels: int
) -> list[Scores]:
    """An ordered column's rank polynomials, and a categorical one's `class_contrasts`."""
    twins, twin = np.unique(table.twins[list(columns)], return_inverse=True)
    sides = own_sides(table, twins, gaps_count)
    features = find_features(sides)

    def scores(side: int) -> Scores:
        counts = sides.margin(side)
        if not sides.ordered[side]:
            return class_contrasts(counts, most_levels)
        unused = max(sides.classes[side] - 1, 1) / max(features.orders[side], 1)
        values = features.values[sides.starts[side] :][: len(counts), : features.orders[side]]
        return Scores(np.ascontiguousarray(values.T, np.float32), counts, True, unused)

    distinct = [scores(side) for side in range(len(twins))]
    return [distinct[side] for side in twin]


def class_contrasts(counts: Floats, most: int) -> Scores:
    """Orthonormal contrasts: all there are, or `most` random mixtures of the classes."""
    roots, dims = np.sqrt(counts), min(most, max(int(np.count_nonzero(counts)) - 1, 0))
    mixtures = np.empty((len(counts), dims))
    # Drawn in the order of the counts, so that renaming the levels changes next to nothing.
    mixtures[counts.argsort(kind="stable")] = np.random.default_rng(0).normal(size=mixtures.shape)
    basis = np.linalg.qr(np.column_stack([roots, mixtures * (counts > 0)[:, None]]))[0]
    contrasts = basis[:, 1:].T * (counts > 0) / np.maximum(roots, 1)
    stand_for = max(int(np.count_nonzero(counts)) - 1, 1) / max(dims, 1)
    return Scores(np.ascontiguousarray(contrasts, np.float32), counts, False, stand_for)


def kernel_scores(middles: Floats | None, counts: Floats, kernel: KernelName) -> Scores:
    """The leading eigenfunctions of a kernel between classes. Levels have no `middles`."""
    shares = counts / counts.sum()
    distances = 1 - np.eye(len(counts))
    if middles is not None:
        middles = np.append(middles, middles[-1])[: len(counts)]
        distances = np.abs(middles[:, None] / 2 - middles / 2)
    apart = np.outer(shares, shares) * (distances > 0)
    width = np.quantile(distances, 0.5, weights=apart + 1e-300, method="inverted_cdf") or 1.0
    centring = np.sqrt(shares)[:, None] * (np.eye(len(counts)) - shares)
    gram = PROFILES[kernel](np.minimum(distances / width, 1e100) ** 2)
    sizes, vectors = np.linalg.eigh(centring @ gram @ centring.T)
    dims = _KERNEL_DIMS if middles is not None else 4 * _KERNEL_DIMS
    values = (vectors * np.sqrt(np.maximum(sizes, 0) / max(sizes[-1], 1e-300)))[:, ::-1][:, :dims]
    values = values.T * (counts > 0) / np.sqrt(np.maximum(counts, 1))
    return Scores(np.ascontiguousarray(values, np.float32), counts, False)
