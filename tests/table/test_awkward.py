"""Awkward tables, each with its right answer."""

import datetime as dt
from decimal import Decimal

import naive
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import covary
from covary._table.classes import rank_classes
from covary._table.column import Column
from covary._table.tally import Tally


def facts(result, key):
    values = (None if pd.isna(value) else value for value in result.columns[key])
    return dict(zip(result.columns["name"], values, strict=True))


@pytest.fixture
def linked(rng):
    x = rng.integers(0, 60, 400)
    return x, x + rng.integers(0, 300, 400)


def test_columns_with_nothing_to_test_are_skipped(rng):
    table = {
        "constant": [0.1] * 200,
        "empty": [None] * 200,
        "text id": [f"loan {i % 195}" for i in range(200)],
        "counter": rng.permutation(200) + 1001,
        "customer_id": rng.choice(10**6, 200, replace=False),
        "list": [[1, i] for i in range(200)],
        "struct": [{"a": i} for i in range(200)],
        "measured": rng.choice(10**6, 200, replace=False),
        "year": np.arange(1821, 2021),
    }
    for data in table, pd.DataFrame(table), pl.DataFrame(table):
        result = covary.scan(data)
        skipped = list(facts(result, "skipped").values())
        assert skipped[:5] == ["constant", "empty", "identifier", "identifier", "identifier"]
        assert "list" in skipped[5] and "struct" in skipped[6]
        assert skipped[7:] == [None, None]
        assert result.n_pairs == 1
    kept = covary.scan(table, types={"counter": "numeric", "text id": "categorical"})
    assert kept.n_pairs == 6


def test_credit_ranking_is_not_fooled_by_a_code_or_a_row_id(rng, examples):
    credit = pl.read_csv(examples / "german_credit.csv").with_row_index("row")
    credit = credit.with_columns(code=pl.Series([f"c{k}" for k in rng.integers(200, size=1000)]))
    result = covary.scan(credit, target="creditability")
    assert result.pairs["x"][0] == "status_of_existing_checking_account"
    assert set(result.pairs["y"]) == {"creditability"}
    code = result.pairs.row(by_predicate=pl.col("x") == "code", named=True)
    assert code["adjusted_pvalue"] > 0.05
    assert code["strength"] < 0.05
    assert facts(result, "skipped")["row"] == "identifier"


def test_many_levels_are_pooled_and_a_real_effect_is_still_found(rng):
    huge, level = rng.integers(50_000, size=150_000), rng.integers(200, size=150_000)
    y = rng.normal(size=200)[level] / 10 + rng.normal(size=150_000)
    result = covary.scan(
        {"huge": huge, "level": level, "y": y},
        types=dict.fromkeys(["huge", "level"], "categorical"),
    )
    assert facts(result, "classes") == {"huge": 1001, "level": 200, "y": 32}
    assert "pooled" in facts(result, "note")["huge"]
    assert result.n_significant == 1
    assert result.pairs.select("x", "y", "shape").row(0) == ("level", "y", "groups")


@pytest.mark.parametrize("method", ["adaptive", "chi2"])
def test_pairs_that_cannot_be_tested_get_a_note(rng, method):
    a, b, c, d = rng.normal(size=(4, 100))
    a[:50] = b[50:] = c[:47] = np.nan
    d[:50] = 1
    result = covary.scan({"a": a, "b": b, "c": c, "d": d}, method=method)
    untested = result.pairs.filter(pl.col("pvalue").is_null())
    assert untested.select("x", "y", "n").rows() == [("a", "b", 0), ("b", "c", 3), ("b", "d", 50)]
    assert untested["note"].n_unique() == 3
    assert untested["strength"].null_count() == untested["adjusted_pvalue"].null_count() == 3
    assert result.n_tested == 3


