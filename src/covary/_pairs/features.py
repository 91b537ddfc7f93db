"""Each side's orthonormal features, and the sums of their kernels that give the null.

An ordered column's features are polynomials in its mid-ranks. After the first `ORDERS` of them
comes one slot for all that remains of its classes, which is all that a categorical column has. A
band is a run of slots, and its kernel FFᵀ projects onto them.
"""

from dataclasses import dataclass

import numpy as np

from covary._compiled import kernel, unsigned
from covary._pairs.lanes import (
    LANES,
    add,
    add_product,
    aligned_zeros,
    load,
    spread,
    store,
    subtract,
    times,
)
from covary._pairs.sides import Sides
from covary._stats.moments import SUMS
from covary._types import Counts, Floats, Mask

ORDERS = 8
SLOTS = ORDERS + 1
BANDS = {"all": (0, SLOTS), "1": (0, 1), "only 2": (1, 2), "2": (0, 2), "4": (0, 4), "8": (0, 8)}
BAND_COUNT = len(BANDS)
# For each class: the polynomials, each band's leverage (the diagonal of FFᵀ), 1/count, and
# whether it has any rows. They fill two vectors exactly.
LEVERAGE, INVERSE, IN_USE, WIDTH = ORDERS, ORDERS + BAND_COUNT, ORDERS + BAND_COUNT + 1, 2 * LANES

_SPANS = np.array(list(BANDS.values()))
# A kernel that U-centring wipes out, such as a flag set in one row, leaves only rounding.
_ROUNDING = 1e-9
# The rows that `_fill_sums` works in. Row _ONE starts with a 1, and has zeros before and after it.
_COUNTS, _U, _G, _DIAGONAL, _ONE, _FEATURES, _PARTS = 0, 1, 2, 3, 5, 6, 6 + ORDERS


@dataclass(frozen=True)
class Features:
    values: Floats  # the classes of every side x WIDTH
    orders: Counts  # how many polynomials each side has
    spans: Counts  # sides x bands x 2
    dims: Floats  # sides x bands
    sums: Floats  # sides x bands x SUMS
    fourths: Floats  # sides x ORDERS: each polynomial's sum of fourth powers
    peaks: Floats  # sides x bands: the largest kernel value of two different rows, or a little more


