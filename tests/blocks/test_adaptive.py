"""`independence_test` on independent rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import covary
from covary import InputError, hsic_test, independence_test
from covary._blocks.adaptive import WEIGHTS, Adaptive
from covary._blocks.links import link_features
from covary._blocks.ranks import Ranked


def tied_by(y, x, noise, rng):
    """Pairs of columns with a correlation of random sign, whose size rises with y."""
    rho = rng.choice([-1, 1], (len(y), x.shape[1])) / (1 + np.exp(-2 * y))
    return np.hstack([x, rho * x + np.sqrt(1 - rho**2) * noise])


BLIND_SPOTS = {
    "radius of x": lambda x, e, _: (x, (x**2).sum(axis=1) + e[:, 0]),
    "order 2 of x": lambda x, e, _: (x, x**2 + 1.5 * e),
    "order 2 of both": lambda x, e, _: (x, x * e),
    "links of x": lambda x, e, rng: (tied_by(y := rng.normal(size=(100, 1)), x, e, rng), y),
}


@pytest.mark.parametrize("view", BLIND_SPOTS)
def test_each_view_finds_what_hsic_misses(rng, view):
    x, y = BLIND_SPOTS[view](*rng.normal(size=(2, 100, 200)), rng)
    result = independence_test(rng.permutation(x, axis=1), y)
    assert result.pvalue < 0.001 < hsic_test(x, y).pvalue
    assert result.views["view"][0] == view


def test_one_pair_among_many_is_the_first_driver(rng):
    x, y = rng.normal(size=(2, 100, 100))
    y[:, 17] = x[:, 60] ** 2 + 0.35 * y[:, 17]
    result = independence_test(x, y)
    alone = covary.scan({"a": x[:, 60], "b": y[:, 17]}).pairs.row(0, named=True)
    assert result.pvalue < 1e-6
    assert result.drivers.row(0)[:4] == approx(("x60", "y17", alone["strength"], alone["pvalue"]))
    assert "x60" in repr(result)


def test_one_column_a_side_is_the_scans_test(rng, pair):
    x, y = rng.normal(size=(2, 200))
    assert independence_test(x, y + x**2 / 4).pvalue == approx(pair(x, y + x**2 / 4)["pvalue"])


@pytest.mark.parametrize("n", [60, 750])
def test_units_outliers_sides_and_orders_do_not_matter(rng, n):
    x, y = rng.normal(size=(2, n, 6))
    y += x / n**0.5
    usual, rows = independence_test(x, y, time_series=False, n_jobs=1), rng.permutation(n)
    bent = np.where(x == x.max(), np.inf, np.exp(x) * 1e3 + 1e9)
    other = independence_test(y[rows, ::-1], bent[rows], time_series=False, n_jobs=3)
    assert other.pvalue == approx(usual.pvalue, rel=1e-6)


def test_mixed_types_and_what_is_skipped(rng):
    level = rng.choice(list("abc"), 120)
    x = pd.DataFrame({"level": level, "same": 0.1, "id": [f"r{k}" for k in range(120)]})
    x["day"] = pd.to_datetime(rng.integers(1000, size=120), unit="D")
    y = pd.DataFrame(
        {"size": (level == "b") + rng.normal(size=120) / 2, "flag": rng.random(120) < 0.3}
    )
    result = independence_test(x, y)
    assert result.pvalue < 1e-6 and result.n_columns == (2, 2)
    assert result.drivers.loc[0, ["x", "y"]].tolist() == ["level", "size"]
    assert result.notices == ("Skipped 'same' of x (constant).", "Skipped 'id' of x (identifier).")


def test_types_make_a_code_a_category(rng):
    code = rng.integers(40, size=400)
    y = pl.DataFrame({"y": rng.normal(size=40)[code] + 2 * rng.normal(size=400)})
    typed = independence_test({"code": code}, y, types={"code": "categorical"})
    assert typed.pvalue < independence_test({"code": code}, y).pvalue / 10
    with pytest.raises(InputError, match="Did you mean 'code'"):
        independence_test({"code": code}, y, types={"cod": "categorical"})


@pytest.mark.parametrize("n", [4, 7, 9, 30])
def test_few_rows_and_constant_sides(rng, n):
    x, y = rng.normal(size=(2, n, 3))
    assert 0 < independence_test(x, y).pvalue <= 1
    constant = independence_test(x, np.ones((n, 2)))
    assert (constant.pvalue, len(constant.views), len(constant.drivers)) == (1, 0, 0)


def test_rank_polynomials_are_orthonormal_with_ties(rng):
    columns = np.array([rng.normal(size=50), rng.integers(3, size=50), np.ones(50)])
    polynomials = Ranked.of(columns).polynomials
    for column, orders in enumerate([4, 2, 0]):
        own = polynomials[:, column]
        assert own @ own.T / 50 == approx(np.diag(1.0 * (np.arange(4) < orders)), abs=1e-12)


def test_links_are_the_most_alike_pairs(rng):
    scores = rng.normal(size=(600, 30))
    first, second = np.triu_indices(600, 1)
    best = np.argsort((scores @ scores.T)[first, second])[-300:]
    gaps = np.sqrt(np.abs(np.abs(scores[first[best]]) - np.abs(scores[second[best]])))
    gaps -= gaps.mean(axis=1, keepdims=True)
    found = link_features(scores, scores)
    assert found.T @ found == approx(gaps.T @ gaps)


@pytest.mark.parametrize("tails", [np.asarray, lambda z: z > 0.5])
def test_false_positives(rng, tails):
    draws = rng.normal(size=(250, 2, 50, 4)) + rng.normal(size=(250, 2, 50, 1))
    pvalues = np.array([independence_test(*tails(draw), n_jobs=1).pvalue for draw in draws])
    assert 0.01 < np.mean(pvalues <= 0.05) < 0.08 and pvalues.min() > 1e-4


@pytest.mark.parametrize("count", [3, len(WEIGHTS)])
def test_unrelated_views_combine_into_a_true_pvalue_at_every_level(rng, count):
    names = list(WEIGHTS)[:count]
    found = [Adaptive(dict(zip(names, p, strict=True))).pvalue for p in rng.random((4000, count))]
    for level in 0.2, 0.5:
        assert 0.7 * level < np.mean(np.array(found) <= level) < 1.08 * level
