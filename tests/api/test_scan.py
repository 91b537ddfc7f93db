import dataclasses
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import covary


@pytest.fixture
def table(rng):
    values = rng.normal(size=(200, 4))
    values[:, 1] += values[:, 0]
    return dict(zip(["income", "gene_1", "gene_2", "gene_*"], values.T, strict=True))


def wide(rng):
    """Some strong pairs, many faint ones, and more pairs than `top` holds between prunings."""
    return rng.normal(size=(40, 480)) + rng.normal(size=(40, 1)) * rng.exponential(0.3, 480)


def test_frames_follow_the_caller(table):
    polars, pandas = covary.scan(table), covary.scan(pd.DataFrame(table))
    assert isinstance(polars.pairs, pl.DataFrame) and isinstance(pandas.pairs, pd.DataFrame)
    assert_frame_equal(pl.from_pandas(pandas.pairs), polars.pairs)
    assert repr(pandas) == repr(polars)
    with pytest.raises(dataclasses.FrozenInstanceError):
        polars.alpha = 1


def test_significant_pairs_come_first_and_alone_have_a_shape(rng):
    result = covary.scan(wide(rng))
    found, rest = result.pairs[: result.n_significant], result.pairs[result.n_significant :]
    assert found["adjusted_pvalue"].max() <= 0.05 < rest["adjusted_pvalue"].min()
    assert found["strength"].is_sorted(descending=True)
    assert rest["strength"].is_sorted(descending=True)
    assert found["shape"].null_count() == rest["shape"].count() == 0


@pytest.mark.parametrize(
    ("correction", "top"), [("bh", 50), ("by", 2000), ("holm", 900), ("none", 7)]
)
def test_top_is_the_head_of_the_whole_result(rng, correction, top):
    values = wide(rng)
    whole, kept = (covary.scan(values, correction=correction, top=k) for k in (None, top))
    assert_frame_equal(kept.pairs, whole.pairs.head(top))
    assert (kept.n_significant, kept.n_tested) == (whole.n_significant, whole.n_tested)


def test_threads_change_nothing(rng):
    values = rng.normal(size=(25_000, 30))
    assert covary.scan(values, n_jobs=1).pairs.equals(covary.scan(values, n_jobs=3).pairs)


def test_a_target_gets_the_same_tests_as_in_a_full_scan(table):
    against = covary.scan(table, target="gene_1").pairs
    assert against.select("x", "y").row(0) == ("income", "gene_1")
    full = covary.scan(table).matrix("pvalue")["gene_1"].drop_nulls()
    assert sorted(against["pvalue"]) == pytest.approx(sorted(full), rel=1e-9, abs=0)


def test_selection(table):
    def scanned(**options):
        return covary.scan(table, **options).matrix().columns

    assert scanned(columns="gene_?") == ["gene_1", "gene_2", "gene_*"]
    assert scanned(columns=["gene_*", "income"]) == ["income", "gene_*"]
    assert scanned(columns="gene_?", exclude="gene_2", target="income") == [
        "income",
        "gene_1",
        "gene_*",
    ]


def test_matrix(table):
    result = covary.scan(pd.DataFrame(table), top=1)
    matrix = result.matrix()
    assert (
        matrix.loc["gene_1", "income"] == matrix.loc["income", "gene_1"] == result.pairs.strength[0]
    )
    assert matrix.isna().sum().sum() == 10
    with pytest.raises(covary.InputError, match="value must be one of"):
        result.matrix("shape")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "incme"}, "Column 'incme' is not in the table. Did you mean 'income'"),
        ({"columns": "lipid_*"}, "No column of the table matches"),
        ({"columns": "income"}, "2 columns or more"),
        ({"types": {"income": "text"}}, "'numeric', 'categorical'"),
        ({"types": {"zip": "numeric"}}, "'zip' is not in"),
        ({"method": "mic"}, "method must be one of"),
        ({"missing": "drop"}, "missing must be one of"),
        ({"correction": None}, "correction must be one of"),
        ({"alpha": 5}, "alpha"),
        ({"top": 0}, "top"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"factor": 2}, "belong to method 'chi2'"),
    ],
)
def test_bad_options(table, options, message):
    with pytest.raises(covary.InputError, match=message):
        covary.scan(table, **options)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        *((np.arange(2.0 * rows).reshape(rows, 2), "4 rows or more") for rows in range(4)),
        ({}, "2 columns"),
        ({"a": [1, 2, 3, 4], "b": [1, 2, 3]}, "same length"),
        ({"a": [1, 2, 3, 4], "b": 5}, "must be a list"),
        ({"a": [1, 2, 3, 4], "b": [5] * 4}, r"'b' \(constant\)"),
        (np.arange(9), "2-D array"),
        (None, "Cannot use NoneType"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(covary.InputError, match=message):
        covary.scan(data)


def test_too_many_pairs_are_refused_before_any_is_counted(rng):
    with pytest.raises(covary.InputError, match="top=10000"):
        covary.scan(rng.normal(size=(5, 7100)))


def test_neither_pandas_nor_scipy_stats_is_needed(examples):
    program = (
        "import sys, covary; assert 'numpy' not in sys.modules; sys.modules['pandas'] = None;"
        f"repr(covary.scan({str(examples / 'penguins.csv')!r}));"
        "assert 'scipy.stats' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
