import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import covary


@pytest.fixture
def led(rng):
    """y follows the square of x three rows later."""
    x, noise, other = rng.normal(size=(3, 803))
    dates = np.datetime64("2020-01-01") + np.arange(800)
    return pl.DataFrame({"date": dates, "x": x[3:], "y": x[:-3] ** 2 + noise[3:], "z": other[3:]})


def summed(table):
    return table.with_columns(pl.col(pl.Float64).cum_sum())


@pytest.mark.parametrize("form", [lambda table: table, summed])
@pytest.mark.parametrize("options", [{}, {"given": "z"}, {"method": "dcor"}, {"top": 1}])
def test_the_lead_comes_first(led, form, options):
    result = covary.scan(form(led), lags=5, **options)
    found = result.pairs.sort("pvalue") if "method" in options else result.pairs
    assert found.select("x", "y", "lag").row(0) == ("x", "y", 3)
    assert found["adjusted_pvalue"][0] < 1e-10
    assert result.n_pairs == 11 * (1 if "given" in options else 3)


def test_the_target_is_y_at_every_lag(led):
    result = covary.scan(led, target="x", lags=4)
    assert result.pairs.select("x", "y", "lag").row(0) == ("y", "x", -3)
    assert result.matrix("lag").to_numpy()[:2, :2] == approx(
        np.array([[np.nan, -3], [3, np.nan]]), nan_ok=True
    )
    assert (result._pair("x", "y").counts == result._pair("y", "x", -3).counts.T).all()


@pytest.mark.parametrize("method", ["adaptive", "chi2", "hsic"])
def test_a_lag_is_a_shifted_scan(rng, pair, method):
    x, y = rng.integers(4, size=(2, 200)).astype(float)
    x[rng.random(200) < 0.1] = y[:2] = np.nan
    options = {"method": method, "time_series": False}
    options |= {"binning": "uniform", "bins": 4} if method == "chi2" else {}
    for row in covary.scan({"x": x, "y": y}, lags=2, **options).pairs.iter_rows(named=True):
        lag = row["lag"]
        alone = pair(
            x[max(-lag, 0) : 200 - max(lag, 0)], y[max(lag, 0) : 200 + min(lag, 0)], **options
        )
        for key in "n", "pvalue", "strength", "correlation":
            assert row[key] == approx(alone[key])


@pytest.mark.parametrize("lags", [0, 3])
def test_the_order_of_the_file_does_not_matter(led, lags):
    prices = summed(led)
    expected = covary.scan(prices, lags=lags).pairs
    assert_frame_equal(covary.scan(prices.reverse(), lags=lags).pairs, expected)
    shuffled = prices.sample(fraction=1, shuffle=True, seed=0)
    assert_frame_equal(covary.scan(shuffled, lags=lags, time="date").pairs, expected)


def test_a_date_orders_rows_though_it_is_not_selected(led):
    assert covary.scan(led.reverse(), columns=["x", "y"], lags=3).pairs["lag"][0] == 3


def test_labels_of_quarters_order_rows(led):
    quarters = pl.Series([f"{1800 + row // 4}-Q{row % 4 + 1}" for row in range(800)])
    table = led.with_columns(date=quarters).reverse()
    assert covary.scan(table, time="date", lags=3).pairs["lag"][0] == 3


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: pl.concat([t, t]), {"lags": 1}, "repeats 2020-01-01. Pivot"),
        (lambda t: pl.concat([t, t]).sort("date"), {"lags": 1}, "repeats"),
        (lambda t: pl.concat([t, t]), {"lags": 1, "time": "date"}, "repeats"),
        (lambda t: t.sort("z"), {"lags": 1}, "not in order"),
        (lambda t: t.with_columns(pl.col("date").shift()), {"time": "date"}, "1 missing value"),
        (lambda t: t.with_columns(date=pl.lit("May")), {"time": "date"}, "no clear order"),
        (lambda t: t, {"time": "dte"}, "Did you mean 'date'"),
        (lambda t: t, {"lags": 401}, "at most 400"),
        (lambda t: t, {"lags": -1}, "whole number"),
        (lambda t: t, {"time_series": "yes"}, "'auto', True or False"),
    ],
)
def test_refusals(led, change, options, message):
    with pytest.raises(covary.InputError, match=message):
        covary.scan(change(led), **options)
