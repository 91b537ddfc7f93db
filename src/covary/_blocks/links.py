"""Pairs of columns inside one block whose sizes move together, and how tightly in each row."""

import numpy as np

from covary._blocks.bands import row_bands
from covary._blocks.points import Indices
from covary._types import Floats

_BAND = 512


def link_features(scores: Floats, second_order: Floats) -> Floats:
    """Links x rows: the gap between two columns' sizes, which is small where they are tied.

    Pairs are chosen from this block alone, so choosing them cannot bias a test against another.
    """
    first, second = _most_alike(second_order, count=len(scores) // 2)
    sizes = np.abs(scores)
    gaps = np.sqrt(np.abs(sizes[first] - sizes[second]))
    return np.asarray(gaps - gaps.mean(axis=1, keepdims=True))


def _most_alike(features: Floats, count: int) -> tuple[Indices, Indices]:
    """The pairs with the largest inner products. Those tied at the cut-off are all left out."""
    first, second = _shortlist(features.astype(np.float32), count + 8)
    if len(first) <= count:
        return first, second
    alike = np.vecdot(features[first], features[second]).round(6)
    kept = alike > np.partition(alike, -count - 1)[-count - 1]
    return first[kept], second[kept]


def _shortlist(features: np.ndarray, count: int) -> tuple[Indices, Indices]:
    width, floor = len(features), np.float32(-np.inf)
    pairs, alike = np.zeros(0, np.intp), np.zeros(0, np.float32)
    bands = row_bands(width, _BAND)
    for rows, columns in ((a, b) for k, a in enumerate(bands) for b in bands[k:]):
        tile = features[rows] @ features[columns].T.copy()
        if rows is columns:
            tile[np.tri(len(tile), dtype=bool)] = -np.inf
        if len(pairs) < count < tile.size:
            floor = np.nextafter(np.partition(tile, -count, axis=None)[-count], -np.inf)
        found = np.flatnonzero(tile > floor)
        i, j = np.divmod(found, tile.shape[1])
        pairs = np.append(pairs, (i + rows.start) * width + j + columns.start)
        alike = np.append(alike, tile.ravel()[found])
        if len(pairs) > count:
            best = np.argpartition(alike, -count)[-count:]
            pairs, alike, floor = pairs[best], alike[best], alike[best].min()
    return np.divmod(pairs, width)
