import sys

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import covary

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_the_map_holds_each_significant_strength(penguins):
    ax = penguins.plot()
    names, drawn = labels(ax.yaxis), ax.images[-1].get_array()
    for row in penguins.pairs.rows(named=True):
        cell = drawn[names.index(row["x"]), names.index(row["y"])]
        assert cell == row["strength"] if row["shape"] else cell is np.ma.masked


def test_a_target_draws_ranked_bars_on_the_given_axes(credit):
    ax = Figure().subplots()
    assert credit.plot(ax=ax) is ax
    assert [bar.get_width() for bar in ax.patches] == credit.pairs["strength"].to_list()
    assert not pyplot.get_fignums()


def test_a_pair_shows_all_its_rows_with_x_across(penguins):
    ax = penguins.plot_pair("body_mass_g", "species")
    assert sum(int(text.get_text()) for text in ax.texts) == 342
    assert labels(ax.yaxis) == ["Adelie", "Chinstrap", "Gentoo"]
    assert ax.get_xlabel().startswith("body_mass_g")
    with pytest.raises(covary.InputError, match="Did you mean 'species'"):
        penguins.plot_pair("specis", "sex")


def test_a_feature_of_a_two_valued_target_shows_its_weight_of_evidence(credit):
    ax = credit.plot_pair("duration_in_month", "creditability")
    # The loans of under 7 months are 73 of the 700 good ones and 9 of the 300 bad ones.
    assert labels(ax.yaxis)[0] == "< 7" and ax.texts[0].get_text().endswith("(89% good)")
    assert ax.patches[0].get_width() == pytest.approx(np.log(73 / 700 / (9 / 300)), abs=0.03)


def test_names_are_never_mathematics(rng):
    level, names = rng.integers(2, size=100), [r"$\nosuch$", "$x^$"]
    table = {name: np.array(names)[level] for name in names}
    result = covary.scan(table)
    targeted = covary.scan(table, target=names[1])
    for ax in result.plot(), result.plot_pair(*names), targeted.plot(), targeted.plot_pair(*names):
        ax.figure.draw_without_rendering()  # raises if a name is parsed
        assert names[0] in labels(ax.yaxis)


def test_other_results_plot(blocks):
    x, y = blocks
    views, orders = covary.independence_test(x, y), covary.explain_hsic(x, y)
    assert set(labels(views.plot().yaxis)) == set(views.views["view"])
    assert sum(bar.get_width() for bar in orders.plot().patches) == pytest.approx(orders.hsic)
    hsic, chi2 = covary.hsic_test(x, y), covary.chi2_test(x[:, 0], y[:, 0])
    assert hsic.plot().patches[0].get_width() == hsic.statistic
    assert labels(chi2.plot().xaxis) == list(chi2.x_classes)
    assert not covary.independence_test(np.ones(80), y).plot().patches


def test_a_selection_shows_its_steps(blocks):
    x, y = blocks
    result = covary.select({f"x{k}": x[:, k] for k in range(4)} | {"y": y.sum(axis=1)}, target="y")
    ax = result.plot()
    assert labels(ax.yaxis) == result.features != []
    assert [bar.get_width() for bar in ax.patches] == result.steps["gain"].to_list()
    assert "Stopped:" in result._repr_html_() and "Features chosen for y" in result.to_html()


def test_without_matplotlib_the_error_says_what_to_install(penguins, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"\[plot\]"):
        penguins.plot()
