import naive
import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats

from covary._stats.combine import combine
from covary._stats.corrections import adjust
from covary._stats.grouped_sums import matrix_sums, u_centre
from covary._stats.moments import permutation_null
from covary._stats.tail import upper_tail


@pytest.mark.parametrize("draw", ["normal", "exponential", "poisson"])
def test_moments_equal_those_of_all_permutations(rng, draw):
    x, y = (getattr(rng, draw)(size=(8, 3)) * 1.0 for _ in "xy")
    every = naive.all_statistics(naive.u_centred(x @ x.T), naive.u_centred(y @ y.T))
    null = permutation_null(matrix_sums(u_centre(x @ x.T)), matrix_sums(u_centre(y @ y.T)), 8)
    assert every.mean() == approx(0, abs=1e-9)
    assert null == approx((every.std(), stats.skew(every), stats.kurtosis(every)), rel=1e-9)


@pytest.mark.parametrize(("dof", "normal"), [(1, 0.01), (1, 0.5), (4, 0.3), (60, 0.01), (900, 0.6)])
@pytest.mark.parametrize("z", [-0.5, 0, 2, 5, 12])
def test_tail_matches_the_curve_that_it_fits(dof, normal, z):
    a = np.sqrt((1 - normal) / (2 * dof))
    exact, _ = integrate.quad(
        lambda w: stats.norm.pdf(w) * stats.chi2.sf((z - np.sqrt(normal) * w) / a + dof, dof),
        *(-10, 20),
        epsabs=0,
        epsrel=1e-5,
        limit=200,
    )
    assert 0.93 < upper_tail(z, 8 * a**3 * dof, 48 * a**4 * dof) / exact < 1.12


def test_tail_is_a_falling_probability_for_any_moments(rng):
    z = np.linspace(-30, 60, 901)
    for g, e in zip(rng.normal(0, 3, 300), rng.standard_cauchy(300) * 3, strict=True):
        p = upper_tail(z, g, e)
        assert np.all((p > 0) & (p <= 1))
        assert np.all(np.diff(p) < 2e-3)


def test_tail_becomes_the_normal_one():
    z = np.array([-1.0, 1, 3, 5])
    assert upper_tail(z, 0, 0) == approx(stats.norm.sf(z), rel=0.005)


def test_copies_of_one_test_combine_to_itself(rng):
    p = rng.random(50)
    assert combine(np.tile(p[:, None], 3), [1, 2, 3], variety=0) == approx(p)


def test_combining_independent_tests_holds_the_level(rng):
    combined = combine(rng.random((400_000, 5)), np.ones(5))
    assert 0.9 < np.mean(combined <= 0.05) / 0.05 < 1.03
    assert 0.8 < np.mean(combined <= 0.001) / 0.001 < 1.15


@pytest.mark.parametrize("correction", ["bh", "by"])
def test_false_discovery_corrections_equal_scipy(rng, correction):
    p = rng.random(200) ** 4
    adjusted = adjust(np.append(p, np.nan), correction)
    assert adjusted[:-1] == approx(stats.false_discovery_control(p, method=correction))
    assert np.isnan(adjusted[-1])


def test_holm():
    assert adjust(np.array([0.04, 0.01, 0.03, 0.5]), "holm") == approx([0.09, 0.04, 0.09, 0.5])


def test_the_tail_is_one_at_the_least_possible_value(rng):
    dims = rng.uniform(1, 1000, 5000)
    assert (upper_tail(-np.sqrt(dims / 2), np.sqrt(8 / dims), 12 / dims) > 0.99).all()
