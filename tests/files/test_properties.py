"""Any table in any dialect reads back as itself; any damage gives a table or an InputError."""

import csv
import gzip
import io
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from covary._errors import InputError

SETTINGS = settings(
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
NAMES = ["age", "net income", "Größe", "Preis, EUR", "a;b", "x|y", 'the "best"', "rate %", "zip"]
LEVELS = [
    "Bern",
    "Zürich",
    "New York",
    "a, b",
    "c; d",
    'say "hi"',
    '5" nail',
    "two\nlines",
    "l'eau",
]
VALUES = {
    "integer": st.integers(-(10**7), 10**7),
    "amount": st.integers(-(10**8), 10**8).map(lambda cents: cents / 100),
    "float": st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False),
    "level": st.sampled_from(LEVELS),
    "date": st.dates(date(1900, 1, 1), date(2100, 1, 1)),
    "boolean": st.booleans(),
}
# Somewhere in each column, so that it has one right reading.
TELLING_VALUES = {
    "integer": [1_234_567],
    "amount": [0.25],
    "float": [0.25],
    "level": ["Bern"],
    "date": [date(2024, 1, 31)],
    "boolean": [True, False],
}


@dataclass
class Dialect:
    separator: str
    marks: tuple[str, str]
    currency: str
    dates: str
    booleans: tuple[str, str]
    missing: str
    quoting: int
    line_end: str
    encoding: str
    top: str
    spare_columns: int
    compressed: bool

    def spell(self, kind, value):
        if value is None:
            return self.missing
        if kind == "boolean":
            return self.booleans[value]
        if kind == "date":
            return value.strftime(self.dates)
        if kind == "level":
            return value
        decimal, group = self.marks
        number = format(value, {"integer": ",", "amount": ",.2f", "float": ""}[kind])
        number = number.translate({ord("."): decimal, ord(","): group})
        return self.currency.format(number) if kind == "amount" else number

    def save(self, kinds, table):
        stream = io.StringIO()
        writer = csv.writer(
            stream, delimiter=self.separator, quoting=self.quoting, lineterminator="\r\n"
        )
        spare = [""] * self.spare_columns
        if self.top == "sep":
            stream.write(f"sep={self.separator}\r\n")
        elif self.top != "nothing":
            padding = [""] * (len(table) - 1) + spare if self.top == "padded title" else []
            writer.writerows([["Loan book", *padding], []])
        writer.writerow([*table, *spare])
        for row in zip(*table.values(), strict=True):
            writer.writerow([*map(self.spell, kinds, row), *spare])
        data = stream.getvalue().replace("\r\n", self.line_end).encode(self.encoding)
        return gzip.compress(data, mtime=0) if self.compressed else data


dialects = st.builds(
    Dialect,
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from(
        [(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\xa0")]
    ),
    currency=st.sampled_from(["{}", "${}", "{} €", "{}%", "{} kg", "'{}'"]),
    dates=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"]),
    booleans=st.sampled_from([("false", "true"), ("FALSCH", "WAHR"), ("No", "Yes")]),
    missing=st.sampled_from(["", "NA", "#N/A", "?", "NULL"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    top=st.sampled_from(["nothing", "sep", "title", "padded title"]),
    spare_columns=st.integers(0, 2),
    compressed=st.booleans(),
)


@st.composite
def tables(draw):
    rows = draw(st.integers(5, 20))
    names = draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=5, unique=True))
    kinds = [draw(st.sampled_from(list(VALUES))) for _ in names]
    table = {}
    for name, kind in zip(names, kinds, strict=True):
        # The first column has no gaps, since a wholly empty row is left out.
        cells = VALUES[kind] | st.none() if table else VALUES[kind]
        size = rows - len(TELLING_VALUES[kind])
        values = draw(st.lists(cells, min_size=size, max_size=size))
        at = draw(st.integers(0, size))
        table[name] = values[:at] + TELLING_VALUES[kind] + values[at:]
    return kinds, table


@seed(0)
@SETTINGS
@given(tables(), dialects)
def test_round_trip(read, kinds_and_table, dialect):
    kinds, table = kinds_and_table
    # A few accents cannot tell one code page from another.
    encoding = dialect.encoding if dialect.encoding == "cp1252" else None
    frame = read(dialect.save(kinds, table), encoding=encoding).frame
    assert list(frame.to_dict(as_series=False).items()) == list(table.items())


SCRAPS = [
    b'"',
    b"\n",
    b"\r",
    b",",
    b";",
    b"\t",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\\",
    b"-",
    b"9" * 30,
]
edits = st.tuples(
    st.floats(0, 1), st.integers(0, 40), st.sampled_from(SCRAPS) | st.binary(max_size=8)
)


@seed(0)
@SETTINGS
@given(tables(), dialects, st.lists(edits, min_size=1, max_size=5))
def test_mangled_bytes(read, kinds_and_table, dialect, edits):
    data = dialect.save(*kinds_and_table)
    for where, cut, scrap in edits:
        at = int(where * len(data))
        data = data[:at] + scrap + data[at + cut :]
    with suppress(InputError):
        table = read(data)
        assert table.frame.height > 0
        assert all(notice.isprintable() for notice in table.notices)
