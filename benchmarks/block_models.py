"""Dependent blocks: the six models of Zhang, Zhang and Zhou (NeurIPS 2023), and others."""

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr


def autoregressive(rng, n, p):
    """Normal rows with a correlation of 0.5^|i - j| between columns i and j."""
    shocks = rng.normal(size=(n, p))
    shocks[:, 1:] *= np.sqrt(0.75)
    return lfilter([1], [1, -0.5], shocks, axis=1)


def paired_by(rng, y, p):
    """p/2 pairs of normal columns, each with a correlation of ±Φ(y) in each row."""
    first, noise = rng.normal(size=(2, len(y), p // 2))
    rho = rng.choice([-1, 1], size=first.shape) * ndtr(y)
    second = rho * first + np.sqrt(1 - rho**2) * noise
    return np.stack([first, second], axis=2).reshape(len(y), p)


def with_noise(signal):
    def model(rng, n, p):
        x = autoregressive(rng, n, p)
        mean = signal(x)
        return x, mean + rng.normal(size=mean.shape)

    return model


def model_three(rng, n, p):
    y = rng.normal(size=(n, 1))
    return paired_by(rng, y, p), y


def model_six(rng, n, p):
    y = rng.normal(size=(n, p))
    return paired_by(rng, y[:, 1::2], p), y


PAPER = {
    "I": with_noise(lambda x: x.sum(axis=1, keepdims=True)),
    "II": with_noise(lambda x: (x**2).sum(axis=1, keepdims=True)),
    "III": model_three,
    "IV": with_noise(lambda x: x),
    "V": with_noise(lambda x: x**2),
    "VI": model_six,
}


def one_link(link):
    """Independent blocks but for y's first column, whose noise has a quarter of the signal's sd."""

    def model(rng, n, p):
        x, y = rng.normal(size=(2, n, p))
        signal = link(x)
        y[:, 0] = signal / signal.std() + y[:, 0] / 4
        return x, y

    return model


def from_normals(make):
    return lambda rng, n, p: make(*rng.normal(size=(2, n, p)), rng)


def shared_scale(x, y, rng):
    scale = np.exp(0.1 * rng.normal(size=(len(x), 1)))
    return x * scale, y * scale


def rotated_clusters(x, y, rng):
    centres = rng.normal(size=(2, 12, x.shape[1]))[:, rng.integers(12, size=len(x))]
    return centres[0] + 0.8 * x, centres[1] + 0.8 * y


def single_index(link, noise):
    def make(x, y, rng):
        weights = rng.normal(size=x.shape[1])
        return x, link(x @ weights / np.linalg.norm(weights))[:, None] + noise * y[:, :1]

    return from_normals(make)


OTHERS = {
    "one U-shaped pair": one_link(lambda x: x[:, 0] ** 2),
    "y = x · noise": from_normals(lambda x, noise, _: (x, x * noise)),
    "one sine": one_link(lambda x: np.sin(3 * x[:, 0])),
    "one product": one_link(lambda x: x[:, 0] * x[:, 1]),
    "weak linear": from_normals(lambda x, noise, _: (x, 0.15 * x + noise)),
    "shared scale": from_normals(shared_scale),
    "shared clusters": from_normals(rotated_clusters),
    "square of an index": single_index(np.square, 0.5),
    "sine of an index": single_index(lambda t: np.sin(3 * t), 0.5),
}
