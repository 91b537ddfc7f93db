"""`covary test`."""

import io
import json

import numpy as np
import polars as pl
import pytest
from pytest import approx
from typer.testing import CliRunner

import covary
from covary._cli.app import app

BLOCKS = ["--x", "gene_*", "--y", "lipid_*"]


@pytest.fixture
def mice(rng):
    genes, lipids = rng.normal(size=(60, 12)), rng.normal(size=(60, 3))
    lipids[:, 1] += 2 * genes[:, 4]
    columns = {f"gene_{k}": gene for k, gene in enumerate(genes.T)}
    columns |= {f"lipid_{k}": lipid for k, lipid in enumerate(lipids.T)}
    return pl.DataFrame(columns | {"diet": rng.choice(["fish", "sun"], 60)})


@pytest.fixture
def run(mice, tmp_path):
    mice.write_csv(path := tmp_path / "mice.csv")

    def run(*flags):
        arguments = ["test", str(path), *map(str, flags)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


def sides(mice):
    return mice.select("^gene_.*$"), mice.select("^lipid_.*$")


def test_the_printout_is_the_librarys(run, mice):
    out = run(*BLOCKS)
    assert out.rstrip() == repr(covary.independence_test(*sides(mice)))
    assert out.startswith("x and y are dependent") and "gene_4" in out


def test_hsic_takes_a_kernel_and_a_bandwidth_for_each_side(run, mice):
    flags = ["--method", "hsic", "--kernel", "laplacian,linear", "--bandwidth", "2.5,median"]
    (row,) = json.loads(run(*BLOCKS, *flags, "--null", "normal", "--format", "json"))
    options = {"kernel": ("laplacian", "linear"), "bandwidth": (2.5, "median"), "null": "normal"}
    expected = covary.hsic_test(*sides(mice), **options)
    assert (row["pvalue"], row["statistic"]) == approx((expected.pvalue, expected.statistic))
    assert (row["bandwidth_x"], row["bandwidth_y"], row["null"]) == (2.5, None, "normal")


def test_every_output_holds_the_test_and_its_explanation(run, tmp_path):
    rows = pl.read_csv(io.StringIO(run(*BLOCKS, "--explain", "--max-order", 2, "--format", "csv")))
    assert rows["part"].unique(maintain_order=True).to_list() == ["test", "view", "driver", "order"]
    assert rows.filter(part="order")["order_x"].to_list() == [1, 2]
    assert "What HSIC sees" in run(*BLOCKS, "--explain", "--html", page := tmp_path / "a.html")
    assert all(words in page.read_text() for words in ("gene_4", "covariance of x"))


def test_a_full_name_wins_over_another_roles_pattern(run):
    out = run("--x", "*", "--y", "lipid_1", "--given", "diet")
    assert "14 columns against 1 column, given 'diet'" in out


def test_series_are_noticed_unless_told_otherwise(rng, tmp_path):
    pl.DataFrame(rng.normal(size=(300, 4)).cumsum(axis=0), list("abcd")).write_csv(
        tmp_path / "w.csv"
    )
    arguments = ["test", str(tmp_path / "w.csv"), "--x", "[ab]", "--y", "[cd]", "--format", "json"]
    auto, plain = (
        json.loads(CliRunner().invoke(app, [*arguments, "--time-series", word]).stdout)[0]
        for word in ("auto", "false")
    )
    assert auto["time_series"] and auto["pvalue"] > 0.05 > 1e-6 > plain["pvalue"]
    assert np.log(auto["plain_pvalue"]) == approx(np.log(plain["pvalue"]))


def test_a_column_outside_the_blocks_shows_that_the_file_was_only_sorted(rng, tmp_path):
    age = np.sort(rng.normal(size=200))
    table = pl.DataFrame(age[:, None] + rng.normal(size=(200, 4)), list("abcd"))
    table.with_columns(age=age).write_csv(path := tmp_path / "sorted.csv")
    arguments = ["test", str(path), "--x", "[ab]", "--y", "[cd]", "--format", "json"]
    found = json.loads(CliRunner().invoke(app, arguments).stdout)[0]
    assert not found["time_series"] and found["pvalue"] < 1e-10


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--x", "gene_*", "--y", "*_1"], "in both --x and --y"),
        (["--x", "gene_*", "--y", "lipd_1"], "Did you mean 'lipid_1'"),
        (["--x", "gene_*", "--y", "fat_*"], "No column of mice.csv matches"),
        (["--x", "gene_*", "--y", "diet", "--method", "hsic"], "categorical"),
        ([*BLOCKS, "--method", "dcor"], "--method must be"),
        ([*BLOCKS, "--kernel", "linear"], "--kernel needs --method hsic"),
        ([*BLOCKS, "--max-order", "2"], "--max-order needs --explain"),
        ([*BLOCKS, "--method", "hsic", "--given", "diet"], "--given needs"),
        ([*BLOCKS, "--method", "hsic", "--bandwidth", "wide"], "bandwidth must be"),
        ([*BLOCKS, "--device", "cuda:99"], "cuda:99"),
    ],
)
def test_bad_usage_is_refused(run, flags, message):
    with pytest.raises(covary.InputError, match=message):
        run(*flags)


@pytest.mark.parametrize("flags", [[], ["--time", "date"]])
def test_shuffled_prices_are_put_in_order(rng, tmp_path, flags):
    prices = pl.DataFrame(rng.normal(size=(400, 4)).cumsum(axis=0), schema=list("abcd"))
    dated = prices.with_columns(date=np.datetime64("2020-01-01") + np.arange(400))
    dated.sample(fraction=1, shuffle=True, seed=0).write_csv(path := tmp_path / "prices.csv")
    arguments = ["test", str(path), "--x", "[ab]", "--y", "[cd]", *flags]
    assert "No dependence" in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
