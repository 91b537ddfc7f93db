"""How a column's features remember their past, in a form that any pair can be judged from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from covary._adjust.row_features import Scores
from covary._stats.quadratic import quadratic_tail
from covary._table.encode import Codes
from covary._types import Counts, Floats, Singles

_WINDOW = 8  # rows
# A long series is summarised at this many frequencies and windows, so memory stays bounded.
_DETAIL = 2048
_RANK_ROWS = 8192
_SEGMENT = 1 << 15  # rows
# A line stands this many times above the frequencies around it, which noise seldom does.
_LINE, _BACKGROUND = 5.0, 64
_BURST = 1.5  # a run of rows is this many times as long as its inflation


class Memory(NamedTuple):
    """Of one column, with a row for each band; or of several, with one more axis in front."""

    spectra: Singles  # the inner product of two is Bartlett's factor
    activity: Singles  # each window's share of the features' squares; a last row, of the values
    dims: Floats  # NaN for a band that the features do not fill
    ranks: Floats  # the number of directions in which the band is serial
    lumps: Floats  # each band's excess kurtosis, over the root of the rows: large for rare values
    filled: Floats  # the share of the rows that have a value

    @classmethod
    def of(cls, scores: Scores, codes: Codes) -> "Memory":
        if not len(scores.values):  # a constant
            scores = replace(scores, values=np.zeros((1, len(scores.counts)), np.float32))
        slots, spans = np.arange(len(scores.values)), scores.spans
        members = ((spans[:, :1] <= slots) & (slots < spans[:, 1:])).astype(np.float32)
        if len(codes) > 4 * _SEGMENT:
            powers, windows = _long_summary(scores.values, codes)
        else:
            features = scores.values.take(codes, axis=1)
            waves = _waves(features)
            powers, windows = (
                _pooled(_power(waves)),
                _sums(scores.values**2, codes, _window(len(codes))),
            )
        sizes = windows.sum(axis=1)
        shares = members / np.maximum(members @ sizes, 1e-15)[:, None]
        dims = 1 / np.maximum(np.square(shares * sizes, dtype=np.float64).sum(axis=1), 1e-30)
        leverages, rows = dims[:, None] * (shares @ scores.values**2), max(scores.counts.sum(), 1)
        lumps = np.maximum(rows * leverages**2 @ scores.counts - dims * (dims + 2), 0) / rows**0.5
        dims[0] *= np.nan if scores.orders and scores.stand_for > 1 else scores.stand_for
        in_use = (scores.counts > 0).astype(np.float32)
        present = _sums(in_use[None], codes, _window(len(codes)))[0]
        activity = np.vstack([shares @ windows, present / max(present.sum(), 1)])
        ranks = (
            _ranks(waves, sizes, spans)
            if len(codes) <= _RANK_ROWS
            else _sampled_ranks(scores, codes)
        )
        return cls(
            shares @ powers, activity, dims, ranks, lumps, np.asarray(present.sum() / len(codes))
        )

    @property
    def inflation(self) -> Floats:
        """Of each column's rank, against a series like itself."""
        own: Floats = np.square(self.spectra[..., 1, :], dtype=np.float64).sum(axis=-1)
        return own

    @classmethod
    def stack(cls, columns: Sequence["Memory"]) -> "Memory":
        return cls(*map(np.array, zip(*columns, strict=True)))


