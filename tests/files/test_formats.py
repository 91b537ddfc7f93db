import bz2
import gzip
import io
import lzma
import sys
import zipfile
from datetime import date, datetime, time

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from covary._errors import InputError
from covary._files.options import ReadOptions

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SAVED = pl.DataFrame(
    {
        "age": [53, 60, None, 20],
        "dose": [1e-12, 2.5, float("nan"), 0.1 + 0.2],
        "city": ["Zürich", " ZÜRICH", "n/a", "Málaga"],
        "zip": ["01067", "10115", "10115", None],
        "score": ["1.5", "?", "2", "3"],
        "late": [True, False, None, True],
        "opened": [date(2024, 1, 31), None, date(2023, 9, 5), date(2022, 2, 2)],
        "seen": [datetime(2024, 1, 31, 6), None, datetime(2023, 9, 5), datetime(2022, 2, 2)],
        "at": [time(6), time(18, 30), None, time(12)],
    }
)
TABLE = SAVED.with_columns(
    pl.col("dose").fill_nan(None),
    city=pl.Series(["Zürich", "Zürich", None, "Málaga"]),
    score=pl.Series([1.5, None, 2, 3]),
)
CSV = SAVED.write_csv().encode()


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def zipped(*contents):
    def write(stream):
        with zipfile.ZipFile(stream, "w") as archive:
            for number, content in enumerate(contents):
                archive.writestr(f"{number}.csv", content)

    return written(write)


def workbook(**sheets):
    def write(stream):
        with xlsxwriter.Workbook(stream, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(at, 1, row)

    return written(write)


SHEET = [SAVED.columns, *SAVED.fill_nan(None).rows()]
CONTENTS = {
    "csv": CSV,
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zstd": zstd.compress(CSV),
    "zip": zipped(CSV),
    "parquet": written(SAVED.cast({"city": pl.Categorical}).write_parquet),
    "arrow": written(SAVED.write_ipc),
    "arrow stream": written(SAVED.write_ipc_stream),
    "excel": workbook(data=SHEET),
    "excel with extras": workbook(
        notes=[["Read me"]], data=[[], ["Loans"], [], *SHEET, [], ["Draft"]]
    ),
}


def assert_is_table(frame):
    assert_frame_equal(frame, TABLE, check_dtypes=False, rel_tol=1e-15, abs_tol=0)
    assert [dtype.base_type() for dtype in frame.dtypes] == [d.base_type() for d in TABLE.dtypes]


@pytest.mark.parametrize("format", CONTENTS)
def test_every_format_gives_the_same_table_whatever_its_name(read, format):
    assert_is_table(read(CONTENTS[format], name="table.dat").frame)


@pytest.mark.parametrize("format", ["csv", "gzip", "parquet", "excel"])
def test_standard_input(load, monkeypatch, format):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CONTENTS[format])))
    table = load("-")
    assert_is_table(table.frame)
    assert (table.label, table.paths) == ("standard input", ())


@pytest.mark.parametrize("format", [format for format in CONTENTS if format != "csv"])
def test_a_file_cut_short_is_refused(read, format):
    with pytest.raises(InputError, match="damaged or cut short"):
        read(CONTENTS[format][:-40])


@pytest.mark.parametrize(
    ("encoding", "cities"),
    [
        ("utf-16", ["Zürich", "Málaga"]),
        ("utf-16-le", ["Zürich", "Málaga"]),
        ("cp1252", ["Zürich", "Málaga", "Besançon"]),
        ("cp1251", ["Москва", "Казань", "Самара"]),
        ("cp932", ["東京都", "さいたま市", "つくば市"]),
    ],
)
def test_encodings(read, encoding, cities):
    text = "n,city\n" + "".join(f"{n},{city}\n" for n, city in enumerate(cities * 20))
    table = read(text.encode(encoding))
    assert table.frame["city"].to_list() == cities * 20
    assert "--encoding" in table.notices[0]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(read, encoding):
    text = "n,city\n" + "1,Bern\n" * 50_000 + "2,Zürich\n3,München\n4,Düsseldorf\n"
    assert read(text.encode(encoding)).frame["city"][-3] == "Zürich"


