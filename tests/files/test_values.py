from datetime import date
from math import inf

import polars as pl
import pytest

from covary._errors import InputError

MANY = [str(number) for number in range(1, 301)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "-2", "+3", "0"], [1, -2, 3, 0]),
        (["1.5", ".5", "5.", "1e-3", "-inf"], [1.5, 0.5, 5, 0.001, -inf]),
        (["1e5", "2", "inf"], [100_000, 2, inf]),
        (["1,5", "-2,25", "3", "1,2E-03"], [1.5, -2.25, 3, 0.0012]),
        (["1,234.5", "12", "1,200"], [1234.5, 12, 1200]),
        (["1.234,5", "12", "1.200"], [1234.5, 12, 1200]),
        (["1.234.567", "950", "1.200"], [1234567, 950, 1200]),
        (["0.123", "1.200", "950"], [0.123, 1.2, 950]),
        (["1 234,5", "1\xa0200", "1\u202f300"], [1234.5, 1200, 1300]),
        (["1'234.50", "1’200"], [1234.5, 1200]),
        (["12,34,567.5", "1,00,000"], [1234567.5, 100000]),
        (["$1,234.50", "-$2.00", "$-3.00", "($4.00)", " $ -  "], [1234.5, -2, -3, -4, 0]),
        (["12,50 €", "3 €", "4"], [12.5, 3, 4]),
        (["Fr. 12.50", "Fr. 3"], [12.5, 3]),
        (["12,50-", "3,00"], [-12.5, 3]),
        (["12%", "0.5 %", "0"], [12, 0.5, 0]),
        ([" 1.5 ", "−2", "１２"], [1.5, -2, 12]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1", "n/a", "?", "-", "#N/A", "NULL", "NaN", "2"], [1, *[None] * 6, 2]),
        (["1.5", "nan", "2.5"], [1.5, None, 2.5]),
    ],
)
def test_numbers_as_they_come(read_column, cells, values):
    assert read_column(cells)[0] == values


@pytest.mark.parametrize(
    "cells",
    [
        ["01067", "10115"],
        ["1", "2", "3", "4+"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["1.2.3", "1.10.0", "2.0.1"],
        ["10²", "10³"],
        ["EUR1", "EUR2"],
        [*MANY, "007"],
    ],
)
def test_labels_made_of_digits_stay_text(read_column, cells):
    assert read_column(cells)[0] == cells


@pytest.mark.parametrize(
    ("late", "value"), [("2.6", 2.6), ("2,6", 2.6), ("$7", 7), (" 7 ", 7), ("1,234.5", 1234.5)]
)
def test_one_late_cell_decides_the_column(read_column, late, value):
    assert read_column([*MANY, late])[0] == [*range(1, 301), value]


def test_a_late_cell_settles_the_early_ones(read_column):
    assert read_column(["1.200", "950"] * 200 + ["3,5"])[0][:2] == [1200, 950]


@pytest.mark.parametrize("before", [[], MANY, [f"${cell}" for cell in MANY]])
@pytest.mark.parametrize("mark", ".,")
def test_an_ambiguous_mark_is_refused_until_settled(read_column, mark, before):
    cells = [*before, "950", f"1{mark}200"]
    with pytest.raises(InputError, match=rf"column 'x' holds '1\{mark}200'.*--decimal"):
        read_column(cells)
    assert read_column(cells, decimal=mark)[0][-1] == 1.2
    assert read_column(cells, decimal=".,".replace(mark, ""))[0][-1] == 1200
    assert read_column(cells, types={"x": "categorical"})[0] == cells


def test_readings_that_differ_only_by_units_go_on(read_column):
    assert read_column(["1.200", "3.400", "0"]) == ([1.2, 3.4, 0], "")


def test_a_late_cell_without_the_mark_makes_the_readings_differ(read_column):
    with pytest.raises(InputError, match="--decimal"):
        read_column(["1.200", "3.400"] * 200 + ["950"])


def test_other_columns_settle_the_mark(read):
    table = read("a;b\n1.200;2,5\n950;3,5\n", wanted=["a"])
    assert table.frame["a"].to_list() == [1200, 950]
    assert "Read 'a' with a point between thousands (--decimal overrides)." in table.notices


def test_a_column_not_in_use_refuses_nothing(read):
    frame = read("a,b\n1.200,1\n950,2\n", wanted=["b"]).frame
    assert frame.schema == {"b": pl.Int64}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{cell}.5" for cell in MANY] + ["3,7"], "mixes decimal points and commas"),
        ([f"${cell}.5" for cell in MANY] + ["€3"], "mixes units"),
        ([f"{cell}.5%" for cell in MANY] + ["0.5"], "mixes units"),
    ],
)
def test_mixed_conventions_are_refused(read_column, cells, message):
    with pytest.raises(InputError, match=message):
        read_column(cells)


