"""The statistic of `hsic_test`, on every route, against the naive reference."""

import naive_blocks as naive
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import covary
from covary import InputError, hsic_test
from covary._blocks import bands, tiles
from covary._blocks.bandwidth import median_distance
from covary._blocks.compare import WHOLE_ROWS, compare
from covary._blocks.gram import kernel_gram, linear_gram
from covary._blocks.points import Points
from covary._workers import Workers

TILED = WHOLE_ROWS + 20


def linked(rng, n, p, q):
    x, y = rng.normal(size=(n, p)), rng.normal(size=(n, q))
    y[:, 0] += x[:, 0] ** 2 / 2
    return x, y


def assert_naive(x, y, kernel="gaussian"):
    kernels = (kernel, kernel) if isinstance(kernel, str) else kernel
    result = hsic_test(x, y, kernel=kernel, null="normal", time_series=False)
    assert (result.hsic, result.statistic) == approx(naive.hsic(x, y, kernels), rel=1e-9)


@pytest.mark.parametrize("kernel", [*naive.KERNELS, ("linear", "gaussian"), ("distance", "linear")])
@pytest.mark.parametrize("shape", [(30, 4, 2), (TILED, 3, 2), (TILED, 1, 1)])
def test_statistic_is_the_naive_one(rng, kernel, shape):
    assert_naive(*linked(rng, *shape), kernel)


@pytest.mark.parametrize("kernel", ["gaussian", "laplacian", "distance"])
@pytest.mark.parametrize("shape", [(40, 5000, 5000), (TILED, 2, 2), (TILED, 1, 1)])
def test_an_offset_or_many_columns_cost_no_digits(rng, kernel, shape):
    x, y = linked(rng, *shape)
    assert_naive(x + 1e6, y - 1e6, kernel)


