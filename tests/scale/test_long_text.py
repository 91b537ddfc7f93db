"""A text file gives the same table, notices and refusals wherever it is cut."""

import polars as pl
import pytest

from covary import InputError, ReadOptions
from covary._files.read import read_table

ROWS = [f"{k},{k % 7}.5,w{k % 5}" for k in range(300)]


def outcome(path):
    try:
        table = read_table(path, ReadOptions())
    except InputError as error:
        return str(error)
    frame = pl.DataFrame(table.load(table.in_use)).cast({pl.Categorical: pl.String})
    return frame.schema, frame.rows(), table.notices


@pytest.mark.parametrize(
    ("late", "sign"),
    [
        ('1,2.5,"two\nlines, and\n""three""\n\nfour"', "4 line breaks, the first on line 254"),
        ('1,2.5,5" nail\n2,2.5,"a\nb"\n3,2.5,""', "1 line break"),
        ("\n,,\nn,x,word", "Left out 2 empty rows"),
        ("007,2.5,w1", "leading zeros"),
        ("1,$3.25,W1", "only by case"),
        ("1,n/a,NULL\n1,oops,w1", "1 unreadable cell"),
        ('1,"2,5",w1', "mixes decimal points and commas"),
        ("1,2.5", "line 254 is too short"),
        ("1,2.5,w1,more", "line 254 is too long"),
        ('1,2.5,"open', "line 254 opens a quote"),
        ("1,2.5,Zürich", "Zürich"),
        ("'1',2.5,'NA'", "without their quotes"),
    ],
)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_something_late_in_the_file(tmp_path, shrink, late, sign, encoding, end):
    lines = ["Title", "", "n,x,word", *ROWS[:250], late, *ROWS[250:], "Total,9.5,"]
    (path := tmp_path / "table.csv").write_bytes(
        "\n".join(lines).replace("\n", end).encode(encoding)
    )
    expected = outcome(path)
    assert sign in str(expected)
    before = len(end.join(ROWS[:250]))
    for size in (700, *range(before + 2, before + 40, 9)):
        shrink(text=size)
        assert outcome(path) == expected


def test_a_column_with_too_many_texts_to_list(tmp_path, shrink, few_texts):
    rows = [f"{k / 7:.4f}%,{k}, {'K' if k % 2 else 'k'}{k // 2}" for k in range(2000)]
    rows[1900] = "oops,0123,NA"
    (path := tmp_path / "table.csv").write_text("\n".join(["share,code,key", *rows]))
    schema, values, notices = expected = outcome(path)
    assert schema.dtypes() == [pl.Float64, pl.String, pl.String]
    assert values[1900:1902] == [(None, "0123", None), (271.5714, "1901", "k950")]
    assert "Read 1 unreadable cell ('oops') as missing: 1 in 'share'." in notices
    assert "Read 1 cell ('NA') as missing: 1 in 'key'." in notices
    shrink(text=5000)
    assert outcome(path) == expected


def test_words_that_start_late(tmp_path, shrink):
    rows = [f"{k}," for k in range(300)] + ["1,Bern", "2,BERN", "3,Bern", "4,gone"]
    (path := tmp_path / "table.csv").write_text("\n".join(["n,city", *rows]))
    shrink(text=300)
    (cities,) = read_table(path, ReadOptions(na_values="gone")).load(["city"])
    assert cities.to_list() == [None] * 300 + ["Bern"] * 3 + [None]


def test_a_file_without_rows_among_others(tmp_path):
    (tmp_path / "1.csv").write_text("a,b\n")
    (tmp_path / "2.csv").write_text("a,b\n1,x\n2,y\n")
    _, rows, notices = outcome(tmp_path / "*.csv")
    assert rows == [(1, "x"), (2, "y")]
    assert notices[1].endswith("There are no data rows.")
