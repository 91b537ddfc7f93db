import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pytest import approx
from scipy.signal import lfilter

import covary
from covary._adjust.memory import Memory
from covary._adjust.row_features import Scores, class_contrasts
from covary._adjust.seriality import SURE, Seriality
from covary._adjust.widening import Widening

DAY = np.datetime64("2020-01-01")


def walks(rng, columns, rows):
    return rng.normal(size=(columns, rows)).cumsum(axis=1)


def named(series):
    return {f"s{j}": values for j, values in enumerate(series)}


def significant(result):
    return set(result.pairs.head(result.n_significant).select("x", "y").rows())


SERIES = {
    "walks": walks,
    "twice summed": lambda rng, *shape: walks(rng, *shape).cumsum(axis=1),
    "AR": lambda rng, *shape: lfilter([1], [1, -0.9], rng.normal(size=shape)),
    "trend": lambda rng, *shape: np.linspace(0, 4, shape[1]) + rng.normal(size=shape),
    "season": lambda rng, *shape: 2 * np.sin(np.arange(shape[1]) / 2) + rng.normal(size=shape),
    "volatility": lambda rng, *shape: rng.normal(size=shape) * np.exp(walks(rng, *shape) / 5),
    "regimes": lambda rng, *shape: (rng.random(shape) < 0.06).cumsum(axis=1) % 2,
}


@pytest.mark.parametrize(
    ("method", "kind"),
    [("adaptive", kind) for kind in SERIES]
    + [(method, kind) for method in ("chi2", "hsic", "dcor") for kind in ("walks", "season")],
)
def test_unrelated_series_are_not_dependent(rng, kind, method):
    table = named(SERIES[kind](rng, 40, 200))
    plain, safe = (
        covary.scan(table, method=method, time_series=choice).pairs for choice in (False, "auto")
    )
    assert (plain["pvalue"] <= 0.05).mean() > 0.2
    assert (safe["pvalue"] <= 0.05).mean() <= 0.075
    assert (safe["pvalue"] <= 0.001).sum() <= 4
    if method != "adaptive":
        assert safe.sort("x", "y")["statistic"].equals(plain.sort("x", "y")["statistic"])


@pytest.mark.parametrize("label", ["year", "text", "date"])
def test_labels_of_periods_are_not_groups(rng, label):
    period = np.arange(120) // 12
    labels = {
        "year": 2000 + period,
        "text": [f"{2000 + p}-H1" for p in period],
        "date": DAY + period,
    }
    table = named(SERIES["trend"](rng, 10, 120)) | {"when": labels[label]}
    for exclude in None, "when":
        assert not [
            pair for pair in significant(covary.scan(table, exclude=exclude)) if "when" not in pair
        ]


def test_a_long_season_is_not_averaged_away(rng):
    table = named(np.sin(np.arange(30_000) / 4) + 2 * rng.normal(size=(6, 30_000)))
    assert covary.scan(table).n_significant == 0


def test_inflation_is_bartletts_sum(rng, monkeypatch):
    monkeypatch.setattr("covary._adjust.periodogram._LINE", 1e9)
    codes = np.digitize(lfilter([1], [1, -0.8], rng.normal(size=(2, 300))), [-1, 0, 1])
    features, scores = [], []
    for own in codes:
        values = np.arange(4) - own.mean()
        values /= np.linalg.norm(values[own])
        features.append(values[own])
        scores.append(Scores(np.float32([values]), np.bincount(own).astype(float), False))
    memory = Memory.of(scores, lambda column: codes[column], 300)
    x, y = (np.correlate(feature, feature, "full") for feature in features)
    found = Widening.of(memory, *np.array([[0], [1]]), np.array([[0, 0]]), 1, 0)
    assert found.inflation.item() == approx(x @ y, rel=0.01)


def test_one_serial_column_gets_the_plain_test(rng):
    walk = walks(rng, 1, 500)[0]
    table = {"walk": walk, "a": rng.normal(size=500), "b": rng.normal(size=500)}
    assert_frame_equal(covary.scan(table).pairs, covary.scan(table, time_series=False).pairs)


def test_prices_that_move_together_are_found_by_their_changes(rng):
    steps = rng.normal(size=(3, 600))
    steps[1] -= steps[0]
    result = covary.scan(named(steps.cumsum(axis=1)))
    first = result.pairs.row(0, named=True)
    assert significant(result) == {("s0", "s1")} and result.series == ("s0", "s1", "s2")
    assert first["shape"] == "decreasing" and first["strength"] == approx(0.707, abs=0.06)
    assert "changes" in first["note"] and "not as series" in result.pairs["note"][1]
    assert repr(result).count("time_series=False") == 1
    assert pickle.loads(pickle.dumps(result))._pair("s0", "s1").reading == "changes"


