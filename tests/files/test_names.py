from covary._files.names import unique_names


def test_good_names_are_left_alone():
    assert unique_names(["a", "A", " b"]) == (["a", "A", " b"], [])


def test_each_kind_of_change_is_reported():
    names, notices = unique_names(["a", "a", "a_2", None, " ", 1, "1", "column_4"])
    assert names == ["a", "a_3", "a_2", "column_4_2", "column_5", "1", "1_2", "column_4"]
    assert notices == [
        "2 blank column names became 'column_4_2', 'column_5'.",
        "2 repeated column names became 'a_3', '1_2'.",
        "1 non-text column name became '1'.",
    ]


def test_many_equal_names_take_one_line():
    names, notices = unique_names(["x"] * 20_000)
    assert len(set(names)) == 20_000
    assert notices == ["19,999 repeated column names became 'x_2', 'x_3', 'x_4' and 19,996 more."]
