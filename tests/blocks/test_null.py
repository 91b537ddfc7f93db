"""The three nulls of `hsic_test`, and the nulls that stand in where the moments do not fit."""

import naive_blocks as naive
import numpy as np
import pytest
from pytest import approx
from scipy.stats import hypergeom, norm

from covary import hsic_test
from covary._blocks import permutation


def test_the_normal_null_is_the_papers(rng):
    result = hsic_test(*rng.normal(size=(2, 50, 10)), null="normal")
    assert result.zscore == approx(50 * result.statistic / 2**0.5)
    assert (result.pvalue, result.null) == (approx(norm.sf(result.zscore)), "normal")


def test_few_rows_are_enumerated(rng):
    x, y = rng.normal(size=(2, 6, 2))
    exact = naive.permutation_pvalue(naive.centred(x), naive.centred(y))
    assert (hsic_test(x, y).pvalue, hsic_test(x, y).null) == (approx(exact), "exact")


@pytest.mark.parametrize("sparse", [False, True])
def test_permutations_agree_with_naive_ones(rng, sparse):
    x, y = rng.normal(size=(2, 30, 2))
    y += 0.3 * x
    x, y = (x > 1, y > 1) if sparse else (x, y)
    orders = [rng.permutation(30) for _ in range(3000)]
    expected = naive.permutation_pvalue(naive.centred(x), naive.centred(y), orders)
    assert hsic_test(x, y, null="permutation").pvalue == approx(expected, abs=0.03)


def test_permutations_in_tiles_where_the_matrices_cannot_be_held(rng, monkeypatch):
    x, y = rng.normal(size=(2, 25, 2))
    held = hsic_test(x, y, null="permutation").pvalue
    monkeypatch.setattr(permutation, "MOST_DISTINCT", 10)
    assert hsic_test(x, y, null="permutation", n_resamples=600).pvalue == approx(held, abs=0.07)


def test_the_observed_order_counts_and_the_seed_decides(rng):
    x, y = rng.normal(size=(2, 40))
    assert hsic_test(x, x, null="permutation", n_resamples=99).pvalue == 0.01
    first, again, other = (hsic_test(x, y, null="permutation", rng=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_moments_agree_with_permutations(rng):
    x, y = rng.normal(size=(2, 80, 3))
    y += 0.18 * x
    fitted, counted = hsic_test(x, y), hsic_test(x, y, null="permutation", n_resamples=50_000)
    assert fitted.null == "moments" and 0.002 < counted.pvalue < 0.2
    assert fitted.pvalue == approx(counted.pvalue, rel=0.2)


def test_two_rare_flags_get_the_exact_tail(rng):
    x, y = np.zeros((2, 1000))
    rows = rng.permutation(1000)
    x[rows[:5]] = y[rows[4:9]] = 1
    assert hsic_test(x, y).pvalue == approx(hypergeom.sf(0, 1000, 5, 5))


def test_one_shared_outlier_is_no_proof(rng):
    x, y = rng.normal(size=(2, 100, 2))
    x[[10, 50], 0] = y[[10, 70], 0] = 1e4
    assert hsic_test(x, y, kernel="distance").pvalue > 0.01


KINDS = {
    "one column": lambda rng: rng.normal(size=(40, 1)),
    "one factor": lambda rng: rng.normal(size=(40, 30)) + rng.normal(size=(40, 1)),
    "heavy tails": lambda rng: rng.normal(size=(40, 30)) / np.sqrt(rng.chisquare(3, (40, 1))),
    "sparse": lambda rng: rng.random((40, 10)) < 0.03,
}


@pytest.mark.parametrize("kind", KINDS)
def test_false_positives(rng, kind):
    make = KINDS[kind]
    pvalues = np.array([hsic_test(make(rng), make(rng)).pvalue for _ in range(1000)])
    assert 0.025 < np.mean(pvalues <= 0.05) < 0.07
    assert np.sum(pvalues <= 0.002) <= 6
