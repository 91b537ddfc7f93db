"""Does a column remember its past? One quick test of its rank and its squared rank."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import chdtrc, ndtr

from covary._adjust.row_features import Singles
from covary._compiled import kernel, unsigned
from covary._stats.combine import combine
from covary._stats.moments import Floats
from covary._stats.tail import SMALLEST_P
from covary._table.encode import CodedTable, Codes
from covary._table.profile import Profile
from covary._table.tally import Counts
from covary._threads import thread_map

_LAGS = 32
_STRETCHES = 32
_BLOCK = 1024
# Autocorrelations that matter show in this many rows; slow drifts are sought in all of them.
_LAGGED_ROWS = 16_384
# For the rank, then for its square: the previous row, recent rows together, any pattern of lags,
# a trend, slow drifts and faster ones.
_WEIGHTS = np.array([[3, 2, 1, 4, 2, 1], [1, 2, 0.3, 0.7, 0.7, 0.3]]).ravel()


@dataclass(frozen=True)
class SerialCheck:
    pvalues: Floats
    recent: Floats  # the p-values from nearby rows alone, to which a faint trend adds little
    persistence: Floats  # the rank's correlation with the previous row's


def check_table(table: CodedTable, gaps_count: bool, threads: int = 1) -> SerialCheck:
    twins, twin = np.unique(table.twins, return_inverse=True)
    scores = np.zeros((len(twins), 2, table.sizes.max()), np.float32)
    for own, column in zip(scores, twins, strict=True):
        own[:, : table.sizes[column]] = _scores(table.profiles[column], gaps_count)
    sums = table.map_chunks(partial(_chunk_sums, scores, twin, table.rows, threads))
    lagged, stretched = (np.sum(parts, axis=0) for parts in zip(*sums, strict=True))
    return _judge(lagged, stretched, table.rows)


def _chunk_sums(
    scores: Singles, twin: Counts, rows: int, threads: int, codes: Codes, first: int
) -> tuple[Floats, Floats]:
    lags = int(np.clip(rows // 4, 1, _LAGS))
    lagged, stretched = np.zeros((len(codes), 2, 3, lags)), np.zeros((len(codes), 2, 2, _STRETCHES))
    threads = threads if codes.size > 200_000 else 1
    step = -(-len(codes) // threads)

    def add(own: slice) -> None:
        work = np.empty((2, _BLOCK + lags), np.float32)
        _add_sums(codes[own], scores, twin[own], first, rows, work, lagged[own], stretched[own])

    list(thread_map(add, [slice(at, at + step) for at in range(0, len(codes), step)], threads))
    return lagged, stretched


def _scores(profile: Profile, gaps_count: bool) -> Floats:
    """Two scores for each class, with mean 0 and mean square 1. Levels rank by their counts."""
    counts = np.append(profile.counts, profile.missing * gaps_count).astype(np.float64)
    order = np.arange(len(counts) - 1)
    if not profile.ordered:
        order = np.argsort(profile.counts, kind="stable")
    scores = np.zeros((2, len(counts)))
    scores[0, order] = (counts[order].cumsum() - counts[order] / 2) / profile.counts.sum() - 0.5
    scores[1] = scores[0] ** 2
    scores[1, -1] = -0.25
    scores -= (scores @ counts)[:, None] / counts.sum()
    scores *= (counts > 0) / np.sqrt(scores**2 @ counts / profile.rows + 1e-20)[:, None]
    return scores[:, : len(counts) - (not profile.missing)]


@kernel
def _add_sums(
    codes: Codes,
    scores: Singles,
    twin: Counts,
    first: int,
    rows: int,
    work: Singles,
    lagged: Floats,
    stretched: Floats,
) -> None:
    """For each lag: the products, their squares and their number. For each stretch: two sums."""
    u, lags, length = unsigned, lagged.shape[3], codes.shape[1]
    every = max(1, rows // _LAGGED_ROWS)
    for column in range(len(codes)):
        for score in range(2):
            for start in range(0, length, _BLOCK):
                size, reach = min(_BLOCK, length - start), min(_BLOCK + lags, length - start)
                for i in range(u(reach)):
                    work[0, i] = scores[twin[column], score, codes[column, u(start) + i]]
                done = 0
                while done < size:
                    stretch = (first + start + done) * _STRETCHES // rows
                    end = min(size, -(-(stretch + 1) * rows // _STRETCHES) - first - start)
                    total = square = np.float32(0)
                    for i in range(u(done), u(end)):
                        total, square = total + work[0, i], square + work[0, i] * work[0, i]
                    stretched[column, score, 0, stretch] += total
                    stretched[column, score, 1, stretch] += square
                    done = end
                for k in range(lags if (first + start) // _BLOCK % every == 0 else 0):
                    pairs = max(0, min(size, reach - k - 1))
                    total = square = np.float32(0)
                    for i in range(u(pairs)):
                        product = work[0, i] * work[0, i + u(k + 1)]
                        total, square = total + product, square + product * product
                    lagged[column, score, 0, k] += total
                    lagged[column, score, 1, k] += square
                    lagged[column, score, 2, k] += pairs


def _judge(lagged: Floats, stretched: Floats, rows: int) -> SerialCheck:
    # Each sum is scaled by its own squares where those are larger, so that two rare values which
    # happen to lie close together prove nothing.
    products, squares, pairs = np.moveaxis(lagged, 2, 0)
    z = (products + pairs / (rows - 1)) / np.sqrt(np.maximum(np.maximum(squares, pairs), 1))
    fading = np.arange(1, z.shape[-1] + 1) ** -0.5
    totals, spreads = np.moveaxis(stretched, 2, 0)
    ramp = np.linspace(-1, 1, _STRETCHES)
    trend = (totals @ ramp) ** 2 / np.maximum(spreads @ ramp**2, ramp @ ramp * rows / _STRETCHES)

    def drift(stretches: int) -> Floats:
        total, spread = (
            a.reshape(len(a), 2, stretches, -1).sum(axis=-1) for a in (totals, spreads)
        )
        p: Floats = chdtrc(
            stretches - 1, np.sum(total**2 / np.maximum(spread, rows / stretches), -1)
        )
        return p

    tests = [
        2 * ndtr(-np.abs(z[..., 0])),
        ndtr(-(z @ fading) / np.sqrt(fading @ fading)),
        chdtrc(z.shape[-1], np.sum(z * z, axis=-1)),
        2 * ndtr(-np.sqrt(trend)),
        drift(8),
        drift(_STRETCHES),
    ]
    pvalues = np.maximum(np.stack(tests, axis=-1).reshape(len(z), -1), SMALLEST_P)
    recent = combine(pvalues, _WEIGHTS * np.tile([1, 1, 1, 0, 0, 0], 2))
    return SerialCheck(
        combine(pvalues, _WEIGHTS), recent, products[:, 0, 0] / np.maximum(pairs[:, 0, 0], 1)
    )
