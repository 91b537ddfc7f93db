import naive
import numpy as np
import pytest
from pytest import approx
from scipy import stats

import covary

PUBLISHED = np.array(
    [[0, 0, 30, 177], [207, 417, 240, 0], [865, 0, 0, 0], [196, 406, 254, 0], [0, 0, 30, 178]]
)


def test_published_example():
    result = covary.chi2_test(*naive.rows_of(PUBLISHED))
    assert result.statistic == approx(4088.006631, abs=5e-7)
    assert result.dof == 12
    assert result.threshold == approx(21.02606982, abs=5e-9)
    assert result.ratio == approx(194.4256186, abs=5e-8)
    assert result.note is None
    assert np.array_equal(result.table, PUBLISHED)
    assert "Dependent" in repr(result)


def test_the_published_design_finds_the_square_that_correlation_misses(rng):
    x, t = rng.integers(-100, 101, (2, 3000))
    pairs = covary.scan({"X": x, "Y": 10 * x + 20, "Z": x**2, "T": t}, method="chi2").pairs
    by_pair = {row["x"] + row["y"]: row for row in pairs.to_dicts()}
    assert by_pair["XZ"]["dof"] == 12
    assert by_pair["XZ"]["ratio"] > 150
    assert abs(by_pair["XZ"]["correlation"]) < 0.05
    assert all(by_pair[pair]["ratio"] < 1 for pair in ("XT", "YT", "ZT"))


def test_equals_scipy_on_random_tables(rng):
    for _ in range(30):
        table = rng.poisson(60, rng.integers(2, 7, 2))
        ours = covary.chi2_test(*naive.rows_of(table))
        theirs = stats.chi2_contingency(table, correction=False)
        assert (ours.statistic, ours.dof) == approx((theirs.statistic, theirs.dof), rel=1e-9)
        assert ours.pvalue == approx(theirs.pvalue, rel=1e-9)
        assert ours.expected == approx(theirs.expected_freq)
        assert np.sum(ours.residuals**2) == approx(ours.statistic)


@pytest.mark.parametrize("factor", [0.5, 1, 3])
def test_classes_are_rounded_z_scores(rng, factor):
    x, y = rng.exponential(size=(2, 500))
    classes = [np.round((v - v.mean()) / v.std(ddof=1) * factor) for v in (x, y)]
    table = stats.contingency.crosstab(*classes).count
    assert np.array_equal(covary.chi2_test(x, y, factor=factor).table, table)


def test_quantile_and_uniform_classes(rng):
    x, y = rng.normal(size=(2, 400))
    assert list(covary.chi2_test(x, y, binning="quantile", bins=4).table.sum(axis=1)) == [100] * 4
    uniform = covary.chi2_test(x, y, binning="uniform", bins=4).table
    assert np.array_equal(uniform, np.histogram2d(x, y, 4)[0])


def test_small_expected_counts_get_an_exact_tail_and_a_note():
    table = np.array([[991, 4], [4, 1]])
    result = covary.chi2_test(*naive.rows_of(table))
    assert result.statistic > 30
    assert result.pvalue == approx(naive.two_by_two_pvalue(table))
    assert "exact" in result.note


def test_omitted_rows_do_not_shape_the_classes(rng):
    x, y = rng.normal(size=(2, 200))
    omitted = covary.chi2_test([*x, 1e6], [*y, None], nan_policy="omit")
    assert omitted.statistic == covary.chi2_test(x, y).statistic


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([1, 2, 3, 4, None], {}, "x has 1 missing value"),
        ([1, 2, 3, 4, np.inf], {}, "infinity"),
        ([1, 2, 3], {}, "same length"),
        ([1] * 5, {}, "constant"),
        ([[1, 2]] * 5, {}, "one column"),
        ([1, 2, 3, 4, 5], {"factor": 0}, "factor"),
        ([1, 2, 3, 4, 5], {"bins": 3}, "bins needs binning"),
    ],
)
def test_bad_input(x, options, message):
    with pytest.raises(covary.InputError, match=message):
        covary.chi2_test(x, [5, 3, 4, 1, 2], **options)
