"""Removing what the controls explain, by least squares on one basis that is factored once.

Categorical controls cut the rows into cells, and each cell loses its mean. Numeric ones add smooth
terms, which are fitted within each large cell and once for all the small ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from covary._adjust.basis import fenced, largest_size, smooth_terms, usual_size
from covary._table.column import Column
from covary._types import Counts, Floats, Mask, Singles

_LARGE_CELL = 10  # rows for each numeric control
_NEIGHBOURS = 4
_NEGLIGIBLE = 1e-9
# Keeps a fit solvable where gaps leave a term with no rows.
_RIDGE = 1e-5
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Part:
    rows: Counts | slice  # cell by cell
    starts: Counts  # of the cells, among those rows
    terms: Singles  # terms x rows: orthonormal, with mean 0 in each cell
    coarse: int  # the rest of the terms are fine

    @cached_property
    def gram(self) -> Floats:
        """The identity but for rounding, which counts where gaps leave little of a term."""
        gram = np.zeros((len(self.terms),) * 2)
        for start in range(0, self.terms.shape[1], _ROWS_AT_ONCE):
            piece = self.terms[:, start : start + _ROWS_AT_ONCE].astype(np.float64)
            gram += piece @ piece.T
        return gram


@dataclass(frozen=True)
class Controls:
    cells: Counts  # each row's cell, or -1 where a control has a gap
    points: Floats  # numeric controls x rows
    growth: float = 1.0  # the size of the basis against the usual one

    @classmethod
    def of(cls, columns: Sequence[Column], gaps_count: bool) -> "Controls":
        rows = len(columns[0].values)
        cells, points, absent = np.zeros(rows, np.int64), [], np.zeros(rows, bool)
        for column in columns:
            gaps = column.gaps()
            absent |= gaps & (not gaps_count)
            distinct, levels = np.unique(column.values, return_inverse=True)
            if column.ordered and len(distinct) - gaps.any() > 2:
                points.append(np.nan_to_num(fenced(column.floats())))
                levels = gaps.astype(np.int64)
            cells = np.unique(cells * (levels.max() + 1) + levels, return_inverse=True)[1]
        return cls(np.where(absent, -1, cells), np.array(points).reshape(-1, rows))

    @cached_property
    def present(self) -> Mask:
        return self.cells >= 0

    @cached_property
    def parts(self) -> list[Part]:
        rows = np.flatnonzero(self.present)
        large = np.bincount(self.cells[rows]) >= (_LARGE_CELL * len(self.points) or np.inf)
        part = np.where(large[self.cells[rows]], self.cells[rows], -1)
        order = np.lexsort((self.cells[rows], part))
        cuts = np.flatnonzero(np.diff(part[order])) + 1
        return [self._part(own) for own in np.split(rows[order], cuts) if len(own)]

    def _part(self, rows: Counts) -> Part:
        starts = np.flatnonzero(np.diff(self.cells[rows], prepend=-1))
        coarse = fine = self.points[:, rows]
        if len(self.points):
            coarse, fine = smooth_terms(coarse, self._size(len(rows) - len(starts)))
        terms, kept = _orthonormal(_demeaned(np.concatenate([coarse, fine]), starts), len(coarse))
        whole = len(starts) == 1 and len(rows) == len(self.cells)
        return Part(slice(None) if whole else rows, starts, terms, kept)

    def _size(self, rows: int) -> int:
        wanted = self.growth * usual_size(rows, len(self.points))
        return int(min(wanted, largest_size(rows, len(self.cells))))

    @property
    def can_grow(self) -> bool:
        rows = max((part.terms.shape[1] - len(part.starts) for part in self.parts), default=0)
        return len(self.points) > 0 and self._size(rows) < largest_size(rows, len(self.cells))

    @cached_property
    def neighbours(self) -> Counts:
        """Row numbers: of some rows, and below each its nearest others in the same cell."""
        rows = np.flatnonzero(self.present)
        scaled = self.points / np.maximum(self.points.std(axis=1, keepdims=True), 1e-300)
        # Beyond a few controls no row is near another, and a search visits them all.
        if not 0 < len(scaled) <= 6 or len(rows) < 2:
            return np.zeros((2, 0), np.int64)
        from scipy.spatial import KDTree

        # Without a jitter, all the rows that tie would share the same neighbours.
        scaled = scaled + 1e-7 * np.random.default_rng(0).normal(size=scaled.shape)
        places = np.vstack([scaled, self.cells * 1e6])[:, rows].T
        apart, nearest = KDTree(places, balanced_tree=False).query(places, 1 + _NEIGHBOURS)
        nearest = np.where(apart < 1e5, nearest, nearest[:, 1:2])[apart[:, 1] < 1e5]
        found: Counts = rows[nearest.T]
        return found

    @cached_property
    def smoother(self) -> Any:
        """A sparse, symmetric matrix that averages each row's neighbours, if there are any."""
        own, *others = self.neighbours
        if not len(own):
            return None
        from scipy.sparse import csr_array

        ends = np.tile(own, len(others)), np.concatenate(others)
        weights = np.full(len(ends[0]), 0.5 / len(others), np.float32)
        half = csr_array((weights, ends), shape=(len(self.cells),) * 2)
        return half + half.T

    @cached_property
    def leverages(self) -> tuple[Floats, Floats, Floats]:
        """The fit's hat matrix: its diagonal, the fine terms' part of that, and at `neighbours`."""
        whole, fine, shared = np.zeros((3, len(self.cells)))
        rows, nearest = self.neighbours[:2]
        place, partner = np.arange(len(self.cells)), np.arange(len(self.cells))
        partner[rows] = nearest
        for part in self.parts:
            terms, sizes = part.terms, np.diff(part.starts, append=part.terms.shape[1])
            place[part.rows], of_mean = np.arange(terms.shape[1]), np.repeat(1 / sizes, sizes)
            fine[part.rows] = np.einsum("ij,ij->j", terms[part.coarse :], terms[part.coarse :])
            whole[part.rows] = of_mean + np.einsum("ij,ij->j", terms, terms)
            others = terms.take(place[partner[part.rows]], axis=1)
            shared[part.rows] = of_mean + np.einsum("ij,ij->j", terms, others)
        return whole, fine, shared[rows]


