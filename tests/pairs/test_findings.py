"""Strength and shape."""

import numpy as np
import pytest
from pytest import approx

SHAPES = [
    ("increasing", lambda x, e: x + e),
    ("increasing", lambda x, e: np.exp(3 * x) + e),
    ("increasing", lambda x, e: (x > 0.8) + e / 2),
    ("decreasing", lambda x, e: -(x**3)),
    ("decreasing", lambda x, e: x + e < 0),
    ("curved", lambda x, e: x**2 + e / 2),
    ("curved", lambda x, e: -abs(x - 0.3)),
    ("curved", lambda x, e: abs(x) + e / 3 < 0.5),
    ("wavy", lambda x, e: np.sin(7 * x) + e),
    ("wavy", lambda x, e: 4 * x**3 - 3 * x + e / 4),
    ("spread", lambda x, e: np.exp(x) * e),
    ("spread", lambda x, e: x * e),
    ("complex", lambda x, e: np.sign(e) * np.sqrt(1 - x**2) + e / 50),
    ("groups", lambda x, e: np.where(x + e > 0, "high", "low")),
]


@pytest.mark.parametrize(("shape", "make"), SHAPES)
def test_shape(rng, pair, shape, make):
    x = rng.uniform(-1, 1, 2000)
    assert pair(x, make(x, rng.normal(size=2000)))["shape"] == shape


def test_a_tight_curve_is_named_whichever_column_comes_first(rng, pair):
    x, noise = rng.uniform(-1, 1, 2000), rng.normal(size=2000) / 10
    assert pair(x**2 + noise, x)["shape"] == "curved"
    assert pair(np.sin(7 * x) + noise, x)["shape"] == "wavy"


@pytest.mark.parametrize("rho", [0, 0.1, 0.3, -0.6, 0.9])
def test_strength_reads_like_a_correlation(rng, pair, rho):
    x, y = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 5000).T
    assert pair(x, y)["strength"] == approx(abs(rho), abs=0.05)


@pytest.mark.parametrize(
    "make",
    [lambda x: x**2, lambda x: np.sin(9 * x), lambda x: x > 0, lambda x: (3 * x // 1).astype(str)],
)
def test_strength_is_near_1_where_one_column_determines_the_other(rng, pair, make):
    x = rng.uniform(-1, 1, 3000)
    assert pair(x, make(x))["strength"] > 0.93


@pytest.mark.parametrize("kind", [str, float])
def test_a_few_rows_that_match_in_a_rare_level_are_not_a_strong_link(rng, pair, kind):
    x, y = rng.integers(3, size=(2, 1000))
    x[500:503] = y[500:503] = 9
    assert pair(x.astype(kind), y.astype(kind))["strength"] < 0.25