@pytest.mark.parametrize("n", [50, TILED])
def test_ties_and_far_clusters(rng, n):
    x, y = linked(rng, n, 3, 2)
    x[: n // 3] += 1e6
    assert_naive(x, y.round(), "distance")
    assert_naive(x, y.round(), "laplacian")


def test_published_distance_correlations():
    first = hsic_test([1, 2, 3, 4, 5, 6], [1, 7, 5, 5, 6, 2], kernel="distance")
    second = hsic_test([1, 2, 3, 4, 5], [1.4, 1.4, 3.5, 4.2, 4.8], kernel="distance")
    assert (first.hsic, first.statistic) == approx((-0.88889, -0.41613), abs=1e-5)
    assert second.statistic == approx(0.942809, abs=1e-6)


def test_each_side_has_its_own_bandwidth(rng):
    x, y = linked(rng, 40, 3, 2)
    result = hsic_test(x, y, bandwidth=("median", 0.7), bandwidth_scale=(2, 1))
    assert result.bandwidths == approx((2 * naive.median_distance(x), 0.7))
    assert result.hsic == approx(naive.hsic(x, y, bandwidths=result.bandwidths)[0])


@pytest.mark.parametrize(("n", "p", "error"), [(999, 1, 1e-12), (2500, 1, 1e-12), (2500, 3, 0.01)])
@pytest.mark.parametrize("kind", ["normal", "rounded", "mostly zero"])
def test_median_distance(rng, n, p, error, kind):
    x = rng.normal(size=(n, p))
    x = {"normal": x, "rounded": x.round(), "mostly zero": x * (rng.random((n, 1)) < 0.1)}[kind]
    assert median_distance(Points(x), Workers()) == approx(naive.median_distance(x), rel=error)


def test_sampled_null_sums_are_near_the_exact_ones(rng):
    x = rng.standard_t(4, size=(1000, 5))
    gram = kernel_gram(Points(x), "gaussian", 3.0)
    exact = naive.null_sums(naive.centred(x, bandwidth=3.0))
    found = compare([(gram, gram)], Workers()).sums_x[0]
    assert found[0] == approx(exact[0], rel=1e-10)
    assert found == approx(exact, rel=0.15)


@pytest.mark.parametrize("n", [100, 300])
def test_whole_null_sums_are_the_exact_ones(rng, n):
    x = rng.standard_t(2, size=(n, 5)) * 1e7
    gram, exact = linear_gram(Points(x)), naive.null_sums(naive.centred(x, "linear"))
    found = compare([(gram, gram)], Workers()).sums_x[0]
    assert found == approx(exact, rel=1e-5)


def test_linear_kernels_need_no_tiles_and_have_exact_traces(rng, monkeypatch):
    monkeypatch.delattr(tiles, "map_tiles")
    x, y = np.exp(rng.normal(size=(2, 1000, 5)))
    found = compare([(linear_gram(Points(x)), linear_gram(Points(y)))], Workers())
    a, b = naive.centred(x, "linear"), naive.centred(y, "linear")
    sums, exact = found.sums_x[0], naive.null_sums(a)
    assert found.inner[0] == approx(np.vdot(a, b), rel=1e-9)
    assert sums[[0, 2, 4, 6]] == approx(exact[[0, 2, 4, 6]], rel=1e-9)
    assert sums == approx(exact, rel=0.15)


def test_constant_features_leave_nothing_however_they_round(rng):
    constant = linear_gram(Points(np.full((TILED, 2), 0.1), centre=False))
    other = linear_gram(Points(rng.normal(size=(TILED, 2))))
    assert not compare([(constant, other)], Workers()).varies()[0]


@pytest.mark.parametrize("columns", [1, 3])
def test_a_sentinel_value_costs_the_linear_kernel_no_digits(rng, columns):
    x, y = rng.normal(size=(2, TILED, columns))
    x[5, 0] = 999_999_999
    a, b = (naive.u_centred(side @ side.T) for side in (x, y))
    expected = np.vdot(a, b) / np.sqrt(np.vdot(a, a) * np.vdot(b, b))
    assert hsic_test(x, y, kernel="linear", null="normal").statistic == approx(expected, rel=1e-6)


def test_tile_size_and_threads_change_nothing(rng, monkeypatch):
    x, y = linked(rng, TILED, 4, 3)
    usual = hsic_test(x, y, n_jobs=1)
    monkeypatch.setattr(bands, "HOST_TILE_ROWS", 67)
    other = hsic_test(x, y, n_jobs=3)
    assert (other.hsic, other.pvalue) == approx((usual.hsic, usual.pvalue), rel=1e-9, abs=0)


@pytest.mark.parametrize("shape", [(60, 3, 2), (TILED, 1, 1), (2100, 2, 2)])
def test_units_sides_and_row_order_do_not_matter(rng, shape):
    x, y = linked(rng, *shape)
    order = rng.permutation(len(x))
    usual = hsic_test(x, y, time_series=False)
    other = hsic_test(1e150 * y[order], 1e-150 * x[order], time_series=False)
    assert (other.statistic, other.pvalue) == approx(
        (usual.statistic, usual.pvalue), abs=0, rel=1e-6
    )


def test_frames_series_and_lists_are_arrays(rng):
    x, y = linked(rng, 30, 3, 1)
    usual = hsic_test(x, y).pvalue
    assert hsic_test(pd.DataFrame(x), pd.Series(y[:, 0])).pvalue == approx(usual)
    assert hsic_test(pl.DataFrame(x), y[:, 0].tolist()).pvalue == approx(usual)


@pytest.mark.parametrize("n", [5, 20, TILED])
@pytest.mark.parametrize("null", ["moments", "normal", "permutation"])
def test_a_constant_side_gives_one(rng, n, null):
    result = hsic_test(np.full(n, 0.1), rng.normal(size=(n, 2)), null=null)
    assert (result.statistic, result.pvalue) == (0, 1)


def test_a_flag_whose_median_distance_is_zero(rng):
    flag = np.repeat([1.0, 0.0], [50, 200])[rng.permutation(250)]
    result = hsic_test(flag, flag + rng.normal(size=250))
    assert result.bandwidths[0] == 1 and result.pvalue < 1e-4


def test_omit_drops_the_rows_with_gaps(rng):
    x, y = linked(rng, 30, 2, 2)
    complete = hsic_test(x[2:], y[2:])
    x[0, 1] = y[1, 0] = np.nan
    assert hsic_test(x, y, nan_policy="omit") == complete


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.arange(7), {}, "x has 7 rows and y has 6"),
        ([1, 2, np.nan, 4, 5, 6], {}, "1 missing value"),
        ([1, 2, np.nan, np.nan, np.nan, 6], {"nan_policy": "omit"}, "at least 4 rows"),
        ([1, 2, np.inf, 4, 5, 6], {}, "infinity"),
        (list("aabbcc"), {}, "categorical"),
        (np.zeros((6, 2, 2)), {}, "1-D or 2-D"),
        (np.zeros((6, 0)), {}, "no columns"),
        (np.arange(6), {"bandwidth": 0}, "positive"),
        (np.arange(6), {"bandwidth": np.nan}, "positive"),
        (np.arange(6), {"bandwidth": 1e-200}, "out of all proportion"),
        (np.arange(6), {"bandwidth_scale": -1}, "positive"),
        (np.arange(6), {"kernel": "rbf"}, "kernel must be one of"),
        (np.arange(6), {"kernel": ["linear"] * 3}, "a pair"),
        (np.arange(6), {"null": "gamma"}, "null must be one of"),
        (np.arange(6), {"n_resamples": 0}, "n_resamples"),
        (np.arange(6), {"rng": "seed"}, "rng must be"),
        (np.arange(6), {"time_series": "yes"}, "time_series"),
    ],
)
def test_bad_input_is_refused(x, options, message):
    with pytest.raises(InputError, match=message):
        hsic_test(x, np.arange(6), **options)


@pytest.mark.parametrize(("method", "kernel"), [("hsic", "gaussian"), ("dcor", "distance")])
def test_a_scan_has_the_same_statistic_on_each_pairs_complete_rows(rng, method, kernel):
    table = dict(zip("abc", rng.normal(size=(3, 150)), strict=True))
    table["b"] = np.where(rng.random(150) < 0.2, np.nan, table["b"] + table["a"] ** 2)
    table["level"] = rng.choice(list("uvw"), 150)
    numbers = table | {"level": 1.0 * (table["level"][:, None] == list("uvw"))}
    for row in covary.scan(table, method=method).pairs.iter_rows(named=True):
        alone = hsic_test(numbers[row["x"]], numbers[row["y"]], kernel=kernel, nan_policy="omit")
        assert (row["statistic"], row["n"]) == approx((alone.statistic, alone.n), abs=1e-9)
