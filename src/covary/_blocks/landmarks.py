"""A kernel seen from a few of its rows."""

import numpy as np

from covary._blocks.bands import row_bands, tile_rows
from covary._blocks.gram import Gram
from covary._blocks.points import Indices
from covary._types import Floats

_NEGLIGIBLE = 1e-5


def evenly_spaced(count: int, n: int) -> Indices:
    return (2 * np.arange(count) + 1) * n // (2 * count)


def landmark_features(gram: Gram, most: int) -> Floats:
    """Rows x features, centred, whose inner products are near the centred kernel (Nyström's)."""
    n = gram.points.n
    marks = evenly_spaced(2 * most, n)
    among = gram.host_tile(marks, marks)
    among -= among.mean(axis=0)
    sizes, vectors = np.linalg.eigh(among - among.mean(axis=1, keepdims=True))
    kept = np.flatnonzero(sizes > max(_NEGLIGIBLE * sizes[-1], 0))[-most:]
    if not len(kept):
        return np.zeros((n, 1))
    mixing = (vectors[:, kept] - vectors[:, kept].mean(axis=0)) / np.sqrt(sizes[kept])
    bands = row_bands(n, 8 * tile_rows([gram.points]))
    features: Floats = np.concatenate([gram.host_tile(rows, marks) @ mixing for rows in bands])
    features -= features.mean(axis=0)
    return features
