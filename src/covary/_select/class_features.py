"""The features that the screen uses, as a value for each class of every column."""

import numpy as np

from covary._adjust.row_features import rank_scores
from covary._pairs.features import ORDERS
from covary._table.encode import CodedTable
from covary._types import Counts, Floats

# The first feature follows the values this much, and the ranks for the rest.
_VALUES_SHARE = 0.7


def class_features(table: CodedTable) -> tuple[Floats, Floats]:
    """Classes x ORDERS, orthonormal over each column's rows; and the rows in each class.

    They span the column's rank polynomials, but the first leans towards its values. Ranks alone
    cannot tell a wide margin between two groups from a narrow one, which matters on few rows.
    """
    scores = rank_scores(table, range(len(table.profiles)), True, ORDERS)
    starts, counts = table.sizes.cumsum() - table.sizes, np.concatenate([s.counts for s in scores])
    features, middles = np.zeros((len(counts), ORDERS)), np.zeros(len(counts))
    present = np.zeros(len(counts), bool)
    for start, own, profile in zip(starts.tolist(), scores, table.profiles, strict=True):
        features[start : start + len(own.counts), : len(own.values)] = own.values.T
        if len(lows := profile.lows) > 2:
            # The outer classes stand at their inner edges, so that outliers count for nothing.
            inner, end = lows[1:-1] / 2 + profile.highs[1:-1] / 2, start + len(lows)
            middles[start], middles[end - 1] = profile.highs[0], lows[-1]
            middles[start + 1 : end - 1], present[start:end] = inner, True
    turns = np.tile(np.eye(ORDERS), (len(starts), 1, 1))
    turns[:, :, 0] *= 1 - _VALUES_SHARE
    turns[:, :, 0] += _VALUES_SHARE * _direction(middles, counts * present, features, starts)
    turns, turned = np.linalg.qr(turns)[0], np.zeros_like(features)
    for order in range(ORDERS):
        turned += features[:, order, None] * turns[:, order].repeat(table.sizes, axis=0)
    return turned, counts


def _direction(values: Floats, weights: Floats, features: Floats, starts: Counts) -> Floats:
    """Each column's centred values among its features, of size 1; or 0 if they have none."""
    sizes = np.diff(starts, append=len(values))
    with np.errstate(all="ignore"):
        values = values / np.maximum.reduceat(np.abs(values), starts).repeat(sizes)
        means = np.add.reduceat(weights * values, starts) / np.add.reduceat(weights, starts)
        parts = np.add.reduceat(
            features * (weights * (values - means.repeat(sizes)))[:, None], starts
        )
        direction: Floats = np.nan_to_num(parts / np.linalg.norm(parts, axis=1, keepdims=True))
    return direction
