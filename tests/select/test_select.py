import json
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy.stats import rankdata

import covary
from covary._cli.app import main
from covary._select.additive import Basis
from covary._select.screen import Screen


def table(x, y, **more):
    return {f"x{i}": column for i, column in enumerate(x)} | more | {"y": y}


def chosen(data, **options):
    return covary.select(data, target="y", **options).features


def test_a_line_a_u_and_a_sine_are_found_without_their_twins(rng):
    x = rng.uniform(-1, 1, (100, 1000))
    copies = {f"copy{i}": x[0] + 0.05 * rng.normal(size=1000) for i in range(5)}
    y = 2 * x[0] + 2 * x[1] ** 2 + 0.7 * np.sin(2 * np.pi * x[2]) + rng.normal(size=1000)
    result = covary.select(table(x, y, **copies), target="y")
    first = result.steps.row(0, named=True)
    assert {first["feature"], *first["stands_in_for"]} == {"x0", *copies}
    assert sorted(result.features[1:]) == ["x1", "x2"]
    assert "nothing left is significant" in result.stopped
    assert result.steps["explained"][-1] == pytest.approx(1 - 1 / y.var(), abs=0.04)


def test_noise_seldom_gets_a_feature(rng):
    runs = [chosen(table(rng.normal(size=(20, 100)), rng.normal(size=100))) for _ in range(200)]
    assert 2 <= sum(map(bool, runs)) <= 18


@pytest.mark.parametrize("kind", ["number", "flag", "classes"])
def test_twins_and_noise_seldom_follow_the_true_feature(rng, kind):
    def extra():
        x = rng.normal(size=(10, 400))
        signal = np.sin(2 * x[0]) + 0.3 * (1 + abs(x[0])) * rng.normal(size=400)
        y = {"number": signal, "flag": signal > 0, "classes": np.digitize(signal, [-0.5, 0.5])}
        twins = {"near": x[0] + 0.3 * x[1], "size": abs(x[0]), "exp": np.exp(x[0])}
        return len(chosen(table(x, y[kind], **twins))) > 1

    assert sum(extra() for _ in range(60)) <= 8


@pytest.mark.parametrize("kind", ["claims", "flag", "fees"])
def test_columns_of_mostly_zeros_seldom_follow_the_true_feature(rng, kind):
    def amounts(share, shape=1000):
        return rng.exponential(size=shape) * (rng.random(shape) < share)

    def extra():
        z, noise = rng.normal(size=(2, 1000))
        y = {"claims": amounts(0.2 * np.exp(z)), "flag": 3 * z > noise, "fees": z + amounts(0.1)}
        return len(chosen(table(amounts(0.05, (6, 1000)), y[kind], z=z, hinge=z.clip(0)))) > 1

    assert sum(extra() for _ in range(25)) <= 4


@pytest.mark.parametrize("side", [1, -1, 0])
def test_a_column_of_mostly_zeros_that_adds_something_is_taken(rng, side):
    z, noise, amount = rng.normal(size=(3, 1000))
    rare = (side * abs(amount) if side else amount) * (rng.random(1000) < 0.1)
    assert chosen({"z": z, "rare": rare, "y": 2 * z + 1.5 * rare + noise}) == ["z", "rare"]


@pytest.mark.parametrize("blur", [0, 1e-3])
def test_a_curve_in_a_chosen_column_adds_nothing(rng, blur):
    for _ in range(5):
        x, z, noise, *errors = rng.normal(size=(6, 5000))
        curves = zip("abc", (np.exp(x), x**3, np.cos(x)), errors, strict=True)
        data = {name: curve + blur * error for name, curve, error in curves} | {"x": x, "z": z}
        assert len(chosen(data | {"y": z + np.sin(3 * x) + noise})) == 2