class Fit:
    """The controls' fit to columns that have values on these rows, all of which have controls."""

    def __init__(self, controls: Controls, present: Mask) -> None:
        self.controls, self.present = controls, present
        self.freedom = self.fine_terms = squares = 0.0
        self._solvers: list[tuple[Singles, Singles] | None] = []
        for part in controls.parts:
            here = present[part.rows]
            sizes = np.add.reduceat(here, part.starts, dtype=np.float64)
            solver, ranks = _solver(part, here, sizes)
            self._solvers.append(solver)
            self.fine_terms += ranks[part.coarse :].sum()
            within = np.maximum(sizes - 1, 0)
            left = max(within.sum() - ranks.sum(), 0)
            self.freedom += left
            squares += np.sum(within**2 / np.maximum(sizes, 1)) * (left / max(within.sum(), 1)) ** 2
        # Removal shrinks each row's square by 1 - leverage, and a product of two squares twice.
        self.shrinkage = squares / max(self.freedom, 1e-9)

    def remove(self, values: Singles) -> Singles:
        """Leave the residuals in `values`, which are 0 at gaps. Returns what fine terms took."""
        fine = [np.zeros((len(values), 0), np.float32)]
        for part, solver in zip(self.controls.parts, self._solvers, strict=True):
            here = None if solver is None else self.present[part.rows]
            own = _demeaned(values[:, part.rows], part.starts, here)
            weights = own @ part.terms.T if solver is None else own @ part.terms.T @ solver[0]
            fine.append(weights[:, part.coarse :])
            if solver is None:
                own -= weights @ part.terms
            else:
                own -= _demeaned(weights @ solver[1] @ part.terms * here, part.starts, here)
            if not isinstance(part.rows, slice):
                values[:, part.rows] = own
        return np.concatenate(fine, axis=1)


def _solver(part: Part, here: Mask, sizes: Floats) -> tuple[tuple[Singles, Singles] | None, Floats]:
    """What makes the terms orthonormal on some of their rows, and how much of each is left."""
    if here.all():
        return None, np.ones(len(part.terms))
    lost = part.terms[:, ~here].astype(np.float64)
    cell = part.starts.searchsorted(np.flatnonzero(~here), "right") - 1
    firsts = np.flatnonzero(np.diff(cell, prepend=-1))
    shifts = np.add.reduceat(lost, firsts, axis=1) / np.sqrt(np.maximum(sizes[cell[firsts]], 1))
    gram = part.gram - lost @ lost.T - shifts @ shifts.T
    inverse = np.linalg.inv(np.linalg.cholesky(gram + _RIDGE * np.eye(len(gram))))
    ranks = 1 - _RIDGE * np.square(inverse).sum(axis=1)
    return (inverse.T.astype(np.float32), inverse.astype(np.float32)), ranks


def _demeaned(values: np.ndarray, starts: Counts, here: Mask | None = None) -> np.ndarray:
    """In place. With `here`, the other rows are 0 and stay so."""
    sizes = np.diff(starts, append=values.shape[1])
    filled = sizes if here is None else np.maximum(np.add.reduceat(here, starts, dtype=int), 1)
    means = (np.add.reduceat(values, starts, axis=1) / filled).astype(values.dtype)
    means = means if len(starts) == 1 else np.repeat(means, sizes, axis=1)
    values -= means if here is None else means * here
    return values


def _orthonormal(design: Floats, coarse: int) -> tuple[Singles, int]:
    """A basis of the first `coarse` rows, then of what the others add; and the first's size."""
    gram = design @ design.T
    scaling = np.diag(1 / np.sqrt(np.maximum(gram.diagonal(), 1e-20)))
    first = _whitened(scaling[:coarse], gram)
    rest = _whitened(scaling[coarse:] - scaling[coarse:] @ gram @ first.T @ first, gram)
    mixing = np.concatenate([first, rest])
    terms = np.empty((len(mixing), design.shape[1]), np.float32)
    for start in range(0, design.shape[1], _ROWS_AT_ONCE):
        terms[:, start : start + _ROWS_AT_ONCE] = mixing @ design[:, start : start + _ROWS_AT_ONCE]
    return terms, len(first)


def _whitened(mixing: Floats, gram: Floats) -> Floats:
    sizes, vectors = np.linalg.eigh(mixing @ gram @ mixing.T)
    kept = sizes > _NEGLIGIBLE * max(sizes.max(initial=0), 1) * 10
    whitened: Floats = (vectors[:, kept] / np.sqrt(sizes[kept])).T @ mixing
    return whitened
