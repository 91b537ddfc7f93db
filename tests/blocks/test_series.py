"""Blocks whose rows are in an order."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy.signal import lfilter

from covary import explain_hsic, hsic_test, independence_test
from covary._blocks import spectrum
from covary._blocks.flips import flip_cumulants
from covary._blocks.gram import kernel_gram
from covary._blocks.memory_check import memory_pvalue
from covary._blocks.points import Points
from covary._workers import Workers

both_tests = pytest.mark.parametrize("test", [hsic_test, independence_test])
TIME = np.arange(120)[:, None]
KINDS = {
    "walks": lambda e: e.cumsum(axis=0),
    "AR(1)": lambda e: lfilter([1], [1, -0.9], e, axis=0),
    "trends": lambda e: e + TIME / 30,
    "seasons": lambda e: e + 2 * np.sin(TIME * np.pi / 6),
}


@pytest.mark.parametrize(("test", "runs"), [(hsic_test, 40), (independence_test, 10)])
def test_unrelated_series_are_not_dependent(rng, test, runs):
    draws = [(make, e) for make in KINDS.values() for e in rng.normal(size=(runs, 2, 120, 3))]
    results = [test(make(x), make(y)) for make, (x, y) in draws]
    assert np.mean([result.plain_pvalue <= 0.05 for result in results]) > 0.9
    assert np.mean([result.pvalue <= 0.05 for result in results]) <= 0.075


@both_tests
def test_faint_memory_in_many_columns_is_noticed(rng, test):
    x, y = lfilter([1], [1, -0.2], rng.normal(size=(2, 120, 150)), axis=1)
    result = test(x, y)
    assert result.time_series and result.plain_pvalue < 1e-4 and result.pvalue > 0.01
    assert "but not as series" in result.note and "time_series=False" in repr(result)


@both_tests
@pytest.mark.parametrize("n", [200, 900])
def test_walks_with_linked_steps_are_found(rng, test, n):
    x, noise = rng.normal(size=(2, n, 2))
    assert test(x.cumsum(axis=0), (x**2 - 1 + noise).cumsum(axis=0)).pvalue < 1e-4


@both_tests
def test_with_one_serial_side_the_test_is_the_plain_one(rng, test):
    x, y = rng.normal(size=(2, 150, 3))
    result, plain = test(x.cumsum(axis=0), y), test(x.cumsum(axis=0), y, time_series=False)
    assert (result.pvalue, result.time_series, result.note) == (plain.pvalue, False, None)
    assert test(x, y, time_series=True).time_series


@both_tests
def test_sorting_or_grouping_by_a_column_loses_nothing(rng, test):
    x, y = rng.normal(size=(2, 200, 30))
    x[:, 7] = 4 * np.sort(x[:, 7])
    assert not test(x, y + x[:, 7:8] / 8).time_series
    x[:, 7] = np.repeat([0, 5], 100)
    assert test(x, y + x[:, 7:8] / 5).pvalue < 1e-20


@both_tests
def test_penguins_stay_dependent_without_their_species(examples, test):
    table = pl.read_csv(examples / "penguins.csv", null_values="NA").select(pl.selectors.numeric())
    assert test(table[:, :2], table[:, 2:4], nan_policy="omit").pvalue < 1e-6


@both_tests
def test_groups_without_labels_keep_the_plain_test_but_regimes_do_not(rng, test):
    means, noise = 2 * rng.normal(size=(2, 3, 10)), rng.normal(size=(2, 60, 10))
    grouped = test(*(means[:, np.arange(60) // 20] + noise))
    assert not grouped.time_series and grouped.pvalue < 1e-6
    x, y = (
        own[np.searchsorted(cuts, np.arange(60))]
        for own, cuts in zip(means, ([15, 35], [24, 47]), strict=True)
    )
    regimes = test(x + noise[0], y + noise[1])
    assert regimes.plain_pvalue < 1e-4 and regimes.pvalue > 0.05


def test_the_statistic_and_the_other_nulls_stay_as_defined(rng):
    x, y = rng.normal(size=(2, 120, 3)).cumsum(axis=1)
    assert hsic_test(x, y).statistic == hsic_test(x, y, time_series=False).statistic
    for null in "normal", "permutation":
        result = hsic_test(x, y, null=null, n_resamples=99)
        assert result.pvalue == hsic_test(x, y, null=null, n_resamples=99, time_series=False).pvalue
        assert not result.time_series and "but not as series" in result.note


def test_orders_allow_for_series(rng):
    x, y = rng.normal(size=(2, 120, 40)).cumsum(axis=1)
    assert explain_hsic(x, y, time_series=False).orders["pvalue"].min() < 1e-10
    result = explain_hsic(x, y)
    assert result.orders["pvalue"].min() > 0.01 and result.pvalue == approx(hsic_test(x, y).pvalue)


def test_cumulants_against_every_choice_of_signs(rng):
    h = rng.normal(size=(8, 8))
    h += h.T
    signs = np.array(list(product([-1, 1], repeat=8)))
    statistics = np.einsum("ki,ij,kj->k", signs, h, signs) - h.trace()
    second, third, fourth = flip_cumulants(h)
    assert (second, third) == approx((np.mean(statistics**2), np.mean(statistics**3)))
    assert fourth == approx(np.mean(statistics**4) - 3 * second**2)


def test_leading_features_stand_in_for_the_whole_kernel(rng, monkeypatch):
    x, y = lfilter([1], [1, -0.5], rng.normal(size=(2, 600, 2)), axis=1)
    pairs = [tuple(kernel_gram(Points(side), "gaussian", 2.0) for side in (x, y + 0.15 * x))]
    whole = spectrum.spectral_pvalues(pairs, Workers())
    monkeypatch.setattr(spectrum, "WHOLE_ROWS", 100)
    assert np.log(spectrum.spectral_pvalues(pairs, Workers())) == approx(np.log(whole), rel=0.1)


@pytest.mark.parametrize("make", [np.asarray, lambda z: 1.0 * (z > 2), lambda z: z + z[:1]])
def test_the_check_seldom_fires_on_exchangeable_rows(rng, make):
    pvalues = np.array([memory_pvalue([make(z)]) for z in rng.normal(size=(400, 20, 100))])
    assert np.mean(pvalues < 0.1) < 0.15 and np.mean(pvalues < 0.005) < 0.015


@pytest.mark.parametrize("test", [hsic_test, independence_test])
@pytest.mark.parametrize(("rows", "length"), [(120, 4), (120, 8), (1000, 8)])
@pytest.mark.parametrize("amounts", [False, True])
def test_one_burst_that_meets_another_is_one_event(rng, test, rows, length, amounts):
    both = np.zeros((2, rows))
    both[:, 50 : 50 + length] = rng.exponential(size=(2, length)) if amounts else 1
    assert test(*both, time_series=False).pvalue < 0.01
    assert test(*both).pvalue > 0.5 / rows


@pytest.mark.parametrize("window", [4, 20])
@pytest.mark.parametrize("sparse", [False, True])
def test_wide_blocks_of_moving_sums_are_not_dependent(rng, window, sparse):
    def block():
        events = rng.random((150, 200)) < 0.01 if sparse else rng.normal(size=(150, 200))
        return lfilter(np.ones(window), 1, events, axis=0)[30:]

    assert np.mean([hsic_test(block(), block()).pvalue < 0.05 for _ in range(60)]) <= 0.1


def test_groups_with_a_shuffled_part_are_not_series(rng):
    group = np.append(np.repeat(np.arange(4), 16), rng.integers(4, size=20))
    genes = rng.normal(size=(4, 50))[group] + rng.normal(size=(84, 50))
    result = independence_test(genes, np.array(list("abcd"))[group])
    assert not result.time_series and result.pvalue < 1e-15