def test_the_screen_agrees_with_least_squares(rng):
    x = rng.normal(size=(4, 600))
    x[1] += x[0]
    x[2, :90] = np.nan
    coded = covary.scan(table(x[:3], rng.integers(5, size=600).astype(str)))._table
    terms = Basis(600).new_directions(x[0] ** np.arange(1, 3)[:, None])
    basis, screen = Basis(600).extended(terms), Screen(coded, 1).without(terms)
    (response,) = basis.new_directions((np.sin(x[1]) + np.isnan(x[2]) + x[3])[None])
    explained = screen.shares(response[None]).explained[..., 0]

    def naive(features):
        design = np.vstack([np.ones(600), terms, features]).T
        return np.sum((design @ np.linalg.lstsq(design, response)[0]) ** 2)

    ranks = rankdata(coded.column(1)) / 300 - 1
    assert explained[1, 3] == pytest.approx(naive(ranks ** np.arange(1, 9)[:, None]), rel=0.01)
    gappy = [screen.first_feature(2), np.isnan(x[2])]
    assert explained[2, 1] == pytest.approx(naive(gappy), rel=0.01)
    assert explained[3, -1] == pytest.approx(naive(np.eye(5)[coded.column(3)].T), rel=0.01)


def test_a_feature_that_acts_only_through_a_product_is_found(rng):
    x = rng.normal(size=(30, 2000))
    y = x[0] + 1.5 * x[0] * x[1] + rng.normal(size=2000) > 0
    steps = covary.select(table(x, y), target="y").steps
    assert steps.select("feature", "note").rows() == [("x0", None), ("x1", "acts together with x0")]


def test_a_close_relative_that_adds_something_is_taken(rng):
    a, error, noise = rng.normal(size=(3, 2000))
    b = a + 0.2 * error
    assert sorted(chosen({"a": a, "b": b, "y": 6 * a - 5 * b + noise})) == ["a", "b"]


def test_gaps_levels_and_dates_carry_signal(rng):
    level, gap, day = rng.integers(40, size=3000), rng.random(3000) < 0.3, rng.random(3000)
    y = rng.normal(size=40)[level] + gap + 2 * day + rng.normal(size=3000)
    more = {
        "level": level.astype(str),
        "gappy": np.where(gap, np.nan, rng.normal(size=3000)),
        "day": np.datetime64("2020-01-01") + (999 * day).astype(int),
        "code": rng.integers(500, size=3000).astype(str),
    }
    assert sorted(chosen(table(rng.normal(size=(5, 3000)), y, **more))) == ["day", "gappy", "level"]


def test_numbered_classes_are_read_as_classes_but_a_rating_is_not(rng):
    x = rng.normal(size=(6, 600))
    labels = np.array([2, 5, 0, 3, 4, 1])[(x + 0.3 * rng.normal(size=x.shape)).argmax(axis=0)]
    rating = np.rint(x[0] + x[1] + x[2]).clip(-3, 3)
    assert "read as classes" in covary.select(table(x, labels), target="y").notices[0]
    assert not covary.select(table(x, rating), target="y").notices
    assert not covary.select(table(x, labels), target="y", types={"y": "numeric"}).notices


@pytest.mark.parametrize("rows", [4, 9, 30, 200])
def test_k_is_met_however_little_is_left(rng, rows):
    x = rng.normal(size=(40, rows))
    for y in (x[0], x[0] > np.median(x[0]), rng.normal(size=rows)):
        assert len(set(chosen(table(x, y), k=25))) == 25


def test_k_beyond_the_candidates_takes_them_all_with_copies_last(rng):
    x = rng.normal(size=(4, 300))
    result = covary.select(table(x, x[0] + x[1] / 9, copy=x[0], flat=[1] * 300), target="y", k=9)
    assert len(result.features) == 5 and result.features[-1] == "copy"
    assert result.stopped.startswith("no candidate is left")
    assert result.skipped == {"flat": "constant"}


def test_a_leak_is_noted_and_ends_the_search(rng):
    x = rng.normal(size=(3, 300))
    result = covary.select(table(x, 3 * x[1]), target="y")
    assert result.steps.select("feature", "note").rows() == [("x1", "possible leak")]
    assert result.stopped == "the chosen columns determine the target"