def test_shared_gaps_are_a_dependence_only_as_a_category(rng, pair):
    x, y = np.where(rng.random(1000) < 0.2, np.nan, rng.normal(size=(2, 1000)))
    assert pair(x, y)["pvalue"] > 0.05
    as_category = pair(x, y, missing="category")
    assert as_category["pvalue"] < 1e-50
    assert (as_category["n"], as_category["shape"]) == (1000, "groups")


def test_gaps_as_a_category_keep_the_shape_and_the_level(rng, pair):
    values = rng.normal(size=(200, 100))
    values[:, 1] += values[:, 0]
    values[rng.random(values.shape) < 0.15] = np.nan
    assert pair(*values.T[:2], missing="category")["shape"] == "increasing"
    p = covary.scan(values[:, 1:], missing="category").pairs["pvalue"]
    assert 0.04 < (p <= 0.05).mean() < 0.0575
    filled = np.where(values[:, 0] > 0, 1.0, np.nan)
    assert pair(values[:, 0], filled, missing="category")["strength"] > 0.9


def test_gaps_that_follow_the_other_column_keep_the_level(rng):
    values = rng.normal(size=(300, 3001))
    values[values[:, 0] > 0.3, 1:] = np.nan
    p = covary.scan(values, target="x0").pairs["pvalue"]
    assert 0.04 < (p <= 0.05).mean() < 0.06


def test_each_pair_reports_its_own_rows(rng):
    values = rng.normal(size=(90, 3))
    values[np.arange(90), np.arange(90) % 3] = np.nan
    assert covary.scan(values).pairs["n"].to_list() == [30, 30, 30]


@pytest.mark.parametrize("outlier", [9999, np.inf, -np.inf])
def test_an_outlier_barely_moves_the_strength(rng, pair, outlier):
    x, noise = 1 + rng.normal(size=(2, 1000)) / 10
    spoiled = np.append(outlier, x[1:])
    assert pair(spoiled, x + noise)["strength"] == approx(pair(x, x + noise)["strength"], abs=0.01)


@pytest.mark.parametrize("method", ["adaptive", "chi2"])
def test_rare_flags(rng, pair, method):
    def pvalue(table):
        order = rng.permutation(np.sum(table))
        x, y = (np.array(side)[order] for side in naive.rows_of(np.array(table)))
        return pair(x, y, method=method)["pvalue"]

    assert pvalue([[991, 4], [4, 1]]) == approx(0.025, abs=0.001)
    assert pvalue([[995, 0], [0, 5]]) < 1e-9
    assert pvalue([[1573, 3], [4, 0]]) > 0.5


def test_the_rare_part_of_a_column_keeps_its_detail(rng, pair):
    size = rng.exponential(size=20_000) * (rng.random(20_000) < 0.01)
    y = rng.normal(size=20_000) + np.where(size > 0, np.sign(size - np.log(2)), 0)
    assert pair(size, y)["pvalue"] < 1e-6


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.integers(1, 5) | st.integers(1, 5000), min_size=1, max_size=120))
def test_rank_classes_are_few_and_keep_a_dominant_value_apart(counts):
    counts = np.array(counts)
    starts = rank_classes(
        Tally.of(Column("x", "numeric", np.repeat(np.arange(len(counts)), counts)))
    )
    assert starts[0] == 0 and starts[-1] < len(counts)
    assert len(starts) <= 32 and np.all(np.diff(starts) > 0)
    if 2 * counts.max() > counts.sum():
        assert counts.max() in np.add.reduceat(counts, starts)