def find_features(sides: Sides) -> Features:
    values = aligned_zeros(len(sides.margins), WIDTH)
    values[:, IN_USE] = sides.margins > 0
    values[:, INVERSE] = values[:, IN_USE] / np.maximum(sides.margins, 1)
    orders = np.where(sides.ordered, np.clip(sides.classes - 1, 0, ORDERS), 0)
    longest = int(np.diff(sides.starts).max())
    work = np.empty((SLOTS + 1, longest))
    fourths = np.zeros((len(orders), ORDERS))
    _fill_polynomials(sides.starts, sides.margins, sides.gap_class, orders, work, values, fourths)

    # A band that holds none of a side's features, or every one, is its whole set of classes.
    held = np.minimum(_SPANS[:, 1], orders[:, None]) - _SPANS[:, 0]
    whole = (held <= 0) | (held == sides.classes[:, None] - 1) | (_SPANS[:, 1] == SLOTS)
    spans = np.where(whole[..., None], _SPANS[0], _SPANS)
    dims = np.where(whole, sides.classes[:, None] - 1.0, held)
    sums = np.zeros((len(orders), BAND_COUNT, len(SUMS)))
    width = -(-longest // LANES) * LANES
    peaks, projector = np.zeros(dims.shape), aligned_zeros(longest, width)
    work = aligned_zeros(_PARTS + len(SUMS), width)
    work[_ONE, 0] = 1
    _fill_sums(sides.starts, sides.margins, spans, work, projector, values, sums, peaks)
    sums[sums[..., 0] < _ROUNDING] = 0
    return Features(values, orders, spans, dims, sums, fourths, peaks)


@kernel
def _fill_polynomials(
    starts: Counts,
    margins: Floats,
    gap_class: Mask,
    orders: Counts,
    basis: Floats,
    values: Floats,
    fourths: Floats,
) -> None:
    """Lanczos' method, orthonormal under the class counts. The last row holds the mid-ranks."""
    for side in range(len(orders)):
        counts = margins[starts[side] : starts[side + 1]]
        gaps = counts[-1] if gap_class[side] else 0.0
        ranked, rows = len(counts) - gap_class[side], 0.0
        for c in range(ranked):
            basis[SLOTS, c] = rows + counts[c] / 2
            rows += counts[c]
        for c in range(ranked):
            basis[0, c], basis[SLOTS, c] = rows**-0.5, basis[SLOTS, c] / rows - 0.5
        # Being missing comes second, so that the first feature is still the rank.
        gap_slot = min(1, orders[side] - 1) if gaps > 0 else ORDERS
        for j in range(1, orders[side] + 1 - (gaps > 0)):
            for c in range(ranked):
                basis[j, c] = basis[SLOTS, c] * basis[j - 1, c]
            # Twice over, since the ranks of rare values crowd together.
            for step in range(2 * j):
                earlier, overlap = step % j, 0.0
                for c in range(ranked):
                    overlap += counts[c] * basis[j, c] * basis[earlier, c]
                for c in range(ranked):
                    basis[j, c] -= overlap * basis[earlier, c]
            square = 0.0
            for c in range(ranked):
                square += counts[c] * basis[j, c] * basis[j, c]
            for c in range(ranked):
                basis[j, c] *= (counts[c] > 0) / np.sqrt(square)
                values[starts[side] + c, j - 1 + (j > gap_slot)] = basis[j, c]
        if 0 <= gap_slot < ORDERS:
            scale = (rows * gaps * (rows + gaps)) ** -0.5
            for c in range(len(counts)):
                values[starts[side] + c, gap_slot] = scale * (rows if c == ranked else -gaps)
        for c in range(len(counts)):
            for slot in range(ORDERS):
                fourths[side, slot] += counts[c] * values[starts[side] + c, slot] ** 4


@kernel
def _fill_sums(
    starts: Counts,
    margins: Floats,
    spans: Counts,
    work: Floats,
    projector: Floats,
    values: Floats,
    sums: Floats,
    peaks: Floats,
) -> None:
    """The `SUMS` of each band's U-centred kernel A, in O(classes²) whatever the number of rows.

    Off its diagonal, A_ij = K_ij + u_i + u_j. K is a projection and sends constants to 0, so AA
    has a closed form too, with g = Ku.
    """
    width, zero, at = work.shape[1], spread(0.0), unsigned
    for side in range(len(spans)):
        first, size, n = starts[side], starts[side + 1] - starts[side], 0.0
        for c in range(at(size)):
            work[_COUNTS, c] = margins[at(first) + c]
            n += work[_COUNTS, c]
            for slot in range(ORDERS):
                work[_FEATURES + slot, c] = values[at(first) + c, slot]
        for band in range(BAND_COUNT if n > 2 else 0):
            low, high = spans[side, band, 0], spans[side, band, 1]
            if band > 0 and high == SLOTS:
                for c in range(at(first), at(first + size)):
                    values[c, LEVERAGE + band] = values[c, LEVERAGE]
                for k in range(sums.shape[2]):
                    sums[side, band, k] = sums[side, 0, k]
                peaks[side, band] = peaks[side, 0]
                continue
            for c in range(size):
                for d in range(0, size, LANES):
                    lanes = spread(-1 / n if band == 0 else 0.0)
                    for row in range(_FEATURES + low, _FEATURES + high * (band > 0)):
                        own = spread(work[at(row), at(c)])
                        lanes = add_product(lanes, own, load(work, row * width + d))
                    store(projector, c * width + d, lanes)
            dims = total = square = peak = 0.0
            for c in range(at(size)):
                projector[c, c] += values[at(first) + c, INVERSE] * (band == 0)
                values[at(first) + c, LEVERAGE + band] = projector[c, c] * (work[_COUNTS, c] > 0)
                dims += work[_COUNTS, c] * projector[c, c]
                # Under the kernel of whole classes, a row alone in its class resembles no other.
                peak = max(peak, projector[c, c] * (work[_COUNTS, c] > (band == 0)))
            peaks[side, band] = peak
            for c in range(at(size)):
                u = work[_U, c] = (projector[c, c] - dims / (2 * n - 2)) * (1 / (n - 2))
                work[_DIAGONAL, c] = projector[c, c] + 2 * u
                total, square = total + work[_COUNTS, c] * u, square + work[_COUNTS, c] * u * u
            for d in range(0, size, LANES):
                g = add_product(spread(square / 2), spread(total), load(work, _U * width + d))
                for c in range(size):
                    weight = spread(work[_COUNTS, at(c)] * work[_U, at(c)])
                    g = add_product(g, weight, load(projector, c * width + d))
                store(work, _G * width + d, g)
            # Each lane is one class, and sums over its partners c.
            for d in range(0, size, LANES):
                us, gs = load(work, _U * width + d), load(work, _G * width + d)
                diagonals = load(work, _DIAGONAL * width + d)
                s2 = s3 = t3 = s4 = w = t4 = zero
                for c in range(size):
                    # A row is not paired with itself.
                    rows = subtract(spread(work[_COUNTS, at(c)]), load(work, _ONE * width + d - c))
                    k, u = load(projector, c * width + d), work[_U, at(c)]
                    a = add(k, add(us, spread(u)))
                    aa = add_product(add(k, add(gs, spread(work[_G, at(c)]))), spread(n * u), us)
                    aa = subtract(aa, times(a, add(diagonals, spread(work[_DIAGONAL, at(c)]))))
                    once, squared = times(rows, a), times(a, a)
                    twice = times(once, a)
                    s2, s3 = add(s2, twice), add_product(s3, twice, a)
                    t3, s4 = add_product(t3, once, aa), add_product(s4, twice, squared)
                    w, t4 = add_product(w, twice, aa), add_product(t4, times(rows, aa), aa)
                r2 = times(s2, s2)
                for part, lanes in enumerate((s2, s3, t3, s4, r2, w, add(t4, r2))):
                    store(work, (_PARTS + part) * width + d, lanes)
            for part in range(sums.shape[2]):
                total = 0.0
                for c in range(at(size)):
                    total += work[_COUNTS, c] * work[_PARTS + part, c]
                sums[side, band, part] = total
