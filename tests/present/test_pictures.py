"""A picture's labels and counts, checked against the rows."""

import numpy as np
import polars as pl
import pytest

import covary
from covary._present.grid import Grids

COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "tiny": lambda rng, n: rng.exponential(1e-9, n),
    "offset": lambda rng, n: 1e9 + rng.integers(500, size=n),
    "round ties": lambda rng, n: rng.choice([*range(4, 60), *[12, 15, 20, 24, 30] * 9], n),
    "mostly zero": lambda rng, n: rng.integers(900, size=n) * (rng.random(n) < 0.2),
    "prices": lambda rng, n: np.where(rng.random(n) < 0.3, 9.99, rng.uniform(5, 15, n)),
    "infinite": lambda rng, n: np.append(rng.normal(size=n - 21), [np.inf] * 20 + [-np.inf]),
}


def grid(x, y, **options):
    result = covary.scan({"x": x, "y": y}, time_series=False, **options)
    return Grids(result, private=True).of(result._pair("x", "y"))


def rows_named(label, values):
    """The rows that a reader would take the label to mean."""
    ends = label.replace(",", "").replace(" to ", "–").lstrip("<≥ ").split("–")
    low, high = float(ends[0]), float(ends[-1])
    if label[0] in "<≥":
        return values < low if label[0] == "<" else values >= low
    closed = len(ends) == 1 or (values == np.rint(values)).all()
    return (values >= low) & (values <= high if closed else values < high)


@pytest.mark.parametrize("n", [60, 3000])
@pytest.mark.parametrize("kind", COLUMNS)
def test_labels_describe_their_rows(rng, kind, n):
    x = COLUMNS[kind](rng, n)
    found = grid(x, rng.integers(2, size=n), types={"x": "numeric"})
    rows, labels = found.counts.sum(axis=1), found.x.labels
    assert rows.sum() == n and rows.min() >= 5
    assert 2 <= len(labels) == len(set(labels)) <= 16
    finite = x[np.isfinite(x)]
    named = [rows_named(label, x if label == "inf" else finite).sum() for label in labels]
    rounded = n / 100 if len(np.unique(x)) > 1000 else 0
    assert named == pytest.approx(rows, abs=rounded + (kind == "infinite"))


def test_dates_and_durations_are_in_their_own_terms(rng):
    days = rng.permutation(3653)
    since = pl.Series(days * 86_400_000).cast(pl.Duration("ms"))
    found = grid(pl.Series(np.datetime64("2010-01-01") + days), since)
    assert found.x.labels[0].startswith("< 2010-1") and found.x.labels[-1].startswith("≥ 2019-0")
    assert all(label.endswith(" days") for label in found.y.labels)


def test_the_trend_follows_the_curve_whichever_way_it_lies(rng):
    x = rng.uniform(-1, 1, 2000)
    y = x**2 + rng.normal(size=2000) / 10
    for found, curved in (grid(x, y), "y"), (grid(y, x), "x"):
        assert found.trend_of == curved
        assert min(found.trend[[0, -1]]) > found.trend[5] + 6


def test_levels_are_ordered_by_their_effect(rng):
    level = rng.integers(3, size=600)
    found = grid(np.array(["b", "c", "a"])[level], level + rng.normal(size=600) / 2)
    assert [found.x.labels[k] for k in found.x_order] == ["b", "c", "a"]
    assert found.excess[0, 0] > 0.3 and found.excess[0, -1] < -0.3


def test_noise_stays_pale(rng):
    assert np.abs(grid(*rng.normal(size=(2, 50_000))).excess).mean() < 0.25


@pytest.mark.parametrize(("missing", "rows"), [("pairwise", 150), ("category", 200)])
def test_gaps_show_only_where_they_were_tested(rng, missing, rows):
    x, y = rng.normal(size=(2, 200))
    x[:50] = np.nan
    found = grid(x, y, missing=missing)
    assert found.counts.sum() == rows
    assert ("(missing)" in found.x.labels) == (missing == "category")
