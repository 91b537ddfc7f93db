import numpy as np
import pytest

import covary
from covary._pairs.evidence import information_value, weight_of_evidence


def naive_value(counts):
    shares = counts / counts.sum(axis=0)
    return float((shares[:, 1] - shares[:, 0]) @ weight_of_evidence(counts))


def values(data, **options):
    pairs = covary.scan(data, target="y", **options).pairs
    return dict(pairs.select("x", "information_value").rows())


def test_weights_are_log_ratios_of_shares():
    weights = weight_of_evidence([[6000, 2000], [4000, 8000], [0, 0]])
    assert weights == pytest.approx([np.log(2 / 6), np.log(2), 0], abs=1e-3)


def test_a_class_with_one_outcome_has_a_finite_weight():
    assert np.isfinite(weight_of_evidence([[50, 0], [50, 100]])).all()


@pytest.mark.parametrize(("rows", "levels"), [(300, 25), (3000, 6)])
def test_the_mean_over_shuffles_is_what_is_subtracted(rng, rows, levels):
    x = rng.integers(levels, size=rows)
    y = (rng.random(rows) < 0.1 + 0.7 * (x % 2)).astype(int)

    def table(y):
        return np.bincount(2 * x + y, minlength=2 * levels).reshape(-1, 2)

    by_chance = np.mean([naive_value(table(rng.permutation(y))) for _ in range(2000)])
    subtracted = naive_value(table(y)) - information_value(table(y))
    assert subtracted == pytest.approx(by_chance, rel=0.05)


def test_random_codes_of_many_levels_score_near_zero(rng):
    codes = {f"c{i}": rng.integers(300, size=1000).astype(str) for i in range(60)}
    found = np.array(list(values(codes | {"y": rng.random(1000) < 0.3}).values()))
    assert np.mean(found == 0) > 0.9 and found.mean() < 0.01


def test_a_gap_is_a_class_only_when_asked(rng):
    y = rng.random(2000) < 0.3
    data = {"x": np.where(rng.random(2000) < 0.2 + 0.4 * y, np.nan, rng.random(2000)), "y": y}
    assert values(data)["x"] < 0.02
    assert values(data, missing="category")["x"] == pytest.approx(0.4 * np.log(6), rel=0.25)


def test_an_outcome_that_never_occurs_gives_no_value():
    assert np.isnan(information_value([[5, 0], [7, 0]]))
