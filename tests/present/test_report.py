"""What the report's file holds, and what it must not."""

import re
import sys

import numpy as np
import pandas as pd
import pytest

import covary
from covary._cli.app import main
from covary._present import page_data


def test_no_single_row_shows(rng, embedded):
    pay = np.append(rng.integers(20_000, 90_000, 298), [1_234, 987_654])
    job = np.append(rng.choice(["cook", "clerk"], 298), ["intern Ada", "director Bo"])
    result = covary.scan({"pay": pay, "job": job, "age": rng.integers(20, 60, 300)})
    assert not re.search("1,?234|987,?654|Ada|director", result.to_html())
    counts = [count for pair in embedded(result)["pairs"] for count in pair["grid"]["counts"]]
    assert min(filter(None, counts)) >= 5


def test_where_a_lone_row_lies_cannot_be_told(embedded):
    def picture(moved):
        x, y = np.repeat(np.arange(4), 40), np.repeat(np.arange(4), 40)
        y[[0, 40 * moved]] = moved, 0
        grid = embedded(covary.scan({"x": x.astype(str), "y": y.astype(str)}))["pairs"][0]["grid"]
        off_diagonal = np.flatnonzero(~np.eye(4, dtype=bool))
        return grid["totals"], [(grid["counts"][k], grid["excess"][k]) for k in off_diagonal]

    assert picture(1) == picture(3)


def test_an_effect_gives_only_a_bound_for_a_small_count(embedded):
    def bar(defaults):
        default = np.r_[np.arange(200) < 100, np.arange(100) < defaults]
        table = {"plan": ["a"] * 200 + ["b"] * 100, "default": default}
        result = covary.scan(table, target="default", time_series=False)
        return embedded(result)["pairs"][0]["grid"]["effect"]["bars"][-1]

    assert bar(1)[2].startswith("≤ -2.") and "%" not in bar(1)[2]
    assert bar(5)[2].endswith("(5.0% true)")


def test_leaks_and_redundant_sets_are_among_the_findings(rng):
    size, other, noise = rng.normal(size=(3, 400))
    table = {"size": size, "area": np.exp(size), "refund": other + noise / 100, "paid": other}
    findings = covary.scan(table, target="paid").to_html().split('id="findings"')[1]
    findings = findings.split("</section>")[0].replace("&#39;", "")
    assert re.search("leaks.*refund", findings) and re.search("Redundant.*area", findings)


def test_notices_keep_names_but_no_cell(rng, tmp_path):
    rows = "\n".join(f"{a:.2f},{b:.2f}" for a, b in rng.normal(size=(300, 2)))
    (path := tmp_path / "pay.csv").write_text(f"For Ada only\n\nage,pay\n1.5,ask Bo\n{rows}\n")
    result = covary.scan(path)
    assert "For Ada" in repr(result) and "ask Bo" in repr(result)
    page = result.to_html()
    assert not re.search(f"Ada|ask Bo|{re.escape(str(tmp_path))}", page)
    assert "as missing: 1 in &#39;pay&#39;" in page


def test_its_size_does_not_follow_the_rows(rng):
    small, large = (len(covary.scan(rng.normal(size=(n, 6))).to_html()) for n in (2000, 200_000))
    assert large < 1.1 * small


def test_a_wide_table_keeps_the_strongest_and_says_so(rng, embedded):
    table = rng.normal(size=(60, 130))
    table[:, 129] = table[:, 77] + rng.normal(size=60) / 10
    data = embedded(covary.scan(table))
    assert "the strongest 2,000 pairs" in data["scope"] and "of 8,385" in data["scope"]
    ids, (chart,) = {pair["id"] for pair in data["pairs"]}, data["charts"]
    assert set(range(2000)) <= ids and len(ids) < 4000
    assert {pair for row in chart["pairs"] for pair in row} - {-1} <= ids
    assert abs(chart["rows"].index("x77") - chart["rows"].index("x129")) == 1


def test_pictures_stop_at_a_budget(penguins, embedded, monkeypatch):
    monkeypatch.setattr(page_data, "_MOST_CELLS", 200)
    pairs = embedded(penguins)["pairs"]
    assert "grid" in pairs[0] and "grid" not in pairs[-1]
    assert all("grid" in pair for pair in pairs if pair.get("missed"))


def test_pandas_and_polars_give_one_report(rng):
    x = rng.normal(size=100)
    table = {"x": x, "y": x**2, "z": np.where(x > 0, "high", "low"), "k": np.ones(100)}
    assert covary.scan(pd.DataFrame(table)).to_html() == covary.scan(table).to_html()


def test_it_never_replaces_data(rng, tmp_path):
    text = "a,b\n" + "".join(f"{a},{b}\n" for a, b in rng.normal(size=(30, 2)))
    (source := tmp_path / "table.csv").write_text(text)
    (tmp_path / "other.csv").write_text(text)
    (tmp_path / "link.html").symlink_to(source)
    result = covary.scan(source)
    for name, reason in ("link.html", "is the input"), ("other.csv", "must end in"):
        with pytest.raises(covary.InputError, match=reason):
            result.to_html(tmp_path / name)
        assert (tmp_path / name).read_text() == text


def test_the_command_refuses_a_bad_place_before_the_work(tmp_path, monkeypatch, capsys):
    arguments = ["covary", "scan", "absent.csv", "--html", str(tmp_path / "no" / "report.html")]
    monkeypatch.setattr(sys, "argv", arguments)
    with pytest.raises(SystemExit, match="2"):
        main()
    assert "there is no folder" in capsys.readouterr().err


def test_every_result_shows_in_a_notebook_and_as_a_page(penguins, blocks):
    x, y = blocks
    tests = covary.independence_test, covary.hsic_test, covary.explain_hsic
    for result in penguins, covary.chi2_test(x[:, 0], y[:, 0]), *(test(x, y) for test in tests):
        fragment, first_line = result._repr_html_(), repr(result).splitlines()[0]
        assert first_line in fragment and len(fragment) < 8000
        assert "<script" not in fragment and "<style" not in fragment
        assert first_line.split(": ")[-1] in result.to_html()


def test_a_notebook_shows_names_as_text(rng):
    x = rng.normal(size=50)
    fragment = covary.scan({"<img src=x>": x, "y": x})._repr_html_()
    assert "&lt;img src=x&gt;" in fragment and "<img" not in fragment
