"""`explain_hsic`: the orders against naive ones, and what the printout concludes."""

from itertools import permutations

import naive_blocks as naive
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.spatial.distance import squareform

from covary import InputError, explain_hsic, hsic_test


def test_orders_are_the_hsic_of_taylor_terms(rng):
    x, y = rng.normal(size=(40, 50)), rng.normal(size=40)
    t = (naive.distances(x) / naive.median_distance(x)) ** 2
    derivatives = np.exp(-t.mean() / 2) * np.array([-1 / 2, 1 / 4 / 2, -1 / 8 / 6])
    terms = [squareform(c * (t - t.mean()) ** s) for s, c in enumerate(derivatives, 1)]
    expected = [(naive.u_centred(term) * naive.centred(y)).sum() / (40 * 37) for term in terms]
    result = explain_hsic(x, y)
    assert result.orders["contribution"].to_list() == approx(expected, rel=1e-8)
    assert result.orders.select("order_x", "order_y").rows() == [(1, None), (2, None), (3, None)]
    assert result.remainder == approx(hsic_test(x, y).hsic - sum(expected))
    assert result.pvalue == approx(hsic_test(x, y).pvalue)


@pytest.mark.parametrize("kernel", naive.KERNELS)
def test_orders_add_up_for_every_kernel(rng, kernel):
    x, noise = rng.normal(size=(2, 80, 100))
    result = explain_hsic(x, x + noise, kernel=kernel)
    assert abs(result.remainder) < 0.01 * result.hsic
    assert result.orders.sort("contribution").row(-1)[:2] == (1, 1)


def test_a_sum_of_squares_is_of_the_second_order_and_out_of_reach(rng):
    x = rng.normal(size=(100, 400))
    result = explain_hsic(x, (x**2).sum(axis=1))
    assert result.orders.sort("pvalue").select("order_x", "within_reach").row(0) == (2, False)
    assert "can only see covariance" in repr(result)
    assert "squares and products of x" in repr(result).splitlines()[2]


def test_more_rows_bring_the_second_order_within_reach(rng):
    result = explain_hsic(rng.normal(size=(750, 40)), rng.normal(size=750))
    assert result.orders["within_reach"].to_list() == [True, True, False]


def test_effective_dimension_is_a_ratio_of_u_statistics(rng):
    x = rng.normal(size=(7, 30)) + rng.normal(size=(7, 1))
    gaps = np.array([(x[i] - x[j], x[k] - x[m]) for i, j, k, m in permutations(range(7), 4)])
    squared_trace = np.mean(np.prod((gaps**2).sum(axis=2), axis=1))
    trace_of_square = np.mean(np.vecdot(gaps[:, 0], gaps[:, 1]) ** 2)
    found = explain_hsic(x, x[:, 0]).effective_dimensions
    assert found == approx((squared_trace / trace_of_square, 1))


def test_few_columns_and_scattered_distances_are_kept_whole(rng):
    wild = pd.DataFrame(rng.normal(size=(60, 50)) / rng.normal(size=(60, 1)))
    result = explain_hsic(wild, rng.normal(size=(60, 2)))
    assert len(result.orders) == 1 and result.orders[["order_x", "order_y"]].isna().all(axis=None)
    assert result.remainder == 0 and "not split" in repr(result)


def test_a_constant_side_and_bad_orders(rng):
    x = rng.normal(size=(20, 10))
    assert explain_hsic(x, np.ones((20, 10))).orders["pvalue"].min() == 1
    for order in 0, 7, 1.5:
        with pytest.raises(InputError, match="max_order"):
            explain_hsic(x, x, max_order=order)
