"""Values at the ends of the floats' range, in memory and in chunks. A warning fails a test."""

import numpy as np
import polars as pl
import pytest

import covary

pytestmark = pytest.mark.filterwarnings("error")

OPTIONS = [
    {},
    {"method": "chi2"},
    {"method": "chi2", "binning": "uniform"},
    {"method": "chi2", "binning": "quantile"},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("chunked", [False, True])
def test_the_unit_does_not_matter(tmp_path, rng, shrink, options, chunked):
    x = rng.uniform(-1.9, 1.9, 6000)
    table = pl.DataFrame({"x": x, "size": np.abs(x), "y": x + 30 * rng.normal(size=len(x))})
    expected = covary.scan(table, **options).pairs
    if chunked:
        shrink()
    for unit in 2.0**1023, 2.0**-1000:
        table.with_columns(pl.col("x", "size") * unit).write_parquet(path := tmp_path / "t.parquet")
        found = covary.scan(path, **options).pairs
        for field in "pvalue", "strength", "correlation":
            assert found[field].to_list() == pytest.approx(expected[field].to_list(), rel=1e-9)


@pytest.mark.parametrize("case", ["outlier", "offset", "tiny"])
def test_zscores_do_not_depend_on_the_chunks_sampled(tmp_path, rng, shrink, assert_same, case):
    x, y = rng.normal(size=(2, 40_000))
    first = np.arange(len(x)) < 4000  # rows that are not in the sample
    x = {
        "outlier": np.append(1e200, x[1:]),
        "offset": np.where(first, 1e9 + x, np.nan),
        "tiny": np.where(first, 1e-200 * x, 0),
    }[case]
    table = pl.DataFrame({"x": x, "y": y})
    expected = covary.scan(table, method="chi2")
    table.write_parquet(path := tmp_path / "t.parquet")
    shrink()
    assert_same(covary.scan(path, method="chi2"), expected)
