"""A table read in chunks gives what it gives in memory."""

import gzip
import pickle

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import covary
from covary._pairs.counting import count
from covary._table.classes import rank_classes
from covary._table.parts import Parts
from covary._table.profile import Rules, profile_source
from covary._table.selection import Selection
from covary._table.source import open_source
from covary._table.tall import steps

ROWS = 20_000


def scan(data, **options):
    return covary.scan(data, **{"time_series": False} | options)


@pytest.fixture
def readings(monkeypatch):
    """One entry for each time that the whole table is read."""
    calls, read = [], steps._read
    monkeypatch.setattr(steps, "_read", lambda *given: calls.append(1) or read(*given))
    return calls


@pytest.mark.parametrize("form", ["parquet", "arrow", "csv", "gzip", "lazy", "dask"])
def test_every_source(tmp_path, awkward, shrink, assert_same, readings, form):
    table, data = awkward(ROWS), tmp_path / "table"
    expected = scan(table)
    if form == "lazy":
        data = table.lazy()
    elif form == "dask":
        data = dd.from_pandas(table.to_pandas(), npartitions=7)
    elif form == "gzip":
        data.write_bytes(gzip.compress(table.write_csv().encode(), 1))
    else:
        getattr(table, f"write_{form.replace('arrow', 'ipc')}")(data)
    shrink(rows=3000, text=500_000)
    assert_same(scan(data), expected)
    assert readings


@pytest.mark.parametrize(
    "options",
    [
        {"missing": "category", "target": "x"},
        {"method": "chi2"},
        {"method": "chi2", "binning": "quantile", "bins": 7},
        {"method": "chi2", "binning": "uniform"},
        {"types": {"count": "categorical", "key": "categorical", "row": "numeric"}},
        {"method": "dcor", "columns": ["x", "zeros", "level"]},
        {"time_series": "auto"},
        {"lags": 1, "columns": ["x", "walk", "level"], "time": "row"},
        {"given": "count", "columns": ["x", "square", "level"]},
    ],
    ids=str,
)
def test_options(tmp_path, awkward, shrink, narrow_guesses, assert_same, options):
    awkward(ROWS // 2).write_parquet(path := tmp_path / "table.parquet")
    expected = scan(path, **options)
    shrink()
    narrow_guesses(1)
    assert_same(scan(path, **options), expected)


def test_file_order_and_sizes_do_not_matter(tmp_path, awkward, shrink, assert_same):
    table = awkward(ROWS)
    expected = scan(table)
    for name, (start, size) in enumerate([(9000, 11_000), (0, 1), (1, 0), (1, 8999)]):
        part = table.slice(start, size).select(table.columns[:: -1 if name else 1])
        part.write_parquet(tmp_path / f"part{name}.parquet")
    shrink(rows=4321)
    assert_same(scan(tmp_path / "*.parquet"), expected)


@pytest.mark.parametrize(("errors", "times"), [(4, 1), (0, 2)])
def test_a_guess_saves_work_and_a_wrong_one_changes_nothing(
    rng, shrink, narrow_guesses, assert_same, readings, errors, times
):
    table = pl.DataFrame(rng.normal(size=(300_000, 2)))
    expected = scan(table)
    shrink(rows=50_000)
    narrow_guesses(errors)
    assert_same(scan(table.lazy()), expected)
    assert len(readings) == times


@pytest.mark.parametrize("seed", range(8))
def test_random_ties_keep_their_classes(shrink, narrow_guesses, seed):
    rng, columns = np.random.default_rng(seed), {}
    for name in "abcdefgh":
        values = rng.normal(size=ROWS).round(rng.integers(2, 7))
        for common in [-np.inf, np.inf, np.nan, *rng.normal(size=rng.integers(6))]:
            share = rng.choice([0, 0.001, 1 / 33, 1 / 31, 0.3], p=[0.5, 0.1, 0.15, 0.15, 0.1])
            start = rng.integers(ROWS)
            values[start : start + int(share * ROWS)] = common
        columns[name] = rng.choice([rng.permutation, np.sort, np.copy])(values)
    table, rules = pl.DataFrame(columns), Rules(rank_classes)
    expected = profile_source(open_source(table), rules)
    shrink(rows=int(rng.integers(1000, 8000)))
    narrow_guesses(1)
    for a, b in zip(profile_source(open_source(table.lazy()), rules), expected, strict=True):
        assert [*a.lows, *a.highs, *a.counts] == [*b.lows, *b.highs, *b.counts]


def test_columns_that_only_their_whole_can_type(rng, shrink, assert_same):
    rows = np.arange(6000)
    table = pl.DataFrame(
        {
            "stamp": 2**60 + rng.permutation(rows) * 7,
            "text": [f"{k % 50}" if k < 5000 else f"{k % 50}.5" for k in rows],
            "strays": [f"{k % 50}" if k < 4000 else "?" for k in rows],
            "day": [None if k < 2000 else f"2024-01-{k % 28 + 1:02}" for k in rows],
            "grade": pl.Series(list("abc") * 2000, dtype=pl.Enum(["c", "b", "a"])),
            "lists": [[1]] * 6000,
            "x": rng.normal(size=6000),
        }
    )
    expected = scan(table)
    shrink()
    assert_same(scan(table.lazy()), expected)


def test_many_columns_get_their_correlations_in_a_second_reading(rng, shrink, assert_same):
    table = pl.DataFrame(np.where(rng.random((900, 60)) < 0.02, np.nan, rng.normal(size=(900, 60))))
    expected = scan(table)
    shrink(rows=300)
    assert_same(scan(table.lazy()), expected)


def test_any_column_can_be_loaded_whole_and_typed(tmp_path, shrink):
    (path := tmp_path / "table.csv").write_text("a;b;c\n" + "1;x;2,5\n2;y;3,5\n" * 500)
    for _ in range(2):
        source = open_source(path, Selection(columns="a"))
        c, b = source.whole(["c", "b"])
        assert c.values.tolist() == [2.5, 3.5] * 500
        assert [b.levels[k] for k in b.values] == ["x", "y"] * 500
        shrink(text=1000)
    assert isinstance(source.chunks, Parts)


def test_the_result_pickles_with_its_codes(awkward, shrink, assert_same):
    table = awkward(6000)
    expected = scan(table)
    shrink()
    found = pickle.loads(pickle.dumps(scan(table.lazy())))
    assert_same(found, expected)
    assert np.array_equal(found._table.column(1), expected._table.column(1))
    turned = [count(result._table, np.array([3]), np.array([0])) for result in (found, expected)]
    assert np.array_equal(*(tables.dense(0, (33, 33)) for tables in turned))
    assert list(found._table.map_chunks(lambda codes, first: first)) == [0, 2000, 4000]


def test_an_infinity_is_refused_as_in_memory(shrink):
    shrink()
    table = pl.LazyFrame({"x": [*np.linspace(0, 1, 5000), np.inf], "y": np.arange(5001) % 7})
    with pytest.raises(covary.InputError, match="'x' holds an infinity"):
        scan(table, method="chi2")


def test_a_query_that_fails_or_is_empty_is_refused():
    with pytest.raises(covary.InputError, match="LazyFrame cannot be run"):
        scan(pl.LazyFrame({"x": [1]}).select("y"))
    with pytest.raises(covary.InputError, match="has 0"):
        scan(pl.LazyFrame({"x": [1], "y": [2]}).head(0))
