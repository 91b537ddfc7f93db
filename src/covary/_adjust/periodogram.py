"""Periodograms of features, scaled so that the inner product of two is Bartlett's factor."""

import numpy as np

from covary._types import Singles

# A long series is summarised at about this many frequencies, so memory stays bounded.
DETAIL = 2048
# A line stands this many times above the frequencies around it, which noise seldom does.
_LINE, _BACKGROUND = 5.0, 64


def transform(features: Singles) -> np.ndarray:
    """Along the last axis, and without the mean."""
    from scipy import fft

    # Padding keeps the end of a series from being taken for the past of its start.
    waves: np.ndarray = fft.rfft(features, 2 * fft.next_fast_len(features.shape[-1], real=True))
    return waves[..., 1:]


def with_raised_lines(amplitude: Singles) -> Singles:
    """The squares of features x frequencies, in place.

    Two trends, or two seasons in step, share at least twice what Bartlett's formula expects.
    """
    starts = np.arange(0, max(amplitude.shape[1] - _BACKGROUND // 2, 1), _BACKGROUND)
    sizes = np.diff(starts, append=amplitude.shape[1])
    means = np.add.reduceat(amplitude, starts, axis=1) / sizes.astype(np.float32)
    floor = np.repeat(_LINE * 4 / np.pi * means**2 + 1e-20, sizes, axis=1)
    power: Singles = np.square(amplitude, out=amplitude)
    lines = feature, frequency = np.divmod(np.flatnonzero(power > floor), power.shape[1])
    gain = np.minimum(power[lines] / floor[lines], 1.2) ** 2
    # Padding spreads a line over its neighbours.
    around = [(feature, (frequency + step).clip(0, power.shape[1] - 1)) for step in (-1, 0, 1)]
    for near, raised in zip(around, [gain * power[near] for near in around], strict=True):
        power[near] = np.maximum(power[near], raised)
    return power


def pooled(powers: Singles, lines: float = 1.0) -> Singles:
    """Pooled frequencies keep their mean and, apart, any peak: a season must not average out."""
    count = powers.shape[1]
    pool = -(-count // DETAIL) if count > 4 * DETAIL else 1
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
