import pytest


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["Zürich", " ZÜRICH ", "zu\u0308rich", "Bern"], ["Zürich"] * 3 + ["Bern"]),
        (["L'Aquila", "L’Aquila", "L'Aquila"], ["L'Aquila"] * 3),
        (["New York", "New\xa0York", "New York", "NEW YORK"], ["New York"] * 4),
        (["USA"] * 9 + ["Usa"], ["USA"] * 10),
        (["red", "NA", "N/A", "?", "-", "#N/A", " ", "blue"], ["red", *[None] * 6, "blue"]),
        (["DE", "NA", "ZA", "n/a"], ["DE", "NA", "ZA", None]),
        (["EMEA", "NA", "APAC"], ["EMEA", "NA", "APAC"]),
        (["NY", "NA", "TX", "CA"], ["NY", None, "TX", "CA"]),
        (["TRUE", "false", "NA", " True"], [True, False, None, True]),
        (["True", "False", "None"], [True, False, None]),
        (["yes", "No", "Y"], [True, False, True]),
        (["WAHR", "FALSCH"], [True, False]),
    ],
)
def test_spellings(read_column, cells, values):
    assert read_column(cells)[0] == values


@pytest.mark.parametrize(
    "cells",
    [["None", "Stone"], ["Na", "K", "Cl"], ["+", "-", "++"], ["yes", "no", "unknown"], ["F", "N"]],
)
def test_real_levels_are_kept(read_column, cells):
    assert read_column(cells) == (cells, "")


def test_case_can_be_kept(read_column):
    assert "--keep-case" in read_column(["AA", "Aa", "aa"])[1]
    assert read_column(["AA", "Aa", "aa"], keep_case=True) == (["AA", "Aa", "aa"], "")


def test_own_missing_words_replace_the_usual_ones(read_column):
    assert read_column(["DE", "NA", "?", "ZA"], na_values="NA")[0] == ["DE", None, "?", "ZA"]


def test_identifiers_keep_their_missing_words(read_column):
    cells = [f"id{row}" for row in range(100_001)]
    assert read_column([*cells, "NA"])[0] == [*cells, None]