@pytest.mark.parametrize("target", ["species", "body_mass_g", "bill_length_mm", "sex"])
def test_a_grouped_table_is_no_series(examples, target):
    path = examples / "penguins.csv"
    auto, plain = (covary.select(path, target=target, time_series=t) for t in ("auto", False))
    assert auto.features == plain.features and not auto.time_series


def test_infinities_and_extremes_are_ranked(rng):
    x = rng.normal(size=(3, 300))
    wild = {"ends": np.where(abs(x[0]) > 1.2, x[0] * np.inf, x[0]), "huge": 1e307 * x[1]}
    assert sorted(chosen(wild | {"y": x.sum(axis=0)})) == ["ends", "huge"]


def test_rows_without_a_target_are_left_out(rng):
    x = rng.normal(size=(3, 300))
    result = covary.select(table(x, np.where(x[2] > 1, np.nan, x[0] + x[1])), target="y")
    assert result.n_rows == np.sum(x[2] <= 1) and sorted(result.features) == ["x0", "x1"]


def test_units_row_order_and_threads_do_not_matter(rng):
    x = rng.normal(size=(90, 12_000))
    y = x[0] + x[1] ** 2 / 2 + x[2] / 4 + rng.normal(size=12_000)
    order = rng.permutation(12_000)
    plain = covary.select(table(x, y), target="y", k=4, n_jobs=1).steps
    other = covary.select(table(1e9 * x[:, order], 5 - y[order]), target="y", k=4, n_jobs=2).steps
    assert plain["feature"].equals(other["feature"])
    assert plain["gain"].to_list() == pytest.approx(other["gain"].to_list(), abs=1e-4)


@pytest.mark.parametrize("signal", [0, 1])
def test_pandas_gets_pandas_and_every_view_works(rng, signal):
    x = rng.normal(size=(3, 300))
    result = covary.select(pd.DataFrame(table(x[:2], signal * x[0] + x[2])), target="y")
    assert result.steps["stands_in_for"].tolist() == [[]] * signal
    assert result.stopped in repr(result) and "Chosen features" in result.to_html()


def test_steps_past_the_stop_are_grey(rng):
    x = rng.normal(size=(3, 300))
    bars = covary.select(table(x[:2], x[0] + x[2]), target="y", k=2).plot(ax=Figure().subplots())
    assert bars.patches[0].get_facecolor() != bars.patches[1].get_facecolor()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "yy"}, "Did you mean 'y'"),
        ({"target": None}, "needs a target"),
        ({"target": "flat"}, "cannot be tested .constant"),
        ({"target": "empty"}, "cannot be tested .empty"),
        ({"target": "y", "k": 0}, "k must be"),
        ({"target": "y", "alpha": 5}, "alpha must"),
        ({"target": "y", "time_series": "yes"}, "time_series must"),
    ],
)
def test_bad_input_is_named(rng, options, message):
    data = table(rng.normal(size=(2, 20)), rng.normal(size=20), flat=[1] * 20, empty=[None] * 20)
    with pytest.raises(covary.InputError, match=message):
        covary.select(data, **options)


def test_the_command_prints_each_format(rng, tmp_path, monkeypatch, capsys):
    x, path = rng.normal(size=(3, 200)), tmp_path / "table.csv"
    pl.DataFrame(table(x[:2], x[0] + x[2], **{"[b]": x[0], "c": x[0]})).write_csv(path)

    def run(*flags):
        monkeypatch.setattr(sys, "argv", ["covary", "select", str(path), "--target", "y", *flags])
        with pytest.raises(SystemExit, match="0"):
            main()
        return capsys.readouterr().out

    assert "stands in for [b], c" in run()
    assert "Rows remember their past" in run("--time-series", "true")
    assert run("--format", "csv").splitlines()[1].endswith(",[b]; c,")
    assert [step["feature"] for step in json.loads(run("-k", "2", "--format", "json"))] == [
        "x0",
        "x1",
    ]
