"""Does a column remember its past? One quick test of its rank and its squared rank."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import chdtrc, ndtr

from covary._compiled import kernel, unsigned
from covary._stats.combine import combine
from covary._stats.tail import SMALLEST_P, upper_tail
from covary._table.encode import CodedTable, Codes
from covary._table.profile import Profile
from covary._types import Counts, Floats, Singles

_LAGS = 32
_STRETCHES = 32
_BLOCK = 256
# For the rank, then for its square: the previous row, recent rows together, any pattern of lags,
# a trend, slow drifts and faster ones.
_WEIGHTS = np.array([[3, 2, 1, 4, 2, 1], [1, 2, 0.3, 0.7, 0.7, 0.3]]).ravel()
_RECENT = np.tile([1, 1, 1, 0, 0, 0], 2)


@dataclass(frozen=True)
class SerialCheck:
    pvalues: Floats
    recent: Floats  # the p-values from nearby rows alone, to which a faint trend adds little
    by_lag: Floats  # columns x lags: the rank's autocorrelations, as z-scores
    persistence: Floats  # the rank's correlation with the previous row's
    drift: Floats  # the share of the rank's variance that lies between stretches of rows


def check_table(table: CodedTable, gaps_count: bool) -> SerialCheck:
    twins, twin = np.unique(table.twins, return_inverse=True)
    scores = np.zeros((len(twins), 2, table.sizes.max()), np.float32)
    for own, column in zip(scores, twins, strict=True):
        own[:, : table.sizes[column]] = _scores(table.profiles[column], gaps_count)
    sums = table.map_chunks(partial(_chunk_sums, scores, twin, table.rows))
    lagged, stretched = (np.sum(parts, axis=0) for parts in zip(*sums, strict=True))
    filled = np.array([1 - profile.missing / table.rows for profile in table.profiles])
    return _judge(lagged, stretched, table.rows, filled)


def _scores(profile: Profile, gaps_count: bool) -> Floats:
    """Two scores for each class, with mean 0 and mean square 1. Levels rank by their counts."""
    counts = np.append(profile.counts, profile.missing * gaps_count).astype(np.float64)
    order = np.arange(len(counts) - 1) if profile.ordered else counts[:-1].argsort(kind="stable")
    scores, ranked = np.zeros((2, len(counts))), counts[order]
    scores[0, order] = (ranked.cumsum() - ranked / 2) / max(ranked.sum(), 1) - 0.5
    scores[1] = scores[0] ** 2
    scores[1, -1] = -0.25
    scores -= (scores @ counts)[:, None] / max(counts.sum(), 1)
    scores *= (counts > 0) / np.sqrt(scores**2 @ counts / profile.rows + 1e-20)[:, None]
    return scores[:, : len(counts) - (not profile.missing)]


def _chunk_sums(
    scores: Singles, twin: Counts, rows: int, codes: Codes, first: int
) -> tuple[Floats, Floats]:
    lags = int(np.clip(rows // 4, 1, _LAGS))
    lagged, stretched = np.zeros((len(codes), 2, 3, lags)), np.zeros((len(codes), 2, 3, _STRETCHES))
    # Memory that could fake a link among n rows is plain in 50·√n of them.
    stride = _BLOCK * max(1, int(rows / max(16_384, 50 * np.sqrt(rows))))
    work = np.empty(_BLOCK + lags, np.float32)
    _add_sums(codes, scores, twin, first, rows, stride, work, lagged, stretched)
    return lagged, stretched


@kernel
def _add_sums(
    codes: Codes,
    scores: Singles,
    twin: Counts,
    first: int,
    rows: int,
    stride: int,
    work: Singles,
    lagged: Floats,
    stretched: Floats,
) -> None:
    """A total, a total of squares and a count: of products by lag, and of scores by stretch."""
    u, lags, length = unsigned, lagged.shape[3], codes.shape[1]
    for series in range(2 * len(codes)):
        column, score = series // 2, series % 2
        for block in range(-(first % stride), length, stride):
            start = max(block, 0)
            size = min(block + _BLOCK, length) - start
            reach = min(size + lags, length - start)
            for i in range(u(max(reach, 0))):
                work[i] = scores[twin[column], score, codes[column, u(start) + i]]
            done = 0
            while done < size:
                stretch = (first + start + done) * _STRETCHES // rows
                end = min(size, -(-(stretch + 1) * rows // _STRETCHES) - first - start)
                total = square = np.float32(0)
                for i in range(u(done), u(end)):
                    total, square = total + work[i], square + work[i] * work[i]
                stretched[column, score, 0, stretch] += total
                stretched[column, score, 1, stretch] += square
                stretched[column, score, 2, stretch] += end - done
                done = end
            for k in range(lags):
                pairs = max(0, min(size, reach - k - 1))
                total = square = np.float32(0)
                for i in range(u(pairs)):
                    product = work[i] * work[i + u(k + 1)]
                    total, square = total + product, square + product * product
                lagged[column, score, 0, k] += total
                lagged[column, score, 1, k] += square
                lagged[column, score, 2, k] += pairs


def _judge(lagged: Floats, stretched: Floats, rows: int, filled: Floats) -> SerialCheck:
    # Each sum is scaled by its own squares where those are larger, so that two rare values which
    # happen to lie close together prove nothing.
    products, squares, pairs = np.moveaxis(lagged, 2, 0)
    z = (products + pairs / (rows - 1)) / np.sqrt(np.maximum(np.maximum(squares, pairs), 1))
    z *= burst_factor(squares * filled[:, None, None] / np.maximum(pairs, 1))
    totals, spreads, sizes = np.moveaxis(stretched, 2, 0)
    ramp, seen = np.linspace(-1, 1, _STRETCHES), sizes[0, 0].sum()
    trend = (totals @ ramp) ** 2 / np.maximum(spreads @ ramp**2, sizes @ ramp**2)
    coarse = stretched.reshape(*stretched.shape[:3], 8, -1).sum(axis=-1)
    slow, fast = (
        np.sum(sums[:, :, 0] ** 2 / np.maximum(sums[:, :, 1:].max(axis=2), 1), axis=-1)
        for sums in (coarse, stretched)
    )
    tests = [
        2 * ndtr(-np.abs(z[..., 0])),
        _recent_pvalues(z, rows),
        pattern_pvalues(z, rows),
        2 * ndtr(-np.sqrt(trend)),
        chdtrc(8 - seen / rows, slow),
        chdtrc(min(_STRETCHES, rows) - seen / rows, fast),
    ]
    pvalues = np.maximum(np.stack(tests, axis=-1).reshape(len(z), -1), SMALLEST_P)
    return SerialCheck(
        combine(pvalues, _WEIGHTS),
        combine(pvalues, _WEIGHTS * _RECENT),
        z[:, 0],
        products[:, 0, 0] / np.maximum(pairs[:, 0, 0], 1),
        np.sum(totals[:, 0] ** 2 / np.maximum(sizes[:, 0], 1), axis=-1) / seen,
    )


def burst_factor(mean_square: Floats) -> Floats:
    """For a sum of products scaled by their own squares, whose mean is 1 by chance.

    That scaling undersells rare values that keep meeting, as in a burst: their count is Poisson's.
    """
    factor: Floats = np.sqrt(np.maximum(2 * np.log(np.maximum(mean_square, 1)) - 2, 1))
    return factor


def pattern_pvalues(z: Floats, rows: int) -> Floats:
    """For any pattern of lags. They share their rows, so their squares vary more than χ²'s do."""
    spread = 1 + 2 * z.shape[-1] / max(rows, 100)
    pvalues: Floats = chdtrc(z.shape[-1] / spread, np.sum(z * z, axis=-1) / spread)
    return pvalues


def _recent_pvalues(z: Floats, rows: int) -> Floats:
    """A fading sum over the lags. It is a quadratic form, whose traces give its moments."""
    fading = np.arange(1, z.shape[-1] + 1) ** -0.5
    fading /= np.sqrt(fading @ fading)
    band = np.concatenate([fading[::-1], [0], fading])
    square = np.convolve(band, band)
    skewness = square[len(fading) : -len(fading)] @ band / np.sqrt(rows)
    # The column's own mean is removed, which takes the part that reaches across all of it.
    left = max(1 - 2 * len(fading) / rows, 0.3)
    return upper_tail(z @ fading, left * skewness, left**2 * 3 * square @ square / rows)
