from datetime import time, timedelta

import pandas as pd
import polars as pl
import pytest

SECONDS = [0, 59.5, 3600, 86_400, 90_061.000001, 400 * 86_400, -1, -90_000]
LENGTHS = [timedelta(seconds=seconds) for seconds in SECONDS]


@pytest.mark.parametrize(
    "cells",
    [
        list(map(str, LENGTHS)),
        pd.Series(LENGTHS).to_csv(index=False).splitlines()[1:],
        pl.Series(LENGTHS).dt.to_string().to_list(),
        [
            "00:00:00",
            "00:00:59.5",
            "01:00:00",
            "1 day",
            "1 day 01:01:01.000001",
            "400 days",
            "-00:00:01",
            "-1 days -01:00:00",
        ],
        [
            "0:00:00",
            "0:00:59.5",
            "1:00:00",
            "24:00:00",
            "25:01:01.000001",
            "9600:00:00",
            "-0:00:01",
            "-25:00:00",
        ],
    ],
    ids=["Python", "pandas", "ISO", "PostgreSQL", "Excel"],
)
def test_durations(read_column, cells):
    assert read_column([*cells, "n/a", " "])[0] == [*LENGTHS, None, None]


def test_one_late_day_makes_times_durations(read_column):
    clocks = [f"01:{minute:02}:{second:02}" for minute in range(5) for second in range(60)]
    assert read_column(clocks)[0][0] == time(1)
    values, notices = read_column([*clocks, "1 day 02:00:00"])
    assert (values[0], values[-1], notices) == (timedelta(hours=1), timedelta(hours=26), "")


def test_columns_that_share_a_reading_keep_their_own_values(read):
    frame = read("a,b\n25:00:00,30:00:00\n-1:00:00,0:00:00\n").frame
    assert frame.select(pl.all().dt.total_hours()).rows() == [(25, 30), (-1, 0)]