def test_a_wrong_encoding_is_refused_with_its_line(read):
    with pytest.raises(InputError, match=r"line 302 is not UTF-8.*--encoding"):
        read(b"n,city\n" + b"1,Bern\n" * 300 + b"2,Z\xfcrich\n", encoding="utf-8")


def test_sheets(read):
    book = workbook(first=[["a", "b"], [1, 2]], second=[["c", "d"], [3, 4]])
    assert read(book).notices == ("Read sheet 'first', not 'second' (--sheet overrides).",)
    for sheet in ("second", "2", 2):
        assert read(book, sheet=sheet).frame.columns == ["c", "d"]
    with pytest.raises(InputError, match="Did you mean 'second'"):
        read(book, sheet="secnod")
    with pytest.raises(InputError, match="not a workbook"):
        read(CSV, sheet="second")


def test_small_numbers_beside_words_keep_their_digits(read):
    book = workbook(data=[["n", "x"], [1, 1e-12], [2, "?"], [3, 1.23456789012e-7]])
    assert read(book).frame["x"].to_list() == [1e-12, None, 1.23456789012e-7]


def test_number_cells_beside_words_are_not_ambiguous(read):
    book = workbook(data=[["n", "x"], [1, 1.234], [2, "n/a"], [3, 950]])
    assert read(book).frame["x"].to_list() == [1.234, None, 950]


def test_glob(load, tmp_path):
    (tmp_path / "part2.csv").write_text("a,b\n1,x\n2,y\n")
    (tmp_path / "part10.csv").write_text("Title\nb;a\nz;3.5\ny;4.5\n")
    table = load(tmp_path / "part*.csv")
    assert table.frame.rows() == [(1, "x"), (2, "y"), (3.5, "z"), (4.5, "y")]
    assert [path.name for path in table.paths] == ["part2.csv", "part10.csv"]
    (tmp_path / "part11.csv").write_text("a,c\n1,x\n")
    with pytest.raises(InputError, match=r"part11.csv.*same columns.*'b', 'c'"):
        load(tmp_path / "part*.csv")


def test_the_row_labels_of_pandas_are_no_column(read):
    table = read(SAVED.select("age", "dose").to_pandas().iloc[[3, 0, 1]].to_parquet())
    assert table.frame.columns == ["age", "dose"]
    assert table.notices == ("Left out the row labels that pandas saved.",)


def test_a_name_with_brackets_is_not_a_glob(read):
    assert_is_table(read(CSV, name="loans [1].csv").frame)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("laons.csv", "no file.*Did you mean 'loans.csv'"),
        ("*.tsv", "No file matches"),
        (".", "is a folder"),
        ("x" * 300, "no file"),
        ("two.zip", "must hold one file"),
    ],
)
def test_bad_paths(load, tmp_path, name, cause):
    (tmp_path / "loans.csv").write_bytes(CSV)
    (tmp_path / "two.zip").write_bytes(zipped(CSV, CSV))
    with pytest.raises(InputError, match=cause):
        load(tmp_path / name)


@pytest.mark.parametrize("format", ["csv", "parquet", "arrow stream", "excel"])
def test_column_limit(read, format):
    assert read(CONTENTS[format], max_columns=9).frame.width == 9
    with pytest.raises(InputError, match=r"more than 8 columns.*--max-columns"):
        read(CONTENTS[format], max_columns=8)


def test_line_limit_stops_before_the_end_of_the_file(read):
    endless = gzip.compress(b"a,b\n1," + b"x" * 20_000_000)[:-40]
    with pytest.raises(InputError, match=r"longer than 16 MB.*--max-line-mb"):
        read(endless)


def test_a_long_cell_within_the_limit_is_read(read):
    assert len(read("a,b\n1,y\n2," + "x" * 300_000 + "\n").frame["b"][1]) == 300_000


@pytest.mark.parametrize(
    "options",
    [
        {"separator": ";;"},
        {"decimal": ";"},
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"skip_rows": -1},
        {"date_order": "dym"},
        {"max_columns": 0},
    ],
)
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ReadOptions(**options)
