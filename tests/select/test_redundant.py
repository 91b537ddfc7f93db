import numpy as np
import pytest

import covary
from covary._select.determination import counted_pairs, determination


def sets(data, **options):
    return {found.keeper: set(found.columns) for found in covary.scan(data, **options).redundant()}


@pytest.mark.parametrize("options", [{}, {"target": "y"}, {"top": 1}, {"method": "chi2"}])
def test_the_keeper_is_the_column_that_determines(rng, options):
    x, y, other = rng.normal(size=(3, 1000))
    data = {"square": x**2, "size": abs(x), "x": x, "other": other, "y": y}
    assert sets(data, **options) == {"x": {"x", "square", "size"}}


def test_sets_do_not_chain(rng):
    steps = [rng.normal(size=5000)]
    for _ in range(8):
        steps.append(0.94 * steps[-1] + 0.34 * rng.normal(size=5000))
    found = sets({str(i): step for i, step in enumerate(steps)})
    assert len(found) >= 2
    assert all(abs(int(name) - int(keeper)) <= 1 for keeper in found for name in found[keeper])


def test_a_ring_is_strong_but_repeats_nothing(rng):
    angle = rng.uniform(0, 2 * np.pi, 1000)
    assert sets({"x": np.cos(angle), "y": np.sin(angle)}) == {}


def test_a_key_does_not_stand_for_what_is_known_of_it(rng):
    customer = rng.integers(100, size=3000)
    data = {"customer": customer.astype(str), "renamed": [f"c{c}" for c in customer]}
    data |= {name: rng.normal(size=100)[customer] for name in ("height", "income")}
    assert sets(data) == {"customer": {"customer", "renamed"}}


def test_the_fuller_twin_is_kept(rng):
    x = rng.normal(size=500)
    assert list(sets({"gappy": np.where(rng.random(500) < 0.3, np.nan, x), "full": x})) == ["full"]


def test_the_twin_nearer_the_target_is_kept(rng):
    x, error, noise = rng.normal(size=(3, 3000))
    data = {"rough": x + 0.35 * error, "x": x, "y": x + noise}
    assert sets(data, target="y") == {"x": {"rough", "x"}}


def test_hundreds_of_copies_make_one_set(rng):
    copies = rng.normal(size=(200, 1)) + 0.05 * rng.normal(size=(200, 150))
    assert [len(columns) for columns in sets(copies).values()] == [150]


def test_determination_of_a_category_is_goodman_and_kruskals_tau(rng):
    x = rng.integers(6, size=20_000)
    y = np.where(rng.random(len(x)) < 0.7, x % 3, rng.integers(3, size=len(x)))
    table = covary.scan({"x": x.astype(str), "y": y.astype(str)})._table
    joint = np.bincount(3 * x + y).reshape(6, 3) / len(x)
    guessed = np.sum(joint.sum(axis=0) ** 2)
    tau = (np.sum(joint**2 / joint.sum(axis=1, keepdims=True)) - guessed) / (1 - guessed)
    (counted,) = counted_pairs(table, np.array([0]), np.array([1]))
    assert determination(counted)[0] == pytest.approx(np.sqrt(tau), abs=1e-3)


def test_a_leak_determines_the_target_and_not_the_reverse(rng):
    y, noise = rng.normal(size=(2, 1000))
    data = {"copy": np.exp(y), "square": y**2, "honest": y + noise, "y": y}
    assert covary.scan(data, target="y").leaks == ("copy",)


def test_gaps_and_thresholds_leak_a_rare_outcome(rng):
    days, amount, noise = rng.normal(size=(3, 5000))
    y = days > 2.5
    data = {"days": days, "recovered": np.where(y, amount, np.nan), "honest": y + noise, "y": y}
    assert covary.scan(data, target="y").leaks == ("days", "recovered")


def test_chance_on_few_rows_is_no_leak(rng):
    assert covary.scan(rng.integers(2, size=(8, 600)), target="x0").leaks == ()
