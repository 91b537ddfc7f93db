import io
import json
import subprocess
import sys

import polars as pl
import pytest

import covary
from covary._cli.app import main

HOSTILE = ["[bold]a", "=1+1", "\x1b[31mred", "<script>"]


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["covary", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def hostile(rng, tmp_path):
    path, shared = tmp_path / "hostile.parquet", rng.normal(size=100)
    pl.DataFrame({name: shared + rng.normal(size=100) / 3 for name in HOSTILE}).write_parquet(path)
    return path


def test_the_table_leads_with_the_finding(run, examples):
    status, out, _ = run(
        "scan", examples / "german_credit.csv", "--target", "creditability", "--top", 2
    )
    assert status == 0
    assert out == (
        "german_credit.csv: 1,000 rows, 21 columns, 20 pairs with creditability; 12 are dependent "
        "at a 5% false discovery rate\n\n"
        "x                                    y              strength         shape   adjusted p"
        "    IV\n"
        "status_of_existing_checking_account  creditability  ███▍       0.34  groups     1.4e-25"
        "  0.65\n"
        "credit_history                       creditability  ██▎        0.23  groups     1.3e-11"
        "  0.27\n"
        "... and 10 more dependent pairs\n\n"
        "Method: adaptive test on ranks, Benjamini-Hochberg correction.\n"
    )


def test_every_format_holds_every_pair(run, examples, tmp_path):
    path, saved = examples / "penguins.csv", tmp_path / "pairs.parquet"
    pairs = covary.scan(path).pairs
    assert (
        json.loads(run("scan", path, "--format", "json", "--output", saved)[1]) == pairs.to_dicts()
    )
    assert pl.read_parquet(saved).equals(pairs)
    csv = run("scan", path, "--format", "csv")[1]
    assert pl.read_csv(io.StringIO(csv), schema=pairs.schema).equals(pairs)


def test_chi2_has_the_classic_headings(run, examples):
    options = "--columns", "species", "--columns", "body*", "--factor", 2
    (row,) = json.loads(run("chi2", examples / "penguins.csv", *options, "--format", "json")[1])
    assert " ".join(row) == (
        "Factor1 Factor2 src_cnt1 src_cnt2 mod_cnt1 mod_cnt2 chi2 chi2max chi2Coeff corr "
        "pvalue adjusted_pvalue"
    )
    assert list(row.values())[:6] == ["species", "body_mass_g", 3, 94, 3, 10]
    assert row["chi2Coeff"] == pytest.approx(row["chi2"] / row["chi2max"])
    assert "chi2Coeff" in run("chi2", examples / "penguins.csv")[1]


@pytest.mark.parametrize("command", ["scan", "chi2"])
def test_names_stay_text(run, hostile, command):
    table, csv = run(command, hostile)[1], run(command, hostile, "--format", "csv")[1]
    assert "[bold]a" in table and r"\x1b[31mred" in table
    assert "\x1b" not in table + csv
    assert "'=1+1" in csv


@pytest.mark.parametrize(
    "arguments",
    [
        ("--target", "nope"),
        ("--types", "a"),
        ("--format", "xml"),
        ("--output", "x.txt"),
        ("--top", 0),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, hostile, arguments):
    status, out, error = run("scan", hostile, *arguments)
    assert (status, out, error.count("\n")) == (2, "", 1)


def test_the_input_is_never_overwritten(run, hostile):
    before = hostile.read_bytes()
    assert run("scan", hostile, "--output", hostile)[0] == 2
    assert hostile.read_bytes() == before


def test_progress_stays_off_standard_output(run, hostile):
    _, out, error = run("scan", hostile, "--progress", "--format", "json")
    assert len(json.loads(out)) == 6
    assert "100%" in error


def test_a_closed_pipe_ends_quietly(rng, tmp_path):
    pl.DataFrame(rng.normal(size=(20, 100))).write_parquet(tmp_path / "wide.parquet")
    command = [sys.executable, "-m", "covary", "scan", tmp_path / "wide.parquet", "--format", "csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"x,y,strength")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_ctrl_c_ends_quietly(run, hostile, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("covary._pairs.counted.count", interrupted)
    status, out, error = run("scan", hostile)
    assert (status, out, error.strip()) == (130, "", "")
