"""How a column's features remember their past, in a form that any pair can be judged from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import add
from typing import Any, NamedTuple

import numpy as np

from covary._adjust.row_features import Scores, Singles
from covary._stats.moments import Floats
from covary._stats.quadratic import quadratic_tail
from covary._table.encode import Codes
from covary._table.tally import Counts

_WINDOW = 8  # rows
# A long series is summarised at this many frequencies and windows, so memory stays bounded.
_DETAIL = 2048
_RANK_ROWS = 8192
_VALUES_AT_ONCE = 1 << 22
# A line stands this many times above the frequencies around it, which noise seldom does.
_LINE, _BACKGROUND = 5.0, 64


class Memory(NamedTuple):
    """Of one column, with a row for each band; or of several, with one more axis in front."""

    spectra: Singles  # the inner product of two is Bartlett's factor
    activity: Singles  # each window's share of the features' squares; a last row, of the values
    dims: Floats  # NaN for a band that the features do not fill
    ranks: Floats  # the number of directions in which the band is serial
    filled: Floats  # the share of the rows that have a value

    @classmethod
    def of(cls, scores: Scores, codes: Codes) -> "Memory":
        if not len(scores.values):  # a constant
            scores = replace(scores, values=np.zeros((1, len(scores.counts)), np.float32))
        spans = [(low, high) for low, high in scores.spans.tolist()]
        bands, ranks = _bands(scores.values, codes, set(spans)), _ranks(scores, codes, set(spans))
        spectra, activity, dims = map(np.array, zip(*(bands[span] for span in spans), strict=True))
        present = _by_window((scores.counts > 0).astype(np.float32).take(codes))
        activity = np.vstack([activity, present / max(present.sum(), 1)])
        dims[0] *= np.nan if scores.orders and scores.stand_for > 1 else scores.stand_for
        filled = np.asarray(scores.counts.sum() / len(codes))
        return cls(spectra, activity, dims, np.array([ranks[span] for span in spans]), filled)

    @classmethod
    def stack(cls, columns: Sequence["Memory"]) -> "Memory":
        return cls(*map(np.array, zip(*columns, strict=True)))


def _bands(
    values: Singles, codes: Codes, spans: set[tuple[int, int]]
) -> dict[tuple[int, int], tuple[Singles, Singles, float]]:
    bands, running = {}, (0, 0, 0)
    for done, own in enumerate(_by_feature(values, codes), 1):
        running = tuple(map(add, running, own))
        # A band is either the features up to some order, or one alone.
        for span, sums in ((done - 1, done), own), ((0, done), running):
            if span in spans:
                bands[span] = _band(*sums)
    return bands


def _by_feature(values: Singles, codes: Codes) -> Iterator[tuple[Any, Any, Any]]:
    """Each one's power, its squares by window, and their squared total."""
    step = max(1, _VALUES_AT_ONCE // len(codes))
    for start in range(0, len(values), step):
        features = values[start : start + step].take(codes, axis=1)
        windows = _by_window(np.square(features))
        yield from zip(_power(features), windows, windows.sum(axis=1) ** 2, strict=True)


def _band(power: Any, windows: Any, square: Any) -> tuple[Singles, Singles, Any]:
    total = max(windows.sum(), np.float32(1e-15))
    return _pooled(power / total), windows / total, total**2 / max(square, 1e-30)


def _power(features: Singles) -> Singles:
    """The periodogram, with its lines raised.

    Two trends, or two seasons in step, share two or three times what Bartlett's formula expects.
    """
    amplitude = np.abs(_waves(features))
    starts = np.arange(0, max(amplitude.shape[1] - _BACKGROUND // 2, 1), _BACKGROUND)
    sizes = np.diff(starts, append=amplitude.shape[1])
    means = np.add.reduceat(amplitude, starts, axis=1) / sizes.astype(np.float32)
    floor = np.repeat(_LINE * 4 / np.pi * means**2 + 1e-20, sizes, axis=1)
    power: Singles = np.square(amplitude, out=amplitude)
    lines = feature, frequency = np.divmod(np.flatnonzero(power > floor), power.shape[1])
    gain, own = np.minimum(power[lines] / floor[lines], 1.3) ** 2, power.copy()
    for beside in -1, 0, 1:  # padding spreads a line over its neighbours
        near = feature, (frequency + beside).clip(0, power.shape[1] - 1)
        power[near] = np.maximum(power[near], gain * own[near])
    return power


def _waves(features: Singles) -> np.ndarray:
    from scipy import fft

    # Padding keeps the end of a series from being taken for the past of its start.
    waves: np.ndarray = fft.rfft(features, 2 * fft.next_fast_len(features.shape[1], real=True))
    return waves[:, 1:]


def _window(rows: int) -> int:
    return max(_WINDOW, -(-rows // _DETAIL))


def _by_window(values: Singles) -> Singles:
    rows = values.shape[-1]
    return np.add.reduceat(values, np.arange(0, rows, _window(rows)), axis=-1)


def _pooled(spectrum: Singles) -> Singles:
    """Pooled frequencies keep their mean and, apart, any peak: a season must not average out."""
    pool = -(-len(spectrum) // _DETAIL)
    scale = np.float32(np.sqrt(pool / len(spectrum)))
    if pool == 1:
        return spectrum * scale
    pools = np.pad(spectrum, (0, -len(spectrum) % pool)).reshape(-1, pool)
    mean = pools.mean(axis=1)
    # Noise alone has a variance of about its squared mean.
    peak = np.sqrt(np.maximum(pools.var(axis=1) - (1 + 2 / np.sqrt(pool)) * mean**2, 0))
    return np.concatenate([mean, peak], dtype=np.float32) * scale


def _ranks(
    scores: Scores, codes: Codes, spans: set[tuple[int, int]]
) -> dict[tuple[int, int], float]:
    """The participation ratio of what a like series would add to each band's covariance."""
    if len(codes) > _RANK_ROWS:  # the first rows show short memory, and spread ones show long
        views = codes[:_RANK_ROWS], codes[:: len(codes) // _RANK_ROWS + 1]
        near, far = (_ranks(scores, view, spans) for view in views)
        return {span: min(near[span], far[span]) for span in spans}
    features = scores.values.take(codes, axis=1)
    waves, sizes, ranks = _waves(features), np.square(features).sum(axis=1), {}
    for low, high in spans:
        spectrum = np.square(np.abs(waves[low:high])).sum(axis=0) / max(
            sizes[low:high].sum(), 1e-15
        )
        parts = np.ascontiguousarray(waves[low:high] * np.sqrt(spectrum), "F").view(np.float32)
        added = (parts @ parts.T).astype(np.float64) / len(spectrum) - np.diag(sizes[low:high])
        ranks[low, high] = max(1.0, added.trace() ** 2 / max(np.vdot(added, added), 1e-60))
    return ranks


class Widening(NamedTuple):
    """Pairs x corners."""

    dims: Floats
    inflation: Floats  # Bartlett's 1 + 2·Σρ_x(k)ρ_y(k), averaged over the correlations
    rank: Floats  # how many directions share what inflation adds
    overlap: Floats  # how much the two series' volatile stretches coincide; 1 if they do not

    @classmethod
    def of(
        cls, memory: Memory, x: Counts, y: Counts, corners: Counts, shared: Floats, shift: float
    ) -> "Widening":
        """`shared` is each pair's share of the rows, and `shift` is the lag as such a share."""
        (xs, at_x), (ys, at_y) = (
            np.unique(x, return_inverse=True),
            np.unique(y, return_inverse=True),
        )

        def products(a: Singles, b: Singles, bands: Sequence[Sequence[int]]) -> Floats:
            each = [(a[:, p] @ b[:, q].T)[at_x, at_y] for p, q in bands]
            return np.array(each, np.float64).T

        def both(values: Floats) -> Floats:
            product: Floats = values[x][:, corners[:, 0]] * values[y][:, corners[:, 1]]
            return product

        bartlett = products(memory.spectra[xs], memory.spectra[ys], corners.tolist())
        # Gaps thin each column's autocorrelation, but gaps in the same rows thin the pair's once.
        thinning = np.maximum(1, shared / np.maximum(memory.filled[x] * memory.filled[y], 1e-12))
        earlier = np.roll(memory.activity[xs], round(shift * memory.activity.shape[-1]), axis=-1)
        # The last row is the share of the values, to which even activity would be proportional.
        overlap = products(earlier, memory.activity[ys], [*corners.tolist(), (-1, -1)])
        return cls(
            both(memory.dims),
            1 + (bartlett - 1) * thinning[:, None],
            both(memory.ranks),
            overlap[:, :-1] / np.maximum(overlap[:, -1:], 1e-30),
        )

    def pvalues(self, z: Floats) -> Floats:
        """The tail at z, the standardised sum of squares that would be χ² on independent rows."""
        dims = np.fmax(self.dims, 1)
        added, rank = np.maximum(self.inflation - 1, 0) * dims, np.minimum(self.rank, dims)
        first, second, third, fourth = (
            rank * (1 + added / rank) ** power + dims - rank for power in (1, 2, 3, 4)
        )
        value = dims + z * np.sqrt(2 * dims) / np.maximum(self.overlap, 1)
        return quadratic_tail(value, (first, second, third, fourth))