def test_stray_words_are_missing_and_counted(read_column):
    values, notices = read_column([*MANY, "pending", "pending", "n/a"])
    assert values == [*range(1, 301), None, None, None]
    assert "2 unreadable cells ('pending') as missing: 2 in 'x'" in notices
    assert "1 cell ('n/a') as missing" in notices


def test_many_words_make_categories_with_a_warning(read_column):
    cells = MANY + [f"A{cell}" for cell in MANY[:150]]
    values, notices = read_column(cells)
    assert values == cells
    assert "numbers are mixed with words" in notices


def test_declared_numeric(read_column):
    assert read_column(["007", "10", "x"], types={"x": "numeric"})[0] == [7, 10, None]


def test_own_missing_values(read_column):
    values, notices = read_column(["1.5", "-999", "-999.0", "n/a"], na_values=["-999"])
    assert values == [1.5, None, None, None]
    assert "3 cells" in notices


@pytest.mark.parametrize(
    ("cells", "values", "notice"),
    [
        (["69.0 kg", "70.5kg", " 8 kg ", "n/a", "0"], [69, 70.5, 8, None, 0], "without 'kg'"),
        (["1 year", "2 years", "10 years"], [1, 2, 10], "without 'year'"),
        (["-3,5 °C", "12 °C"], [-3.5, 12], "decimal comma"),
        (["1,200.5 sq ft", "950 sq ft"], [1200.5, 950], "without 'sq ft'"),
        (["1e-3 mg/m3", "2 mg/m3"], [0.001, 2], "without 'mg/m3'"),
        (["5.5 l/100km", "7 l/100km"], [5.5, 7], "without 'l/100km'"),
        (["$1.5M", "$20M"], [1.5, 20], "without 'M'"),
        ([f"{n} kg" for n in MANY] + ["7 lb"], [*range(1, 301), None], "unreadable cell ('7 lb')"),
        ([f"{n}k" for n in MANY] + ["950"], [*range(1, 301), None], "unreadable cell ('950')"),
        ([*MANY, "5k"], [*range(1, 301), None], "unreadable cell ('5k')"),
        (["'69.0'", "'-2'", "''", "'NA'", "3"], [69, -2, None, None, 3], "without their quotes"),
        ([*MANY, "'7", "'1,5'"], [*range(1, 301), 7, 1.5], "without their quotes"),
        (['=""1.5""', '""2""'], [1.5, 2], "without their quotes"),
        (["'69 kg'", "'70.5 kg'"], [69, 70.5], "without 'kg'"),
        (["'31.01.2024'", "'01.02.2024'"], [date(2024, 1, 31), date(2024, 2, 1)], "day first"),
        (["'yes'", "'no'", "'?'"], [True, False, None], "as missing"),
        (["'red'", "'NULL'", "'t Zandt"], ["'red'", None, "'t Zandt"], "as missing"),
    ],
)
def test_units_and_quotes(read_column, cells, values, notice):
    found, notices = read_column(cells)
    assert found == values
    assert notice in notices


@pytest.mark.parametrize(
    ("cells", "notice"),
    [
        (["500 g", "1 kg", "250 g", "2 kg"], "in the same unit"),
        ([f"{n} {'kg' if int(n) % 4 else 'lb'}" for n in MANY], "in the same unit"),
        (["1.2k", "950", "3.4k", "12", "5k"], "in the same unit"),
        (["'01067", "'10115"], "leading zeros"),
        (["18-24 years", "25-34 years", "65+ years"], ""),
        ([f"{n} a{'/2' * 60} b c" for n in range(3)], ""),
        (["1st", "2nd", "3rd"], ""),
        (["1Story", "1.5Fin", "2.5Unf"], ""),
        (["12A", "12B", "14C"], ""),
    ],
)
def test_several_units_make_categories(read_column, cells, notice):
    found, notices = read_column(cells)
    assert found == cells
    assert notice in notices if notice else not notices


def test_a_file_in_single_quotes(read):
    table = read("'age','city'\n'53','Bern'\n'60','Oslo'\n'20','Bern'\n")
    assert table.frame.columns == ["age", "city"]
    assert table.frame["age"].to_list() == [53, 60, 20]
