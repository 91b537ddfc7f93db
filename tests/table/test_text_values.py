"""Text in a frame is read by the rules for files."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import covary
from covary._table.convert import to_column
from covary._table.text_values import read_values

DAYS = pl.Series(np.arange(19_000, 19_300)).cast(pl.Date)


@pytest.mark.parametrize("library", [pl.Series, pd.Series, list])
@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("{} kg", "read as numbers, without 'kg'"),
        ("'{}'", "read as numbers, without their quotes"),
        ("${}", "read without the sign '$'"),
    ],
)
def test_dressed_whole_numbers_are_numbers(library, form, note):
    column = to_column("x", library([form.format(n) for n in range(300)]))
    assert (column.type, column.note) == ("numeric", note)
    assert column.values.tolist() == list(range(300))


@pytest.mark.parametrize("format", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"])
def test_dates(format):
    column = to_column("x", DAYS.dt.strftime(format))
    assert column.type == "date"
    assert np.array_equal(column.values, to_column("x", DAYS).values)


def test_stray_words_and_late_levels():
    values = read_values([*map(str, range(200)), "1.5", "n/a", "?", "#N/A"]).values
    assert values.to_list() == [*range(200), 1.5, None, None, None]


@pytest.mark.parametrize("levels", [[], ["n/a"], ["red", "green"], ["01067", "10115"], ["1", "b"]])
def test_other_text_stays_text(levels):
    assert to_column("x", pl.Series(levels, dtype=pl.String)).type == "categorical"


@pytest.mark.parametrize(
    ("levels", "cause"),
    [(["5 kg", "7 lb"], "same unit"), (["03/04/2020", "04/03/2020"], "fit two orders")],
)
def test_a_note_says_why_values_stay_text(levels, cause):
    columns = covary.scan({"x": levels * 10, "y": [1, 2, 3, 4] * 5}).columns
    assert columns["type"][0] == "categorical"
    assert cause in columns["note"][0]


def test_words_are_given_up_on_early():
    class Unending(list):
        def __iter__(self):
            for number, level in enumerate(super().__iter__()):
                assert number < 100
                yield level

    assert read_values(Unending(f"word {n}" for n in range(10_000))).values is None
