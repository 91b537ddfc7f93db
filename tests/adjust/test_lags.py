import numpy as np
import pandas as pd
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


def led_prices(rng, rows=400):
    steps = rng.normal(size=(2, rows + 2))
    follower = steps[0, :-2] + 0.5 * steps[1, 2:]
    prices = {"oil": steps[0, 2:].cumsum(), "airline": follower.cumsum()}
    return pd.DataFrame(prices | {"date": pd.date_range("2020-01-01", periods=rows)})


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame.set_index("date"),
        lambda frame: frame.set_index("date").rename_axis(None).to_period("D"),
        lambda frame: frame.assign(date=frame["date"].astype(str)).set_index("date"),
        lambda frame: frame.assign(date=frame["date"].dt.strftime("%Y%m%d").astype(int)),
        lambda frame: frame.assign(date=[f"{2100 - r // 4 - 1}-Q{4 - r % 4}" for r in range(400)]),
    ],
)
def test_a_newest_first_table_keeps_its_lead_whatever_tells_the_time(rng, form):
    table = form(led_prices(rng).iloc[::-1])
    pairs = covary.scan(table, target="airline", columns="oil", lags=3).pairs
    assert pairs["lag"][0] == 2 and pairs["pvalue"][0] < 1e-20


def test_time_may_name_the_index(rng):
    table = led_prices(rng).set_index("date").sample(frac=1, random_state=0)
    assert covary.scan(table, target="airline", lags=3, time="date").pairs["lag"][0] == 2


def test_shuffled_prices_are_put_in_the_order_of_their_dates(rng):
    walks = {f"s{j}": own for j, own in enumerate(rng.normal(size=(6, 500)).cumsum(axis=1))}
    table = pd.DataFrame(walks | {"date": pd.date_range("2020-01-01", periods=500)})
    shuffled = table.sample(frac=1, random_state=0)
    assert covary.scan(shuffled, time_series=False).n_significant > 15
    for form, options in (shuffled, {"exclude": "date"}), (shuffled.set_index("date"), {}):
        result = covary.scan(form, **options)
        assert result.n_significant == 0 and "order of 'date'" in result.notices[0]
        assert covary.select(form, target="s0", **options).features == []


def test_a_date_of_birth_is_not_the_time(rng):
    born = np.datetime64("1950-01-01") + rng.integers(15_000, size=2000)
    age = (np.datetime64("2024-01-01") - born).astype(float) / 365
    table = pd.DataFrame({"birth_date": born, "age": age.round(), "exact": age + rng.random(2000)})
    table = table.assign(income=age + rng.normal(size=2000), month=table["birth_date"].dt.month)
    result = covary.scan(table)
    assert not result.notices and result.pairs.equals(covary.scan(table, time_series=False).pairs)


def test_prices_given_the_day_are_tested_by_their_changes(rng):
    table = led_prices(rng, 1500)
    table["twin"] = table["oil"] + rng.normal(size=1500).cumsum()
    assert covary.scan(table, columns=["oil", "twin"], given="date").pairs["pvalue"][0] < 1e-20


def test_returns_against_levels_get_a_notice(rng):
    table = led_prices(rng).assign(airline=lambda frame: frame["airline"].diff())
    assert "'oil' went in as levels" in covary.scan(table, target="airline", lags=3).notices[0]


@pytest.mark.parametrize("option", ["target", "given", "time"])
def test_values_in_place_of_a_name_are_refused(rng, option):
    table = led_prices(rng)
    with pytest.raises(covary.InputError, match=f"{option} takes a column's name, not a Series"):
        covary.scan(table, **{option: table["oil"]})
