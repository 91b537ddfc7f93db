"""Signs that the controls explain more of a column than their basis caught."""

from typing import NamedTuple

import numpy as np

from covary._adjust.controls import Controls, Fit
from covary._types import Floats, Mask, Singles

# Neighbours are some way apart, so they show only part of what was missed.
_UNSEEN = 2
CLEAR_MISFIT = 4.0  # in standard deviations
_LARGE = 3.0  # times the median residual; normal noise exceeds it in 4% of the rows
_REACH = 8  # steps from neighbour to neighbour, over which a spline's ripples die away


class Misfit(NamedTuple):
    share: Floats  # of the residuals' variance; 0 where chance would explain it
    z: Floats
    most: Floats  # the share that may be left in a column which is known to be hard to fit


def find_misfit(residuals: Singles, fine: Singles, fit: Fit, leading: int | None = None) -> Misfit:
    """Either the fine terms were still finding something, or near neighbours are still alike.

    `fine` is what `Fit.remove` returned. Neighbours are compared in the `leading` rows only.
    """
    share, z, most = np.zeros((3, len(residuals)))
    if not len(fit.controls.points):
        return Misfit(share, z, most)
    squares = np.square(residuals)
    total = np.maximum(squares.sum(axis=1, dtype=np.float64), 1e-30)
    signs = (
        _fine_excess(squares, total, fine, fit),
        _resemblance(residuals[:leading], squares[:leading], fit),
    )
    for excess, sd in signs:
        own, score = slice(len(excess)), excess / np.maximum(sd, 1e-30)
        share[own] = np.maximum(share[own], excess / total[own] * np.clip(score - 2.5, 0, 1))
        z[own] = np.maximum(z[own], score)
        most[own] = np.maximum(most[own], _UNSEEN * excess / total[own])
    return Misfit(np.minimum(share, 1), z, np.minimum(most, 1))


def rough_rows(residuals: Floats, controls: Controls) -> Mask:
    """The rows around a jump or a pole, where no basis is fine enough: their residuals are large.

    Such a misfit is too local for `find_misfit`, yet two columns that share it look linked.
    """
    sizes, large = np.abs(residuals), np.zeros(len(residuals))
    if (smoother := controls.smoother) is None:
        return large > 0
    for part in controls.parts:
        own = sizes[part.rows]
        if len(known := own[~np.isnan(own)]):
            large[part.rows] = own > _LARGE * np.median(known)
    # Outliers come alone, so most of a row's neighbours must be large too.
    around = (smoother @ (smoother @ large) > 0.55).astype(np.float64)
    for _ in range(_REACH):
        around = smoother @ around
    rough: Mask = around > 0.02
    return rough


def _fine_excess(squares: Singles, total: Floats, fine: Singles, fit: Fit) -> tuple[Floats, Floats]:
    """Noise gives the fine terms more where it is large on the rows that they lean on."""
    whole, of_fine, _ = fit.controls.leverages
    restored = (
        fit.fine_terms / max(float(of_fine @ fit.present), 1e-9) / np.maximum(1 - whole, 0.05)
    )
    weights = (of_fine * restored).astype(np.float32)
    mean = np.maximum(squares @ weights, total * fit.fine_terms / max(fit.freedom, 1))
    even = mean**2 * (1 / max(fit.fine_terms, 1) + 1 / max(fit.freedom, 1))
    uneven = np.square(squares) @ (weights * restored).astype(np.float32) / 3
    return np.einsum("ij,ij->i", fine, fine) - mean, np.sqrt(2 * np.maximum(even, uneven))


def _resemblance(residuals: Singles, squares: Singles, fit: Fit) -> tuple[Floats, Floats]:
    (rows, nearest), (whole, _, shared) = fit.controls.neighbours[:2], fit.controls.leverages
    products = residuals.take(rows, axis=1) * residuals.take(nearest, axis=1)
    # A fit pushes the residuals of neighbours apart.
    pushed = shared / np.maximum(1 - whole[rows], 0.05) * fit.present[nearest]
    excess = products.sum(axis=1) + squares.take(rows, axis=1) @ pushed
    # Most pairs of neighbours are counted from both ends.
    sd = np.sqrt(1.7 * np.einsum("ij,ij->i", products, products))
    return _UNSEEN * excess, _UNSEEN * sd
