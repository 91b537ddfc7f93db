"""The target's fit to the chosen columns, and what it leaves for the others to explain."""

from dataclasses import dataclass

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


class Model:
    """A least-squares fit to a number, or to the contrasts between classes."""

    def __init__(self, target: Column, codes: Codes) -> None:
        self.target, self.basis = target, Basis(len(codes))
        counts = np.bincount(codes).astype(np.float64)
        self._is_number = target.ordered and len(counts) > 2
        if self._is_number:
            self.responses = self.basis.new_directions(fenced(target.floats())[None])
        else:
            self.responses = class_contrasts(counts, RANK_CLASSES).values.take(codes, axis=1)
        self._residuals = self.responses.copy()
        self._partners: dict[int, Singles] = {}
        self.leftover = self._leftover()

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

    def allow_for(self, terms: Singles) -> Singles:
        """Fit terms that come from elsewhere. Returns them as they join the basis."""
        self._absorb(directions := self.basis.new_directions(terms))
        self.leftover = self._leftover()
        return directions

    def add(
        self, position: int, column: Column, codes: Codes, trend: Floats, terms: int
    ) -> Singles:
        """Fit one more column, with at least `terms` if it is ordered. Returns the new terms."""
        left = self.leftover
        if column.ordered:
            responses, summary = np.concatenate([left.mean, left.spread]), trend
            own = curve_directions(self.basis, column, responses, terms)
        else:
            own, summary = (
                level_directions(self.basis, codes, left.mean),
                level_means(codes, left.mean[0]),
            )
        self._absorb(own)
        scaled = _unit(summary[None].astype(np.float32))[0]
        self._absorb(joint := self._joint_directions(scaled))
        if (len(self._partners) + 1) * len(self.responses) <= _MOST_PRODUCTS:
            self._partners[position] = scaled
        self.leftover = self._leftover()
        return np.concatenate([own, joint])

    def _joint_directions(self, summary: Singles) -> Singles:
        """Those products of a new column with the early ones that the target clearly follows."""
        partners = np.array(list(self._partners.values()), np.float32).reshape(-1, len(summary))
        products, left = self.basis.residuals(_unit(partners * summary)), whitened(self._residuals)
        chi2 = (left @ products.T) ** 2 / np.maximum(left**2 @ (products**2).T, 1e-30)
        worth = products[chi2.sum(axis=0) > _WORTH_A_TERM + 2 * len(left)]
        return self.basis.new_directions(worth) if len(worth) else worth

    def _absorb(self, directions: Singles) -> None:
        self.basis.extend(directions)
        self._residuals -= (self._residuals @ directions.T) @ directions

    def _leftover(self) -> Leftover:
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