SPELLINGS = {
    "float": lambda x: x.astype(np.float32),
    "offset": lambda x: x + 1e9,
    "huge integers": lambda x: x + 2**60,
    "units": lambda x: x * 1e-200,
    "negated": lambda x: -x,
    "list": lambda x: x.tolist(),
    "masked": lambda x: np.ma.array(x),
    "nullable": lambda x: pd.Series(x, dtype="Int64"),
    "object": lambda x: pd.Series(x, dtype=object),
    "arrow": lambda x: pd.Series(x, dtype="int64[pyarrow]"),
    "decimal": lambda x: [Decimal(int(v)) / 4 for v in x],
    "polars decimal": lambda x: pl.Series(x).cast(pl.Decimal(10, 2)),
    "date": lambda x: [dt.date(2020, 1, 1) + dt.timedelta(int(v)) for v in x],
    "polars date": lambda x: pl.Series(x).cast(pl.Date),
    "polars time": lambda x: pl.Series(x * 10**9).cast(pl.Time),
    "date text": lambda x: x.astype("M8[D]").astype(str),
    "zoned": lambda x: pd.Series(pd.to_datetime(x, unit="D", utc=True)),
    "period": lambda x: pd.Series(pd.to_datetime(x, unit="D")).dt.to_period("D"),
    "duration": lambda x: pd.Series(pd.to_timedelta(x, unit="s")),
    "ordered": lambda x: pd.Series(x).astype(pd.CategoricalDtype(range(60), ordered=True)),
    "enum": lambda x: pl.Series(x.astype(str)).cast(pl.Enum([str(k) for k in range(60)])),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_same_order_gives_the_same_answer(pair, linked, spelling):
    x, y = linked
    plain, other = pair(x, y), pair(SPELLINGS[spelling](x), y)
    assert other["pvalue"] == approx(plain["pvalue"], rel=1e-9, abs=0)
    assert other["strength"] == approx(plain["strength"])


@pytest.mark.parametrize("method", ["adaptive", "chi2"])
def test_arrangement_does_not_matter(rng, examples, method):
    def findings(table, **options):
        result = covary.scan(table, method=method, time_series=False, **options)
        rows = result.pairs.select("x", "y", "strength", pl.col("pvalue").log()).rows()
        return np.array([row[2:] for row in sorted(rows, key=lambda row: sorted(row[:2]))])

    penguins = pl.read_csv(examples / "penguins.csv", null_values="NA")
    relabelled = penguins.with_columns(pl.col(pl.String).str.reverse())
    expected = findings(penguins)
    for table in (
        penguins[rng.permutation(344)],
        penguins.select(penguins.columns[::-1]),
        relabelled,
    ):
        assert findings(table) == approx(expected)
    for table in penguins.lazy(), penguins.to_arrow():
        assert np.array_equal(findings(table, n_jobs=1), expected)


def test_names_are_made_unique_and_reported(rng):
    result = covary.scan(
        pd.DataFrame(rng.normal(size=(30, 4)), columns=["a", "a", "", 7]), target=7
    )
    assert list(result.columns["name"]) == ["a", "a_2", "column_3", "7"]
    assert len(result.notices) == 3
    assert result.n_pairs == 3


def test_stray_words_among_numbers_are_missing_and_counted(pair, linked):
    x, y = linked
    words = ["n/a", "?", "-", "#N/A", *map(str, x[4:])]
    for table in pd.DataFrame({"x": words, "y": y}), pa.table({"x": words, "y": y}):
        result = covary.scan(table)
        assert (facts(result, "type")["x"], facts(result, "missing")["x"]) == ("numeric", 4)
        assert "4 words" in facts(result, "note")["x"]
    assert pair(words, y) == pair([None] * 4 + list(x[4:]), y)


def test_gaps_of_every_spelling(pair, linked):
    x, y = linked
    for gap in None, np.nan, pd.NA, pd.NaT:
        assert pair([gap, *x[1:]], y)["n"] == 399
        assert pair([gap, *(f"k{v % 3}" for v in x[1:])], y)["n"] == 399
    assert pair(np.ma.masked_less(x, 5), y)["n"] == np.sum(x >= 5)
    assert pair(pl.Series([None, *(x[1:] > 30).tolist()]), y)["n"] == 399


def test_the_callers_data_is_left_alone(rng):
    values = np.asfortranarray(rng.normal(size=(50, 3)))
    values[0, 0], before = np.nan, values[1:].copy()
    covary.scan(values)
    assert np.isnan(values[0, 0]) and np.array_equal(values[1:], before)
