"""Independent series of many kinds. Each maker gives columns x rows."""

import numpy as np
from scipy.signal import lfilter


def autoregressive(rng, shape, memory):
    shocks = rng.normal(size=shape)
    shocks[:, 0] /= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], shocks)


def walks(rng, shape, drift=0.0):
    return (rng.normal(size=shape) + drift).cumsum(axis=1)


def moving_sums(rng, shape, window):
    totals = walks(rng, (shape[0], shape[1] + window))
    return totals[:, window:] - totals[:, :-window]


def clustered(rng, shape):
    """GARCH(1,1) returns."""
    returns, variance = rng.normal(size=(shape[1] + 200, shape[0])), np.ones(shape[0])
    for row in returns:
        row *= np.sqrt(variance)
        variance = 0.02 + 0.15 * row**2 + 0.83 * variance
    return returns[200:].T


def totals_and_walks(rng, shape):
    series = walks(rng, shape)
    series[::2] = rng.exponential(size=series[::2].shape).cumsum(axis=1)
    return series


def trends(rng, shape, rise):
    return rise * np.linspace(0, 1, shape[1]) + rng.normal(size=shape)


def seasons(rng, shape, height=1.5, phases=2 * np.pi):
    phase = rng.uniform(0, phases, (shape[0], 1))
    return height * np.sin(2 * np.pi * np.arange(shape[1]) / 12 + phase) + rng.normal(size=shape)


def regimes(rng, shape, levels=2):
    switches = (rng.random(shape) < 0.05) * rng.integers(1, levels, shape)
    return (switches.cumsum(axis=1) + rng.integers(levels, size=(shape[0], 1))) % levels


def bursts(rng, shape, length, most):
    """Flags that are set in 1 to `most` runs of rows."""
    flags = np.zeros(shape, bool)
    for flag in flags:
        # Runs may cross either end, or all the flags would share a dip there.
        for start in rng.integers(1 - length, shape[1], size=rng.integers(1, most + 1)):
            flag[max(start, 0) : start + length] = True
    return flags


def with_gaps(rng, shape):
    return np.where(rng.random(shape) < 0.2, np.nan, autoregressive(rng, shape, 0.9))


SERIES = {
    "random walks": walks,
    "walks with drift": lambda rng, shape: walks(rng, shape, 0.2),
    "prices": lambda rng, shape: 100 * np.exp(0.02 * walks(rng, shape, 0.02)),
    "walks and rising totals": totals_and_walks,
    "twice-summed noise": lambda rng, shape: walks(rng, shape).cumsum(axis=1),
    "AR(1), 0.9": lambda rng, shape: autoregressive(rng, shape, 0.9),
    "AR(1), 0.5": lambda rng, shape: autoregressive(rng, shape, 0.5),
    "AR(1), 0.25": lambda rng, shape: autoregressive(rng, shape, 0.25),
    "AR(1), 0.9, with gaps": with_gaps,
    "moving averages": lambda rng, shape: moving_sums(rng, shape, rng.choice([4, 12, 30])),
    "clustered volatility": clustered,
    "trend and noise": lambda rng, shape: trends(rng, shape, 4),
    "faint trend": lambda rng, shape: trends(rng, shape, 0.8),
    "season and noise": seasons,
    "seasons in step": lambda rng, shape: seasons(rng, shape, 2, 0),
    "faint seasons in step": lambda rng, shape: seasons(rng, shape, 0.5, 0),
    "0/1 regimes": regimes,
    "text regimes": lambda rng, shape: np.array(list("abcd"))[regimes(rng, shape, 4)],
    "rare bursts": lambda rng, shape: bursts(rng, shape, 5, 6),
    "long episodes": lambda rng, shape: bursts(rng, shape, shape[1] // 25, 2),
    "bursts of amounts": lambda rng, shape: bursts(rng, shape, 8, 4) * rng.exponential(size=shape),
}