def _long_summary(values: Singles, codes: Codes) -> tuple[Singles, Singles]:
    """Slow waves come from the sums of blocks of rows, and fast ones from a few segments."""
    rows, window = len(codes), _window(len(codes))
    block = -(-rows // _SEGMENT)
    sums, windows = (
        _sums(own, codes, size) for own, size in ((values, block), (values**2, window))
    )
    slow = _pooled(_power(_waves(sums))) / np.float32(np.sqrt(block))
    length, fast = max(_SEGMENT, 64 * block), []
    for start in np.linspace(0, rows - length, 3).astype(int):
        features = values.take(codes[start : start + length], axis=1)
        power = _power(_waves(features - features.mean(axis=1, keepdims=True)))
        power[:, : power.shape[1] // block] = 0
        # A line grows with the rows, as the rest of a spectrum does not.
        fast.append(_pooled(power, rows / length) * np.float32(rows / length))
    return np.concatenate([slow, np.mean(fast, axis=0)], axis=1), windows


def _sums(values: Singles, codes: Codes, size: int) -> Singles:
    """Features x stretches of `size` rows."""
    step, classes, parts = size * max(1, 4 * _SEGMENT // size), values.shape[1], []
    offsets = np.arange(min(step, len(codes))) // size * classes
    for start in range(0, len(codes), step):
        own = codes[start : start + step]
        counts = np.bincount(offsets[: len(own)] + own, minlength=-(-len(own) // size) * classes)
        parts.append(values @ counts.reshape(-1, classes).T.astype(np.float32))
    return np.concatenate(parts, axis=1)


def _power(waves: np.ndarray) -> Singles:
    """The periodogram, with its lines raised.

    Two trends, or two seasons in step, share at least twice what Bartlett's formula expects.
    """
    amplitude = np.abs(waves)
    starts = np.arange(0, max(amplitude.shape[1] - _BACKGROUND // 2, 1), _BACKGROUND)
    sizes = np.diff(starts, append=amplitude.shape[1])
    means = np.add.reduceat(amplitude, starts, axis=1) / sizes.astype(np.float32)
    floor = np.repeat(_LINE * 4 / np.pi * means**2 + 1e-20, sizes, axis=1)
    power: Singles = np.square(amplitude, out=amplitude)
    lines = feature, frequency = np.divmod(np.flatnonzero(power > floor), power.shape[1])
    gain, own = np.minimum(power[lines] / floor[lines], 1.2) ** 2, power.copy()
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


def _pooled(powers: Singles, lines: float = 1.0) -> Singles:
    """Pooled frequencies keep their mean and, apart, any peak: a season must not average out."""
    count = powers.shape[1]
    pool = -(-count // _DETAIL) if count > 4 * _DETAIL else 1
    scale = np.float32(np.sqrt(pool / count))
    if pool == 1:
        return powers * scale
    pools = np.pad(powers, [(0, 0), (0, -count % pool)]).reshape(len(powers), -1, pool)
    even = np.full(pool, 1 / pool, np.float32)
    mean, square = pools @ even, np.square(pools) @ even
    # Noise alone has a variance of about its squared level, which the pools nearby show.
    padded = np.pad(mean, [(0, 0), (4, 4)], "reflect")
    nearby = sum(padded[:, shift : shift + mean.shape[1]] for shift in (0, 1, 2, 6, 7, 8)) / 6
    noise = (1 + 2 / pool**0.5) * np.minimum(mean, 2 * nearby) ** 2
    peak = np.sqrt(np.maximum(square - mean**2 - noise, 0) * lines)
    return np.concatenate([mean, peak], axis=1, dtype=np.float32) * scale


def _ranks(waves: np.ndarray, sizes: Singles, spans: Counts) -> Floats:
    """The participation ratio of what a like series would add to each band's covariance."""
    ranks, parts = {}, np.ascontiguousarray(waves).view(np.float32)
    squares = np.square(np.abs(waves))
    for low, high in {(low, high) for low, high in spans.tolist() if high - low > 1}:
        spectrum = squares[low:high].sum(axis=0) / max(sizes[low:high].sum(), 1e-15)
        added = (parts[low:high] * spectrum.repeat(2)) @ parts[low:high].T / len(spectrum)
        added = added.astype(np.float64) - np.diag(sizes[low:high])
        ranks[low, high] = max(1.0, added.trace() ** 2 / max(np.vdot(added, added), 1e-60))
    return np.array([ranks.get((low, high), 1.0) for low, high in spans.tolist()])


def _sampled_ranks(scores: Scores, codes: Codes) -> Floats:
    """The first rows show short memory, and rows spread over the whole show long memory."""
    views = codes[:_RANK_ROWS], codes[:: len(codes) // _RANK_ROWS + 1]
    samples = (scores.values.take(view, axis=1) for view in views)
    near, far = (_ranks(_waves(own), np.square(own).sum(axis=1), scores.spans) for own in samples)
    return np.minimum(near, far)


class Widening(NamedTuple):
    """Pairs x corners."""

    dims: Floats
    inflation: Floats  # Bartlett's 1 + 2·Σρ_x(k)ρ_y(k), averaged over the correlations
    rank: Floats  # how many directions share what inflation adds
    lumps: Floats  # the square of what one row of two rare values adds to a z-score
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
        # A flag has no volatility but its value, so that would only count their link against them.
        overlap[memory.dims[x, 0] * memory.dims[y, 0] < 1.5] = 1
        return cls(
            both(memory.dims),
            1 + (bartlett - 1) * thinning[:, None],
            both(memory.ranks),
            both(memory.lumps),
            overlap[:, :-1] / np.maximum(overlap[:, -1:], 1e-30),
        )

    def lopsided(self) -> "Widening":
        """For a kernel whose first eigenfunction carries nearly all the variance."""
        one = np.ones_like(self.dims)
        inflation = 1 + (self.inflation - 1) * np.sqrt(self.dims)
        return self._replace(dims=one, inflation=inflation, rank=one)

    def pvalues(self, z: Floats) -> Floats:
        """The tail at z, the standardised sum of squares that would be χ² on independent rows."""
        dims = np.fmax(self.dims, 1)
        added, rank = np.maximum(self.inflation - 1, 0) * dims, np.minimum(self.rank, dims)
        first, second, third, fourth = (
            rank * (1 + added / rank) ** power + dims - rank for power in (1, 2, 3, 4)
        )
        value = dims + z * np.sqrt(2 * dims) / np.maximum(self.overlap, 1)
        # Rare values come in bursts, and two bursts that meet are one event, not many.
        beyond, largest = np.maximum(value - first, 0), 1 + added / rank
        jump = _BURST * np.sqrt(self.lumps * (1 - 1 / largest) * beyond)
        value -= beyond * (1 - _poisson_share(jump))
        return quadratic_tail(value, (first, second, third, fourth))


def _poisson_share(excess: Floats) -> Floats:
    """A Poisson count's deviance over its χ², where it is 1 + `excess` times its mean."""
    excess = np.maximum(excess, 1e-3)
    share: Floats = 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2
    return share
