"""Ranking the candidates, by evidence that allows for how many dimensions each one fits."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from covary._select.model import Model
from covary._select.screen import BAND_ENDS, Screen
from covary._types import Counts, Floats

_BAND_WEIGHTS = np.array([0.4, 0.25, 0.2, 0.1, 0.05])
_BAND_TERMS = np.append(BAND_ENDS, 2 * BAND_ENDS[-1])
# A column that matters is expected to add this much χ², times the root of its dimensions.
_TYPICAL = 10.0
_ROWS_FOR_A_DIMENSION = 40
# A model finds a product less readily than a column's own effect.
_PRODUCT_WORTH, _PRODUCT_ODDS = 0.7, 0.25


class Evidence(NamedTuple):
    """At each candidate's best band."""

    log_odds: Floats
    pvalue: Floats  # rough, and not corrected for the bands
    terms: Counts


class Merits(NamedTuple):
    own: Evidence  # for the target's mean
    joint: Floats  # the log odds of the best product
    product: Counts  # which that is, or -1
    pvalue: Floats  # the least of all, roughly corrected

    @property
    def log_odds(self) -> Floats:
        return np.maximum(self.own.log_odds, self.joint)


def merits(screen: Screen, model: Model) -> Merits:
    left, freedom = model.leftover, model.basis.freedom
    explained, dims = screen.shares(left.rows)
    means, spreads = len(left.mean), len(left.spread)
    own = evidence(explained[..., :means].mean(axis=-1), dims, means, freedom)
    others = evidence(np.moveaxis(explained[..., means:], -1, 0), dims, 1, freedom)
    pvalue = np.minimum(own.pvalue, 3 * others.pvalue.min(axis=0, initial=1))
    if not len(products := others.log_odds[spreads:]):
        return Merits(own, np.full(len(dims), -np.inf), np.full(len(dims), -1), pvalue)
    joint = _PRODUCT_WORTH * products.max(axis=0) + np.log(_PRODUCT_ODDS / len(products))
    return Merits(own, joint, products.argmax(axis=0), pvalue)


def evidence(share: Floats, dims: Floats, responses: int, freedom: int) -> Evidence:
    """Bayes factors under Zellner's prior, from the mean `share` of the responses by band."""
    chi2 = -responses * np.maximum(freedom - dims / 2, 0) * np.log(np.maximum(1 - share, 1e-9))
    g = _TYPICAL / np.sqrt(np.maximum(dims, 1))
    log_odds = chi2 / 2 * g / (1 + g) - responses * dims / 2 * np.log1p(g) + np.log(_BAND_WEIGHTS)
    # On few rows, the best of many wiggly fits is chance. A category has only its one band.
    wiggly = (dims > freedom / _ROWS_FOR_A_DIMENSION) & (dims > dims[:, :1] + 0.5)
    log_odds[..., wiggly] = -np.inf
    band = log_odds.argmax(axis=-1)[..., None]
    log_odds, chi2, dims = (
        np.take_along_axis(np.broadcast_to(values, share.shape), band, -1)[..., 0]
        for values in (log_odds, chi2, responses * np.maximum(dims, 1))
    )
    # The tail is slow, and matters only where it is small.
    pvalue, far = np.ones(chi2.shape), chi2 > dims + 2 * np.sqrt(dims)
    pvalue[far] = chdtrc(dims[far], chi2[far])
    return Evidence(log_odds, pvalue, _BAND_TERMS[band[..., 0]])