def test_true_treats_every_pair_as_series(rng):
    table = named(rng.normal(size=(5, 100)))
    forced, plain = (covary.scan(table, time_series=c).pairs.sort("x", "y") for c in (True, False))
    assert forced["note"].str.contains("series").all()
    assert (forced["pvalue"] >= plain["pvalue"]).all()


@pytest.mark.parametrize("keys", [["mass"], ["group"], ["flag"], ["group", "mass"]])
def test_sorting_changes_no_finding(rng, keys):
    group, flag = rng.integers(4, size=600), rng.integers(2, size=600)
    mass = np.exp(0.3 * (group + flag + rng.normal(size=600)))
    table = pl.DataFrame(
        {"group": np.array(list("abcd"))[group], "flag": flag, "mass": mass, "cube": mass**3}
        | named(np.log(mass) + 0.3 * rng.normal(size=(4, 600)))
    )
    plain = covary.scan(table, time_series=False)
    assert significant(covary.scan(table.sort(keys))) == significant(plain)
    without = covary.scan(table.sort(keys), columns=["s0", "s1"]).pairs
    assert without["pvalue"][0] == approx(
        plain.pairs.filter(x="s0", y="s1")["pvalue"][0], rel=1e-9, abs=0
    )


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_function_on_a_grid_is_found(rng, pair, noise):
    x = np.linspace(-3, 3, 300)
    assert pair(x, np.sin(2 * x) + noise * rng.normal(size=300))["pvalue"] < 1e-20


def test_a_walk_does_not_depend_on_the_date(rng):
    table = named(walks(rng, 60, 200)) | {"date": DAY + np.arange(200)}
    assert (covary.scan(table, target="date").pairs["pvalue"] < 0.05).sum() <= 4


def test_penguins_keep_their_findings(examples):
    path = examples / "penguins.csv"
    assert significant(covary.scan(path)) == significant(covary.scan(path, time_series=False))


@pytest.mark.parametrize("target", [None, "s0", "noise"])
def test_trends_are_neither_leaks_nor_twins(rng, target):
    series = (rng.normal(size=(4, 500)) + 1).cumsum(axis=1)
    result = covary.scan(
        named(series) | {"copy": 2 * series[1], "noise": rng.normal(size=500)}, target=target
    )
    assert result.leaks == () and [found.columns for found in result.redundant()] == [
        ("s1", "copy")
    ]


@pytest.mark.parametrize("memory", np.linspace(0.03, 0.08, 12))
def test_memory_at_the_edge_of_the_check(rng, pair, memory):
    x = lfilter([1], [1, -memory], rng.normal(size=5000))
    assert pair(x, x + 0.1 * rng.normal(size=5000))["pvalue"] < 1e-100


@pytest.mark.parametrize("kind", ["walks", "AR", "trend", "season", "noise"])
def test_a_long_summary_agrees_with_the_whole_transform(rng, monkeypatch, kind):
    series = SERIES.get(kind, lambda rng, *shape: rng.normal(size=shape))(rng, 1, 300_000)[0]
    codes = np.digitize(series, np.quantile(series, [0.25, 0.5, 0.75])).astype(np.uint8)
    values = np.float32([[-3, -1, 1, 3]]) / np.float32(np.sqrt(5 * len(codes)))
    scores = Scores(values, np.bincount(codes).astype(float), False)
    summary = Memory.of([scores], lambda _: codes, len(codes)).inflation
    monkeypatch.setattr("covary._adjust.memory._SEGMENT", len(codes))
    assert 0.6 < summary / Memory.of([scores], lambda _: codes, len(codes)).inflation < 1.6


@pytest.mark.parametrize("key", ["year", "body_mass_g", "bill_depth_mm"])
def test_sorted_penguins_keep_their_strong_findings(examples, key):
    table = pl.read_csv(examples / "penguins.csv", null_values="NA").sort(key, maintain_order=True)
    plain = covary.scan(table, time_series=False).pairs.filter(pl.col("strength") > 0.3)
    assert set(plain.select("x", "y").rows()) <= significant(covary.scan(table))


