import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import covary
from covary.sklearn import DependenceSelector

SERIES = {
    "walks": lambda shocks: shocks.cumsum(axis=1),
    "AR(0.9)": lambda shocks: lfilter([1], [1, -0.9], shocks),
    "trends": lambda shocks: shocks + np.linspace(0, 4, shocks.shape[1]),
}


def select(x, y, more=None, **options):
    data = {f"x{i}": column for i, column in enumerate(x)} | (more or {}) | {"y": y}
    return covary.select(data, target="y", **options)


@pytest.mark.parametrize("kind", SERIES)
def test_unrelated_series_are_seldom_chosen(rng, kind):
    tables = [SERIES[kind](rng.normal(size=(7, 300))) for _ in range(40)]
    assert sum(bool(select(x, y).features) for *x, y in tables) <= 5
    assert all(select(x, y, time_series=False).features for *x, y in tables[:3])


@pytest.mark.parametrize("kind", SERIES)
def test_series_seldom_follow_a_cause_that_hides_the_targets_memory(rng, kind):
    extras = 0
    for _ in range(15):
        *x, y = SERIES[kind](rng.normal(size=(5, 300)))
        cause = rng.normal(size=300)
        first, *rest = select(x, y + 10 * y.std() * cause, {"cause": cause}).features
        assert first == "cause"
        extras += bool(rest)
    assert extras <= 2


def test_the_drivers_of_a_prices_changes_are_found(rng):
    shocks, (news, noise) = rng.normal(size=(30, 600)), rng.normal(size=(2, 600))
    returns = 0.4 * shocks[0] - 0.4 * shocks[1] + 0.6 * news + noise
    result = select(shocks.cumsum(axis=1), 100 * np.exp(returns.cumsum() / 100), {"news": news})
    assert sorted(result.features) == ["news", "x0", "x1"]
    assert set(result.steps["note"]) == {"as changes from row to row"}
    assert result.time_series and "time_series=False" in repr(result)


def test_a_curve_in_the_levels_is_allowed_for_in_the_changes(rng):
    shocks, (cause, error) = rng.normal(size=(4, 1000)), rng.normal(size=(2, 1000))
    y = 10 * cause**2 + (shocks[0] + shocks[3]).cumsum()
    more = {"cause": cause, "relative": cause**2 + error}
    assert select(shocks[:3].cumsum(axis=1), y, more).features == ["cause", "x0"]


def test_a_cause_is_not_crowded_out_by_many_trends(rng):
    *x, y = rng.normal(size=(41, 2000)) + np.linspace(0, 3, 2000)
    first, second = rng.normal(size=(2, 2000))
    result = select(x, y + 2 * first + 0.5 * second, {"first": first, "second": second})
    assert result.features == ["first", "second"]


def test_trends_are_neither_twins_nor_leaks(rng):
    *x, y = (1 + rng.normal(size=(5, 400))).cumsum(axis=1)
    assert select(x, y, k=1).steps.select("stands_in_for", "note").row(0) == ([], None)
    assert select(x, rng.normal(size=400), k=1).steps["stands_in_for"].to_list() == [[]]
    found = select([*x, 2 * y, 3 * y], y).steps.row(0, named=True)
    assert {found["feature"], *found["stands_in_for"]} == {"x4", "x5"}
    assert "possible leak" in found["note"]


@pytest.mark.parametrize("top", [None, 1])
def test_a_scan_names_no_trend_a_leak_whatever_top_keeps(rng, top):
    walks = (1 + rng.normal(size=(400, 5))).cumsum(axis=0)
    data = np.column_stack([walks, 2 * walks[:, 0]])
    assert covary.scan(data, target="x0", top=top).leaks == ("x5",)


@pytest.mark.parametrize("key", [None, "y", "strong", "faint", "group", "id"])
def test_independent_and_sorted_rows_are_taken_as_they_are(rng, key):
    strong, related, noise, *others = rng.normal(size=(6, 800))
    faint, group = rng.random(800), rng.integers(4, size=800)
    y = 3 * strong + related + faint + group + noise
    data = {"strong": strong, "related": related + strong, "faint": faint, "y": y}
    data |= {"group": group.astype(str), "id": np.arange(800), "a": others[0], "b": others[1]}
    table = pl.DataFrame(data).sort(key) if key else pl.DataFrame(data)
    auto, plain = (covary.select(table, target="y", time_series=t) for t in ("auto", False))
    assert len(auto.features) >= 4 and auto.steps.equals(plain.steps)


def test_a_trend_in_the_date_is_a_finding(rng):
    cause, noise, other = rng.normal(size=(3, 500))
    more = {"date": np.datetime64("2020-01-01") + np.arange(500)}
    y = 3 * cause + np.linspace(0, 2, 500) + noise
    assert select([cause, other], y, more).features == ["x0", "date"]


@pytest.mark.parametrize("time_series", ["auto", True])
@pytest.mark.parametrize("rows", [4, 12, 200])
def test_awkward_series_meet_k(rng, rows, time_series):
    walks = rng.normal(size=(4, rows)).cumsum(axis=1)
    more = {
        "date": np.datetime64("2020-01-01") + np.arange(rows),
        "regime": np.where(walks[0] > np.median(walks[0]), "up", "down"),
        "gappy": np.where(np.arange(rows) % 3, walks[1], np.nan),
    }
    for y in (walks[3], walks[3] > np.median(walks[3]), np.arange(rows) / 2):
        assert len(select(walks[:3], y, more, k=6, time_series=time_series).features) == 6


def test_the_selector_takes_rows_as_independent(rng):
    walks = rng.normal(size=(500, 6)).cumsum(axis=0)
    assert DependenceSelector().fit(walks[:, 1:], walks[:, 0]).support_.any()
