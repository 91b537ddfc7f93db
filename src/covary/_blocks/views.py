"""Views of a block: kernels that each bring out one kind of dependence, which others would drown.

A view is built from its own block alone, so any pair of views keeps the exact permutation null.
"""

from typing import NamedTuple

import numpy as np

from covary._blocks.bandwidth import median_distance
from covary._blocks.device import Device
from covary._blocks.gram import Gram, kernel_gram, linear_gram
from covary._blocks.links import link_features
from covary._blocks.points import Points
from covary._blocks.ranks import Ranked
from covary._stats.arrays import Array, Rows, pick
from covary._types import Floats
from covary._workers import Workers


class View(NamedTuple):
    x: str
    y: str
    weight: float
    finds: str


VIEWS = {
    "joint": View("joint", "joint", 0.18, "rows that are close in x are close in y"),
    "local": View("local", "local", 0.04, "near neighbours in x are near neighbours in y"),
    "order 1": View("order 1", "order 1", 0.18, "columns of x and y rise or fall together"),
    "order 2 of x": View("order 2", "order 1", 0.045, "y follows the size of x's columns"),
    "order 2 of y": View("order 1", "order 2", 0.045, "x follows the size of y's columns"),
    "order 2 of both": View("order 2", "order 2", 0.05, "columns of x and y are extreme together"),
    "radius of x": View("radius", "order 1", 0.035, "y follows the overall size of x"),
    "radius of y": View("order 1", "radius", 0.035, "x follows the overall size of y"),
    "radius of both": View("radius", "radius", 0.03, "x and y share an overall scale"),
    "products of x": View("products", "order 1", 0.03, "y follows products of x's columns"),
    "products of y": View("order 1", "products", 0.03, "x follows products of y's columns"),
    "links of x": View("links", "order 1", 0.05, "y follows how tightly x's columns are linked"),
    "links of y": View("order 1", "links", 0.05, "x follows how tightly y's columns are linked"),
}

# A rare value counts for no more than this many standard deviations of a common one.
_HIGHEST_PEAK = 3.0
# Rarer levels are left to the test of the strongest pair.
_MOST_LEVELS = 64
_LOCAL_SCALE, _MOST_LOCAL_COLUMNS = 0.3, 10
# Beyond these, a view has too many features for any number of rows that it could handle.
_MOST_PRODUCT_COLUMNS, _MOST_LINK_COLUMNS = 200, 30_000
# The products of so few features are worth holding, since a view of features needs no tiles.
_MOST_WRITTEN_OUT = 20


def block_views(
    ranked: Ranked, categories: Floats, device: Device, workers: Workers
) -> dict[str, Gram]:
    """The views that this block has columns enough for."""

    def points(features: Floats) -> Points:
        return Points(device.put(features.T), centre=False)

    varies, bends = ranked.peaks[0] > 0, ranked.peaks[1] > 0
    first, second = (_tamed(ranked, order) for order in (0, 1))
    levels = indicators(categories)
    shares = np.maximum(levels.mean(axis=1, keepdims=True), _HIGHEST_PEAK**-2)
    first = _stacked(first, (levels - levels.mean(axis=1, keepdims=True)) / np.sqrt(shares))
    if not len(first):
        return {}
    scores = ranked.normal_scores()
    columns = int(varies.sum()) + len(categories)
    views = _gaussian_views(points(_stacked(_chosen(scores, varies), levels)), columns, workers)
    views["order 1"] = linear_gram(points(first))
    if bends.any():
        views["order 2"] = linear_gram(points(second))
    if varies.sum() > 1:
        views["radius"] = linear_gram(points(_radius(scores)))
    if columns > 1 and 1 < len(first) <= _MOST_PRODUCT_COLUMNS:
        views["products"] = _products(views["order 1"].points)
    if 1 < bends.sum() <= _MOST_LINK_COLUMNS:
        links = link_features(_chosen(scores, bends), second)
        views |= {"links": linear_gram(points(links))} if len(links) else {}
    return views


def indicators(categories: Floats) -> Floats:
    """Levels x rows, for the common levels of all these columns."""
    return np.concatenate([categories[:0], *map(_indicators, categories)])


def _tamed(ranked: Ranked, order: int) -> Floats:
    """The columns' polynomials of one order, scaled down where a rare value makes a spike."""
    has = ranked.peaks[order] > 0
    features, peaks = _chosen(ranked.polynomials[order], has), ranked.peaks[order, has]
    if (peaks <= _HIGHEST_PEAK).all():
        return features
    return np.asarray(features * np.minimum(1, _HIGHEST_PEAK / peaks)[:, None])


def _chosen(features: Floats, wanted: np.ndarray) -> Floats:
    return features if wanted.all() else features[wanted]


def _stacked(features: Floats, more: Floats) -> Floats:
    return np.concatenate([features, more]) if len(more) else features


def _indicators(codes: Floats) -> Floats:
    levels, counts = np.unique(codes, return_counts=True)
    common = (counts >= max(2, len(codes) / _MOST_LEVELS)) & (counts < len(codes))
    return np.asarray(codes == levels[common, None], dtype=np.float64)


def _gaussian_views(points: Points, columns: int, workers: Workers) -> dict[str, Gram]:
    median = median_distance(points, workers)
    views = {"joint": kernel_gram(points, "gaussian", median)}
    # Among many columns a row has no near neighbours.
    scale = _LOCAL_SCALE if columns <= _MOST_LOCAL_COLUMNS else None
    return views | ({"local": kernel_gram(points, "gaussian", scale * median)} if scale else {})


def _radius(scores: Floats) -> Floats:
    # Rounding keeps sums of the same terms tied, whatever their order.
    squares = np.einsum("ij,ij->j", scores, scores).round(8)
    return Ranked.of(squares[None], orders=1).polynomials.reshape(1, -1)


def _products(points: Points) -> Gram:
    """The linear kernel on the product of every two different features."""
    if points.width <= _MOST_WRITTEN_OUT:
        pairs = np.triu_indices(points.width, 1)
        first, second = (pick(points.values, columns, axis=1) for columns in pairs)
        return linear_gram(Points(first * second, centre=False))
    squares = points.values**2

    def tile(rows: Rows, columns: Rows) -> Array:
        products = points.inner_products(rows, columns)
        products *= products
        products -= pick(squares, rows) @ pick(squares, columns).T
        return products

    return Gram(points, tile)