def test_groups_with_a_shuffled_part_keep_their_findings(rng):
    group = np.append(np.repeat(np.arange(4), 16), rng.integers(4, size=20))
    table = named(2 * rng.normal(size=(30, 4))[:, group] + rng.normal(size=(30, 84)))
    table["tumor"] = np.array(list("abcd"))[group]
    safe, plain = (covary.scan(table, target="tumor", time_series=c) for c in ("auto", False))
    assert significant(safe) == significant(plain) and plain.n_significant > 25


def test_one_switch_does_not_hide_clustered_volatility(rng):
    returns = rng.normal(size=(12, 1000)) * np.exp(
        lfilter([0.15], [1, -0.97], rng.normal(size=(12, 1000)))
    )
    result = covary.scan(named(returns) | {"after": np.arange(1000) > 400})
    assert len(result.series) > 10 and result.n_significant <= 1


def test_every_column_in_a_pair_of_series_is_remembered(rng):
    for _ in range(200):
        levels = rng.integers(3, size=6).astype(np.int8)
        clocks = [c for c in np.flatnonzero(levels == SURE).tolist() if rng.random() < 0.3]
        seriality = Seriality(levels, levels == SURE, {c: rng.random(6) < 0.6 for c in clocks})
        x, y = np.triu_indices(6, 1)
        serial = seriality.of_pairs(x, y) > 0
        assert set(seriality.involved()) == {*x[serial], *y[serial]}


def bursts(rng, columns, rows, length, count):
    starts = rng.integers(rows - length, size=(columns, count, 1))
    return ((starts <= np.arange(rows)) & (np.arange(rows) < starts + length)).any(axis=1)


@pytest.mark.parametrize(("rows", "length", "count"), [(1000, 5, 2), (120, 5, 1), (1000, 40, 1)])
def test_bursts_that_meet_by_chance_are_one_event(rng, rows, length, count):
    table = named(bursts(rng, 80, rows, length, count))
    assert covary.scan(table, time_series=False).n_significant > 0
    pvalues = covary.scan(table).pairs["pvalue"]
    assert (pvalues <= 0.001).mean() <= 0.003 and pvalues.min() > 1e-5


def test_bursts_that_keep_meeting_are_found(rng, pair):
    (outage,), (other,) = bursts(rng, 1, 1000, 5, 8), bursts(rng, 1, 1000, 5, 2)
    assert pair(outage, outage | other)["pvalue"] < 1e-4


def test_a_faint_season_shows_in_the_number_of_columns(rng):
    table = named(0.5 * np.sin(np.arange(120) * np.pi / 6) + rng.normal(size=(80, 120)))
    assert (covary.scan(table, time_series=False).pairs["pvalue"] <= 0.05).mean() > 0.13
    assert (covary.scan(table).pairs["pvalue"] <= 0.05).mean() <= 0.075


def test_a_faint_season_shows_in_a_few_columns_together(rng):
    tables = 0.5 * np.sin(np.arange(120) * np.pi / 6) + rng.normal(size=(100, 4, 120))
    pvalues = pl.concat(covary.scan(named(table)).pairs["pvalue"] for table in tables)
    assert (pvalues <= 0.05).mean() <= 0.075


def test_copies_of_one_column_seldom_pass_for_series(rng):
    tables = rng.normal(size=(100, 1, 200)) + 0.2 * rng.normal(size=(100, 10, 200))
    assert sum(covary.scan(named(own)).pairs["note"].is_not_null().any() for own in tables) <= 4


def test_a_columns_memory_does_not_depend_on_its_batch(rng):
    codes = [np.digitize(walks(rng, 1, 400)[0], range(-size, size)) for size in (1, 5, 9, 1)]
    scores = [class_contrasts(np.bincount(own).astype(float), 3) for own in codes]
    together = Memory.of(scores, lambda column: codes[column], 400)
    for c, own in enumerate(scores):
        alone = Memory.of([own], lambda _, c=c: codes[c], 400)
        for ours, theirs in zip(alone, together, strict=True):
            assert ours[0] == approx(theirs[c], rel=1e-3, abs=1e-6)


def test_rare_levels_do_not_hide_a_link_between_serial_categories(rng):
    street = (rng.random(3000) < 0.1).cumsum()
    kind = np.where(rng.random(3000) < 0.5, street % 5, rng.integers(5, size=3000))
    kind[rng.choice(3000, 8)] = 5 + np.arange(8)
    other = np.where(rng.random(3000) < 0.8, kind, street % 5)
    result = covary.scan(
        {"a": np.char.add("k", kind.astype(str)), "b": np.char.add("k", other.astype(str))}
    )
    assert result.series and result.pairs["pvalue"][0] < 1e-20
