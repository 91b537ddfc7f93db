import csv
import io
import json

import polars as pl
import pytest

from covary._errors import InputError
from covary._files import write
from covary._files.write import check_output, print_frame, write_frame, write_whole

NAMES = ["=1+1", "+x", "-x", "@x", " =x", "\tx", "\x1b[31m", "\x9b2J", "a\nb", "<script>", None]
FRAME = pl.DataFrame({"=name": NAMES, "r": [-0.5, float("nan"), float("inf"), *[1.0] * 8]})


def printed(frame, format):
    stream = io.StringIO()
    print_frame(frame, format, stream)
    return stream.getvalue()


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(NAMES[:-1])])
def test_csv_text_is_inert_and_numbers_are_not_touched(dtype):
    names, numbers = zip(
        *csv.reader(io.StringIO(printed(FRAME.cast({"=name": dtype}), "csv"))), strict=True
    )
    assert names[:7] == ("'=name", "'=1+1", "'+x", "'-x", "'@x", "' =x", r"'\tx")
    assert names[7:] == (r"\x1b[31m", r"\x9b2J", r"a\nb", "<script>", "")
    assert numbers[:2] == ("r", "-0.5")


def test_json_is_valid_and_keeps_names():
    text = printed(FRAME, "json")
    records = json.loads(text, parse_constant=pytest.fail)
    assert [record["=name"] for record in records] == NAMES
    assert [record["r"] for record in records[:3]] == [-0.5, None, None]
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("rows", [0, 1, 7])
def test_slices_join_up(monkeypatch, rows):
    monkeypatch.setattr(write, "ROWS_AT_A_TIME", 3)
    frame = pl.DataFrame({"n": range(rows)}, {"n": pl.Int64})
    assert json.loads(printed(frame, "json")) == frame.to_dicts()
    assert printed(frame, "csv") == frame.write_csv()


def test_the_extension_chooses_the_format(tmp_path):
    for name in ("a.CSV", "a.json", "a.parquet"):
        write_frame(FRAME, tmp_path / name, [])
    assert (tmp_path / "a.CSV").read_text(encoding="utf-8") == printed(FRAME, "csv")
    assert (tmp_path / "a.json").read_text(encoding="utf-8") == printed(FRAME, "json")
    assert pl.read_parquet(tmp_path / "a.parquet").equals(FRAME)


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, InputError)]
)
def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, failure, raised):
    target = tmp_path / "out.csv"
    target.write_text("old")

    def fail_halfway(draft):
        draft.write_text("half")
        raise failure

    with pytest.raises(raised):
        write_whole(target, fail_halfway, [])
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(target, "old")]


def test_rewriting_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "private.html", tmp_path / "link.html"
    target.touch(0o600)
    link.symlink_to(target)
    write_whole(link, lambda draft: draft.write_text("new"), [])
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("in.csv", "it is the input"),
        ("symbolic.csv", "it is the input"),
        ("hard.csv", "it is the input"),
        ("nowhere/out.csv", "no folder"),
        (".", "it is a folder"),
        ("out.xlsx", r"must end in one of \.csv, \.json, \.parquet"),
        ("x" * 300 + ".csv", "Cannot write"),
    ],
)
def test_refused_outputs(tmp_path, name, cause):
    source = tmp_path / "in.csv"
    source.write_text("data")
    (tmp_path / "symbolic.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    with pytest.raises(InputError, match=cause):
        check_output(tmp_path / name, [source])
    with pytest.raises(InputError, match=cause):
        write_frame(FRAME, tmp_path / name, [source])
    assert source.read_text() == "data"
