import pytest

from covary._errors import InputError

HEADER = "city,age,income\n"
BODY = "Bern,53,2970.76\nOslo,60,3299.44\nBern,20,1658.75\nRome,41,\n"
CLEAN = HEADER + BODY


def test_a_clean_file_has_no_notices(read):
    table = read(CLEAN)
    assert table.frame.to_dict(as_series=False) == {
        "city": ["Bern", "Oslo", "Bern", "Rome"],
        "age": [53, 60, 20, 41],
        "income": [2970.76, 3299.44, 1658.75, None],
    }
    assert (table.label, table.notices) == ("table.csv", ())


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ("\ufeff" + CLEAN, None),
        (CLEAN.replace("\n", "\r\n"), None),
        (CLEAN.replace("\n", "\r"), None),
        (CLEAN.replace("\n", "\r\r\n"), None),
        (CLEAN.rstrip(), None),
        ("\n\n" + CLEAN + "\n\n", None),
        (CLEAN.replace(",", ", ").replace("2970.76", '"2970.76"'), None),
        (CLEAN.replace(",", ";"), "semicolon"),
        (CLEAN.replace(",", "\t"), "tab"),
        (CLEAN.replace(",", "|"), "bar"),
        ("sep=:\n" + CLEAN.replace(",", ":"), "':'"),
        ("Loans\n" + CLEAN, "1 line above"),
        ("Loans, by city, 2024\n\n" + CLEAN, "2 lines above"),
        ("Loans,,\n,,\n" + CLEAN, "2 lines above"),
        ("Exported,2024-01-31,\nRows,4,\n" + CLEAN, "2 lines above"),
        ("# made by a tool\n# version, 2\n" + CLEAN, "2 lines above"),
        ("Place,Person,Person\n" + CLEAN, "1 line above"),
        (HEADER + ",years,EUR\n" + BODY, "second header row"),
        (CLEAN.replace("Oslo", "\n,,\n  \nOslo"), "3 empty rows"),
        (CLEAN + ",,\n,,\n", "2 empty rows"),
        (CLEAN.replace("\n", ",,\n"), "2 empty unnamed columns"),
        (HEADER + BODY.replace("\n", ",\n"), "1 empty unnamed column"),
        (HEADER.replace("\n", ",\n") + BODY, "1 empty unnamed column"),
        (CLEAN.replace("Rome", HEADER + "Rome"), "1 repeated header"),
        (CLEAN + "Total,174,7928.95\n", "1 line below"),
        (CLEAN + "\nFigures are provisional\nand in euros\n", "2 lines below"),
        (CLEAN + "(4 rows)\n", "1 line below"),
    ],
)
def test_same_table(read, text, notice):
    table = read(text)
    assert table.frame.equals(read(CLEAN).frame)
    assert notice in " ".join(table.notices) if notice else not table.notices


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (BODY, ["column_1", "column_2", "column_3"], 4),
        ("a,x\nb,y\na,y\nb,x\n", ["column_1", "column_2"], 4),
        ("kind,size\na,x\nb,y\n", ["kind", "size"], 2),
        ("Title,,\nkind,size,hue\na,x,red\nb,y,red\n", ["kind", "size", "hue"], 2),
        ("country,2019,2020\nPeru,1.5,2.5\nFiji,3.5,4.5\n", ["country", "2019", "2020"], 2),
        ("GDP,,\ncountry,2019,2020\nPeru,1.5,2.5\nFiji,3.5,4.5\n", ["country", "2019", "2020"], 2),
        ("0,1,2\n5,3,8\n2,9,4\n", ["0", "1", "2"], 2),
        (",a\n0,5\n1,3\n", ["column_1", "a"], 2),
        ("a,,a\n1,2,3\n4,5,6\n", ["a", "column_2", "a_2"], 2),
        ("a\tb\ngene1\t1\t2\ngene2\t3\t4\n", ["column_1", "a", "b"], 2),
        ("x^2,y\n1,2\n4,5\n", ["x^2", "y"], 2),
        ("*,^a$,=1+1\n1,2,x\n4,5,y\n", ["*", "^a$", "=1+1"], 2),
        ("Gewicht, kg;Preis, EUR\n" + "1,5;2,5\n" * 20, ["Gewicht, kg", "Preis, EUR"], 20),
        ("Title\nkind,n\nx,1\ny,\nz,\nx,\ny,\n", ["kind", "n"], 5),
        ("Title,,\n,kind,hue\n,x,red\n,,\n,y,red\n,z,blue\n", ["kind", "hue"], 3),
        ("city,price\nRome,pending\nBern,1\nOslo,2\nRiga,3\n", ["city", "price"], 4),
        ("a,b\n#N/A,1\n2,3\n4,5\n", ["a", "b"], 3),
    ],
)
def test_header(read, text, names, rows):
    frame = read(text).frame
    assert (frame.columns, frame.height) == (names, rows)


