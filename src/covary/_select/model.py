"""The target's fit to the chosen columns, and what it leaves for the others to explain."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from covary._adjust.basis import fenced
from covary._adjust.row_features import class_contrasts
from covary._select.additive import Basis, curve_directions, level_directions, level_means, whitened
from covary._table.classes import RANK_CLASSES
from covary._table.column import Column
from covary._table.encode import Codes
from covary._types import Floats, Singles

_MOST_PRODUCTS = 6
# A product of two chosen columns joins the basis if its χ² is this far above 2 for each response.
_WORTH_A_TERM = 8.0
_FARTHEST_RESIDUAL = 4.0  # in standard deviations


@dataclass(frozen=True)
class Leftover:
    """Rows of size 1 that the basis does not explain."""

    mean: Singles  # the target's residuals, orthonormal
    spread: Singles  # their magnitude; none for a target of classes
    products: Singles  # the residuals times an early choice
    partners: list[int]  # that choice, for each product

    @property
    def rows(self) -> Singles:
        return np.concatenate([self.mean, self.spread, self.products])


@dataclass(frozen=True)
class Model:
    """A least-squares fit to a number, or to the contrasts between classes."""

    target: Column
    basis: Basis
    _is_number: bool
    _residuals: Singles
    _partners: Mapping[int, Singles]

    @classmethod
    def of(cls, target: Column, codes: Codes) -> "Model":
        basis, counts = Basis(len(codes)), np.bincount(codes).astype(np.float64)
        if is_number := target.ordered and len(counts) > 2:
            responses = basis.new_directions(fenced(target.floats())[None])
        else:
            responses = class_contrasts(counts, RANK_CLASSES).values.take(codes, axis=1)
        return cls(target, basis, is_number, responses, {})

    @property
    def unexplained(self) -> float:
        """The share of the target that is left, allowing for the terms as an adjusted R² does."""
        left = float(np.square(self._residuals).sum(dtype=np.float64)) / len(self._residuals)
        return left * (len(self.target.values) - 1) / max(self.basis.freedom, 1)

    @property
    def persistence(self) -> float:
        """The correlation of what is left with its previous row."""
        left = self.leftover.mean
        return float(np.einsum("ij,ij", left[:, 1:], left[:, :-1])) / max(len(left), 1)

    def with_terms(self, terms: Singles) -> "Model":
        return self._absorbing(self.basis.new_directions(terms))

    def with_column(
        self, position: int, column: Column, codes: Codes, trend: Floats, size: int
    ) -> "Model":
        """The fit with one more column, which has at least `size` terms if it is ordered."""
        left = self.leftover
        if column.ordered:
            responses, summary = np.concatenate([left.mean, left.spread]), trend
            own = curve_directions(self.basis, column, responses, size)
        else:
            own = level_directions(self.basis, codes, left.mean)
            summary = level_means(codes, left.mean[0])
        scaled, after = _unit(summary[None].astype(np.float32))[0], self._absorbing(own)
        after = after._absorbing(after._joint_directions(scaled))
        if (len(self._partners) + 1) * len(self._residuals) > _MOST_PRODUCTS:
            return after
        return replace(after, _partners={**self._partners, position: scaled})

    def _joint_directions(self, summary: Singles) -> Singles:
        """Those products of a new column with the early ones that the target clearly follows."""
        partners = np.array(list(self._partners.values()), np.float32).reshape(-1, len(summary))
        products, left = self.basis.residuals(_unit(partners * summary)), whitened(self._residuals)
        chi2 = (left @ products.T) ** 2 / np.maximum(left**2 @ (products**2).T, 1e-30)
        worth = products[chi2.sum(axis=0) > _WORTH_A_TERM + 2 * len(left)]
        return self.basis.new_directions(worth) if len(worth) else worth

    def _absorbing(self, directions: Singles) -> "Model":
        left = self._residuals - (self._residuals @ directions.T) @ directions
        return replace(self, basis=self.basis.extended(directions), _residuals=left)

    @cached_property
    def leftover(self) -> Leftover:
        mean = whitened(self._residuals)
        if self._is_number:
            # A few far residuals would otherwise choose whichever column singles out their rows.
            reach = _FARTHEST_RESIDUAL / mean.shape[1] ** 0.5
            mean = _unit(self.basis.residuals(mean.clip(-reach, reach)))
        spread = np.abs(mean[: int(self._is_number)])
        products = [mean * partner for partner in self._partners.values()]
        others = _unit(self.basis.residuals(np.concatenate([spread, *products])))
        partners = [partner for partner in self._partners for _ in mean]
        return Leftover(mean, others[: len(spread)], others[len(spread) :], partners)


def _unit(rows: Singles) -> Singles:
    unit: Singles = rows / np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1e-30))[:, None]
    return unit
