"""`independence_test` given controls."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import covary
from covary import InputError, independence_test
from covary._adjust.controls import Controls
from covary._blocks import given
from covary._blocks.gram import linear_gram
from covary._blocks.points import Points


def children(rng, z, p=5):
    """Columns whose mean and spread both follow z."""
    return np.sin(2 * z + rng.normal(size=p)) + np.exp(z / 2) * rng.normal(size=(len(z), p)) / 2


def test_centring_is_the_projection_that_leaves_no_diagonal_and_no_cell_sum(rng):
    cells, x = np.repeat(np.arange(3), [4, 5, 6]), rng.normal(size=(15, 3))
    rules = [np.diag(row) for row in np.eye(15)]
    rules += [np.outer(row, cells == cell) for row in np.eye(15) for cell in range(3)]
    design = np.array([(rule + rule.T).ravel() for rule in rules]).T
    kernel = (x @ x.T).ravel()
    expected = kernel - design @ np.linalg.lstsq(design, kernel)[0]
    piece = given._Piece(Controls(cells, np.zeros((0, 15))))
    found = piece.centred(np.arange(15), linear_gram(Points(x)))
    assert found.ravel() == approx(expected, abs=1e-3)


def test_children_of_one_cause_are_independent_given_it(rng):
    pvalues = []
    for z in rng.normal(size=(30, 120, 1)):
        x, y = children(rng, z), children(rng, z)
        pvalues.append(independence_test(x, y, given=z, n_jobs=1).pvalue)
    assert independence_test(x, y).pvalue < 1e-6
    assert np.mean(np.array(pvalues) <= 0.05) <= 0.1 and 0.25 < np.nanmedian(pvalues) < 0.8


@pytest.mark.parametrize("piece_rows", [2000, 150])
def test_a_thinly_spread_link_survives_the_controls(rng, monkeypatch, piece_rows):
    monkeypatch.setattr(given, "PIECE_ROWS", piece_rows)
    z, (e, f) = rng.normal(size=(300, 1)), rng.normal(size=(2, 300, 60))
    result = independence_test(e + z**2, f + 0.3 * e + np.abs(z), given=z)
    assert result.pvalue < 1e-5 and result.views["view"][0] in ("order 1", "joint")
    assert independence_test(e + z**2, f + np.abs(z), given=z).pvalue > 0.01


def test_the_order_of_the_rows_does_not_matter(rng):
    z, rows = rng.normal(size=(300, 1)), rng.permutation(300)
    x, y = children(rng, z), children(rng, z)
    usual = independence_test(x, y, given=z, time_series=False)
    shuffled = independence_test(x[rows], y[rows], given=z[rows], time_series=False)
    assert shuffled.pvalue == approx(usual.pvalue, rel=0.02)


def test_one_pair_is_the_scans_test(rng):
    z = rng.normal(size=(200, 1))
    x, y = children(rng, z, 2).T
    scanned = covary.scan({"x": x, "y": y, "z": z[:, 0]}, given="z").pairs["pvalue"][0]
    assert independence_test(x, y, given=z).pvalue == approx(scanned, rel=1e-4)


def test_penguins_given_species(examples):
    table = pl.read_csv(examples / "penguins.csv", null_values="NA")
    bills, body = table.select("^bill.*$"), table.select("^(flipper|body).*$")
    result = independence_test(bills, body, given=table["species"], nan_policy="omit")
    assert result.pvalue < 1e-10 and "given 'species'" in repr(result)
    assert independence_test(bills, table["island"], nan_policy="omit").pvalue < 1e-10
    islands = independence_test(bills, table["island"], given=table["species"], nan_policy="omit")
    assert islands.pvalue > 0.01


def test_a_side_that_the_controls_determine(rng):
    z, x = rng.normal(size=(100, 2)), rng.normal(size=(100, 3))
    result = independence_test(x + z[:, :1], z, given=z)
    assert result.pvalue == 1 and "the controls determine it" in result.notices[0]
    level = rng.choice(list("abc"), 100)
    result = independence_test(x + (level == "a")[:, None], level, given=level)
    assert result.pvalue == 1 and "determine" in result.note


@pytest.mark.parametrize("levels", [36, 40])
def test_controls_that_use_up_the_rows_give_no_pvalue(rng, levels):
    x, y = rng.normal(size=(2, 40, 3))
    result = independence_test(x, y, given=np.minimum(np.arange(40), levels).astype(str))
    assert np.isnan(result.pvalue) and "use up the rows" in result.note
    assert "No p-value" in repr(result) and result.to_html()


def test_controls_that_cannot_be_fitted_prove_nothing(rng):
    z = rng.normal(size=(300, 2))
    x, y = np.sin(5 * z.sum(axis=1))[:, None] + rng.normal(size=(2, 300, 4)) / 20
    result = independence_test(x, y, given=z)
    assert np.isnan(result.pvalue) and "cannot be fitted" in result.note


@pytest.mark.parametrize("piece_rows", [2000, 151])
def test_series_given_a_series(rng, monkeypatch, piece_rows):
    monkeypatch.setattr(given, "PIECE_ROWS", piece_rows)
    z, (x, y) = (
        rng.normal(size=(301, 1)).cumsum(axis=0),
        rng.normal(size=(2, 301, 3)).cumsum(axis=1),
    )
    unrelated = independence_test(x + z, y + z, given=z)
    assert unrelated.time_series and unrelated.pvalue > 0.01
    assert independence_test(x + z, x + y + z, given=z).pvalue < 1e-6


def test_controls_need_the_same_complete_rows(rng):
    x, y = rng.normal(size=(2, 30, 2))
    with pytest.raises(InputError, match="given has 29"):
        independence_test(x, y, given=np.arange(29))
    z = np.append(np.nan, rng.normal(size=29))
    with pytest.raises(InputError, match="given has 1 missing value"):
        independence_test(x, y, given=z)
    assert independence_test(x, y, given=z, nan_policy="omit").n == 29


def test_a_jump_that_the_blocks_share_is_no_link(rng):
    for _ in range(15):
        z = rng.normal(size=(300, 1))
        x, y = np.sign(z) + 0.001 * rng.normal(size=(2, 300, 3))
        assert not independence_test(x, y, given=z).pvalue < 0.01