def test_a_row_of_dashes_under_the_header_is_no_data(read):
    table = read("a,b,c,d,e\n-,-,,,\n" + "1,2,3,4,5\n6,7,8,9,0\n" * 2)
    assert table.frame.height == 4
    assert "second header row" in table.notices[0]


def test_options_override_the_layout(read):
    assert read(BODY, skip_rows=0).frame.columns == ["Bern", "53", "2970.76"]
    assert read(CLEAN, no_header=True).frame.height == 5
    assert read("a,b,c\n1,2,3\n" + CLEAN, skip_rows=2).frame.equals(read(CLEAN).frame)
    assert read(CLEAN + "Total,174,7928.95\n", skip_footer=0).frame.height == 5
    assert read(CLEAN + "one\ntwo,2\n", skip_footer=2).frame.equals(read(CLEAN).frame)
    assert read("a  b\n 1  2 \n3 4\n", separator="space").frame.rows() == [(1, 2), (3, 4)]


@pytest.mark.parametrize("rows", ["Doe, Jane;1,5\nRoe, John;2,5\n" * 10, "1,5;2,5\n3,5;4,5\n"])
def test_a_separator_that_fits_by_chance_is_not_taken_in_silence(read, rows):
    text = "Gewicht, kg;Preis, EUR\n" + rows
    with pytest.raises(InputError, match="--separator"):
        read(text)
    assert read(text, separator=";").frame.width == 2


def test_quotes(read):
    table = read('n,note\n1,"a, b"\n2,"say ""hi"""\n3,"two\n\nlines"\n')
    assert table.frame["note"].to_list() == ["a, b", 'say "hi"', "two\n\nlines"]
    assert table.notices == ("Quoted cells hold 2 line breaks, the first on line 4.",)
    sizes = read('n,size\n1,5" nail\n2,pin\n3,6" nail\n').frame["size"]
    assert sizes.to_list() == ['5" nail', "pin", '6" nail']


@pytest.mark.parametrize("rows_before", [1, 500])
@pytest.mark.parametrize("rows_after", [0, 50])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Bern,1,2,5", "is too long"),
        ("Bern,1,2,", "is too long"),
        ("Bern,1", "is too short"),
        ('"Bern, BE",1', "is too short"),
        ("Ber", "is too short"),
        ('"Bern,1,2', "opens a quote that is never closed"),
        ('"Bern" BE,1,2', "has text after a closing quote"),
    ],
)
def test_a_broken_row_is_refused_with_its_line(read, row, cause, rows_before, rows_after):
    good = "Oslo,60,3299.44\n"
    text = "Loans\n" + HEADER + good * (rows_before + 1) + row + "\n" + good * rows_after
    with pytest.raises(InputError, match=f"table.csv: line {rows_before + 4} {cause}"):
        read(text)


def test_a_blank_line_does_not_hide_a_short_row(read):
    with pytest.raises(InputError, match="line 5 is too short"):
        read("a,b\n1,2\n\n3,4\n5\n6,7\n8,9\n")


def test_two_open_quotes_do_not_join_rows(read):
    with pytest.raises(InputError, match="line 2 opens a quote"):
        read('n,city\n1,"Bern\n2,"Oslo"\n3,"Rome\n4,"Riga"\n', separator=",")


def test_line_numbers_count_quoted_breaks(read):
    with pytest.raises(InputError, match="line 5 is too short"):
        read('n,note\n1,"a\nb"\n2,c\n3\n4,d\n')


@pytest.mark.parametrize(
    "text", ["age,income\n53,2970,76\n60,3299,44\n20,1658,75\n", "x\n1,5\n2,5\n"]
)
def test_unquoted_decimal_commas_are_refused(read, text):
    with pytest.raises(InputError, match="line 2 is too long"):
        read(text, separator=",")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        (" \n\n", "it is empty"),
        (HEADER, "header but no data rows"),
        (HEADER + ",,\n", "header but no data rows"),
        ('a,"b\n1,2\n3,4\n', "line 1 opens a quote"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary file"),
        ('[{"a": 1, "b": 2}]', "it is JSON"),
        ("[[1,2],[3,4]]", "it is JSON"),
        ("--\n-- PostgreSQL database dump\n--\n", "it is SQL"),
        ('"n" "city"\n"1" 5 "Bern"\n"2" 6 "New York"\n', "Pass --separator space"),
        ("1.5e+00 2.5e+00\n" * 5, "Pass --separator space"),
        ("<!DOCTYPE html>\n<p>Sign in</p>", "it is HTML"),
    ],
)
def test_no_table(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
