from datetime import date, datetime, time

import pytest

from covary._errors import InputError

DAYS = [date(2024, 1, 31), date(2023, 9, 5)]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2023-09-05"],
        [" 2024/1/31", "2023/9/5 "],
        ["31.01.2024", "5.9.2023"],
        ["31. 1. 2024", "5. 9. 2023"],
        ["31/01/2024", "05/09/2023"],
        ["1/31/2024", "9/5/2023"],
        ["1/31/24", "9/5/23"],
        ["31 Jan 2024", "5 September 2023"],
        ["31-JAN-24", "05-SEP-23"],
        ["31JAN2024", "05SEP2023"],
        ["Jan 31, 2024", "September 5, 2023"],
        ["2024年1月31日", "2023年9月5日"],
        ["2024-01-31", "September 5, 2023"],
    ],
)
def test_dates_as_they_come(read_column, cells):
    assert read_column(cells)[0] == DAYS


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("2024-01-31 13:05", datetime(2024, 1, 31, 13, 5)),
        ("2024-01-31T13:05:06.25", datetime(2024, 1, 31, 13, 5, 6, 250_000)),
        ("2024-01-31T13:05:06Z", datetime(2024, 1, 31, 13, 5, 6)),
        ("2024-01-31 13:05:06+02:00", datetime(2024, 1, 31, 11, 5, 6)),
        ("2024-01-31 13:05:06 UTC", datetime(2024, 1, 31, 13, 5, 6)),
        ("1/31/2024 1:05 PM", datetime(2024, 1, 31, 13, 5)),
        ("13:05", time(13, 5)),
        ("1:05:06 pm", time(13, 5, 6)),
        ("2024-03", date(2024, 3, 1)),
        ("Mar 2024", date(2024, 3, 1)),
    ],
)
def test_times_and_months(read_column, cell, value):
    assert read_column([cell, "n/a", cell])[0] == [value, None, value]


def test_a_late_time_is_not_cut_off(read_column):
    values, _ = read_column(["2024-01-31"] * 200 + ["2024-02-01 06:00"])
    assert values[-2:] == [datetime(2024, 1, 31), datetime(2024, 2, 1, 6)]


def test_ambiguous_order_is_refused_until_settled(read_column):
    cells = ["03/04/2020", "04/03/2020"]
    with pytest.raises(InputError, match=r"column 'x'.*'03/04/2020'.*--date-order dmy"):
        read_column(cells)
    assert read_column(cells, date_order="dmy")[0][0] == date(2020, 4, 3)
    assert read_column(cells, date_order="mdy")[0][0] == date(2020, 3, 4)
    assert read_column([*cells * 200, "04/30/2020"])[0][0] == date(2020, 3, 4)


def test_orders_that_rank_the_rows_alike_go_on(read_column):
    values, notices = read_column(["01/11/2020", "01/12/2020", "01/01/2021"])
    assert values == [date(2020, 11, 1), date(2020, 12, 1), date(2021, 1, 1)]
    assert "--date-order" in notices


def test_another_column_settles_the_order(read):
    frame = read("a,b\n03/04/2020,04/30/2020\n04/03/2020,05/01/2020\n").frame
    assert frame.row(0) == (date(2020, 3, 4), date(2020, 4, 30))


def test_columns_with_one_reading_stay_apart(read):
    frame = read("a,b\n31-Jan-24,5-Sep-23\n,31-Jan-24\n").frame
    assert frame.rows() == [tuple(DAYS), (None, DAYS[0])]


def test_both_orders_in_one_column_are_refused(read_column):
    with pytest.raises(InputError, match="'31/01/2024' and '01/31/2024'"):
        read_column(["31/01/2024"] * 200 + ["01/31/2024"])


def test_a_two_digit_year_in_front_is_not_taken_for_a_day(read_column):
    cells = ["24-01-31", "24-02-01", "24-02-15"]
    with pytest.raises(InputError, match="--date-order ymd"):
        read_column(cells)
    assert read_column(cells, date_order="ymd")[0][0] == DAYS[0]


def test_two_digit_years_keep_their_order(read_column):
    values, _ = read_column(["31/01/55", "31/01/70", "31/01/88", "31/01/05"])
    assert [value.year for value in values] == [1955, 1970, 1988, 2005]


def test_an_impossible_date_is_missing_and_counted(read_column):
    values, notices = read_column(["2024-01-31", "2023-09-05", "2023-02-30", "2024-01-31"])
    assert values == [*DAYS, None, DAYS[0]]
    assert "1 unreadable cell ('2023-02-30')" in notices


@pytest.mark.parametrize("cells", [["45:30", "61:02", "12:00"], ["2018-19", "2019-20", "2011-12"]])
def test_lookalikes_stay_text(read_column, cells):
    assert read_column(cells)[0] == cells
