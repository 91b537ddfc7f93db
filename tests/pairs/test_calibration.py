"""False positives on independent columns. benchmarks/calibration.py goes much further out."""

import numpy as np
import polars as pl
import pytest

import covary

COLUMNS = 330


def with_gaps(rng):
    values = rng.normal(size=(60, 150))
    return np.where(rng.random(values.shape) < 0.2, np.nan, values)


KINDS = {
    "7 rows": lambda rng: rng.normal(size=(7, COLUMNS)),
    "30 rows": lambda rng: rng.normal(size=(30, COLUMNS)),
    "500 rows": lambda rng: rng.normal(size=(500, COLUMNS)),
    "counts": lambda rng: rng.poisson(rng.uniform(0.1, 3, COLUMNS), (300, COLUMNS)),
    "rare flags": lambda rng: rng.random((1000, COLUMNS)) < np.geomspace(0.003, 0.2, COLUMNS),
    "mostly zeros": lambda rng: rng.pareto(2, (400, COLUMNS)) * (rng.random((400, COLUMNS)) < 0.03),
    "rare levels": lambda rng: pl.DataFrame(rng.zipf(2, (300, COLUMNS))).cast(pl.String),
    "gaps": with_gaps,
}


@pytest.mark.parametrize("method", ["adaptive", "chi2"])
@pytest.mark.parametrize("kind", KINDS)
def test_false_positive_rate(rng, kind, method):
    p = covary.scan(KINDS[kind](rng), method=method).pairs["pvalue"].drop_nulls().to_numpy()
    assert np.mean(p <= 0.05) <= 1.15 * 0.05
    assert np.mean(p <= 0.001) <= 1.5 * 0.001
    assert p.min() * len(p) > 0.002
    if method == "adaptive" and kind in ("30 rows", "500 rows", "gaps"):
        assert np.mean(p <= 0.05) >= 0.8 * 0.05


def test_many_rows_do_not_overflow(rng):
    p = covary.scan(rng.normal(size=(150_000, 40))).pairs["pvalue"]
    assert 0.03 < (p <= 0.05).mean() < 0.07
    assert 0.4 < p.mean() < 0.6


@pytest.mark.parametrize("method", ["adaptive", "chi2"])
def test_two_rare_levels_that_meet_by_chance_prove_little(rng, pair, method):
    x, y = (rng.integers(6, size=2000) for _ in "xy")
    # Among 20 levels of two rows a side, a meeting has a chance of 400/C(2000, 2).
    x[:40] = 10 + np.arange(40) // 2
    y[38:78] = 10 + np.arange(40) // 2
    order = rng.permutation(2000)
    assert pair(x[order].astype(str), y[order].astype(str), method=method)["pvalue"] > 1e-4
