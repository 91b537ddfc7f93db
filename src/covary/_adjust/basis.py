"""Smooth functions of numeric controls, as coarse terms and then fine ones."""

from itertools import combinations

import numpy as np

from covary._types import Floats

# The terms may use up this share of the rows, and this many values in memory.
_MOST_OF_THE_ROWS = 0.4
_MOST_VALUES = 6e7
_MOST_TERMS = 1000


def fenced(values: Floats) -> Floats:
    """Centred and scaled, with far outliers drawn in, since they would steer least squares."""
    return fenced_with_unit(values)[0]


def fenced_with_unit(values: Floats) -> tuple[Floats, float]:
    finite = np.sort(values[np.isfinite(values)])
    if not len(finite):
        return np.clip(values, -1, 1), 1.0
    skip = max(len(finite) // 100, int(len(finite) > 20))
    low, middle, high = finite[[skip, len(finite) // 2, -1 - skip]] / 2
    if low == high:
        low, high = finite[[0, -1]] / 2
    width = float(high - low) or 1.0
    with np.errstate(over="ignore"):
        return np.clip((values / 2 - middle) / width, -4, 4), 2 * min(width, 1e300)


def usual_size(rows: int, controls: int) -> int:
    splines, plates = 3 + 1.2 * rows ** (1 / 3), (controls > 1) * min(rows / 10, 90)
    return int(min(controls * splines + plates, rows / 4))


def largest_size(rows: int, all_rows: int) -> int:
    return int(min(_MOST_OF_THE_ROWS * rows, max(_MOST_VALUES / all_rows, 16), _MOST_TERMS))


def smooth_terms(points: Floats, size: int) -> tuple[Floats, Floats]:
    """About `size` functions of controls x rows: splines of each, and thin plates of them all.

    What the fine terms add shows whether more of them would add more still.
    """
    controls = len(points)
    plates = int(size * 0.55) if controls > 1 else 0
    each = (size - plates) // controls
    coarse, fine = [points], [points[:0]]
    for own in points if each > 1 else ():
        rough, detailed = _splines(own, each)
        coarse.append(rough)
        fine.append(detailed)
    pairs = list(combinations(points, 2)) if controls * (controls - 1) <= plates else []
    coarse += [(a * b)[None] for a, b in pairs]
    if plates - len(pairs) > 2:
        joint = _thin_plates(points, plates - len(pairs))
        coarse.append(joint[: len(joint) * 2 // 3])
        fine.append(joint[len(joint) * 2 // 3 :])
    return np.concatenate(coarse), np.concatenate(fine)


def _splines(values: Floats, size: int) -> tuple[Floats, Floats]:
    """Cubic splines on quantile knots: those on every other knot, and what the rest add."""
    from scipy.interpolate import BSpline

    rising = np.sort(values)
    distinct = rising[np.append(True, rising[1:] != rising[:-1])]
    if len(distinct) <= size + 1:
        return (values == distinct[1:, None]).astype(np.float64), np.empty((0, len(values)))
    if size <= 3:
        return values[None] ** 2, (values[None] ** 3)[: size - 2]
    # Knots crowd towards the ends, where the rows are far apart.
    shares = np.linspace(0, 1, size - 1)
    shares = 0.5 * shares + 0.25 * (1 - np.cos(np.pi * shares))
    pool = rising if 4 * len(distinct) > len(rising) else distinct
    knots = np.unique(pool[np.rint(shares * (len(pool) - 1)).astype(int)])

    def design(knots: Floats) -> Floats:
        # Every value is within the knots; allowing others only skips a slow check.
        sparse = BSpline.design_matrix(values, np.pad(knots, 3, "edge"), 3, extrapolate=True)
        terms: Floats = sparse.T.toarray(order="C")
        return terms

    rough = np.unique(np.append(knots[::2], knots[-1]))
    # A spline whose middle knot is new completes the coarse ones.
    return design(rough), design(knots)[1 + np.flatnonzero(~np.isin(knots, rough))]


def _thin_plates(points: Floats, size: int) -> Floats:
    """Cubed distances to well spread rows, mixed into functions that go from smooth to rough."""
    scaled = np.arcsinh(points / np.maximum(points.std(axis=1, keepdims=True), 1e-300) / 3)
    centres = _spread_out(scaled, min(size * 5 // 4 + len(points) + 1, points.shape[1]))
    flat = np.vstack([np.ones(centres.shape[1]), centres]).T
    bent = np.eye(len(flat)) - flat @ np.linalg.pinv(flat)
    sizes, vectors = np.linalg.eigh(bent @ _cubed_distances(centres, centres) @ bent)
    kept = np.flatnonzero(sizes > max(1e-11 * sizes[-1], 1e-12))[::-1][:size]
    plates: Floats = (vectors[:, kept] / sizes[kept]).T @ _cubed_distances(centres, scaled)
    return plates


def _spread_out(points: Floats, count: int) -> Floats:
    """Each the farthest from those before, among a sample that ignores the order of the rows."""
    order = np.lexsort(points)
    pool = points[:, order[np.random.default_rng(0).permutation(len(order))[: 5 * count]]]
    chosen, apart = [], np.full(pool.shape[1], np.inf)
    for _ in range(count):
        chosen.append(int(apart.argmax()))
        apart = np.minimum(apart, np.square(pool - pool[:, chosen[-1], None]).sum(axis=0))
    return pool[:, np.unique(chosen)]


def _cubed_distances(a: Floats, b: Floats) -> Floats:
    left = np.vstack([-2 * a, np.square(a).sum(axis=0), np.ones(a.shape[1])])
    squares: Floats = left.T @ np.vstack([b, np.ones(b.shape[1]), np.square(b).sum(axis=0)])
    np.abs(squares, out=squares)
    for row in squares:  # no second array of this size
        row *= np.sqrt(row)
    return squares
