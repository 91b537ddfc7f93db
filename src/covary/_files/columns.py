"""Typing a table of text: decide each column's reading, apply it, and account for every cell.

A reading is first made from a few cells. It gives null for a cell that does not fit, and those
cells then confirm or overturn it, so the whole column decides at little more than a cast's cost.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

import polars as pl

from covary._errors import InputError
from covary._files.account import Account
from covary._files.dates import decide_dates, is_date, proven_orders
from covary._files.levels import decide_booleans, decide_levels
from covary._files.options import ReadOptions
from covary._files.readings import Convention, Reading, apply_readings
from covary._files.values import Codes, decide_numbers, is_number, proven_decimals
from covary._files.wording import quoted
from covary._files.words import means_missing

SAMPLE_CELLS = 20_000
FEWEST_SAMPLE_ROWS, MOST_SAMPLE_ROWS = 5, 100
MOST_GUESSES = 3


def type_columns(
    frame: pl.DataFrame, in_use: Collection[str], types: Mapping[str, str], options: ReadOptions
) -> tuple[pl.DataFrame, list[str]]:
    """The frame with the columns in use typed, and the notices."""
    account = Account()
    columns = {column.name: column for column in frame}
    for name in filter(in_use.__contains__, frame.columns):
        columns[name] = _without_declared_missing(_plain_dtype(columns[name]), options, account)
    texts = pl.DataFrame([cells for cells in columns.values() if cells.dtype == pl.String])
    names = [name for name in texts.columns if name in in_use]
    readings, values = _Judge(texts, types, options).read(names)
    for name in names:
        account.decided(name, readings[name].notes)
        for text, count in _unread(columns[name], values[name]).items():
            usual = means_missing(text) or values[name].dtype in (pl.String, pl.Boolean)
            account.lost(name, text, count, usual)
    return pl.DataFrame(columns | values), account.notices()


class _Judge:
    """Decides the readings of one table, whose columns lend each other their conventions."""

    def __init__(self, texts: pl.DataFrame, types: Mapping[str, str], options: ReadOptions) -> None:
        self.texts, self.types, self.options = texts, types, options
        self.columns = {cells.name: cells for cells in texts}
        rows = min(MOST_SAMPLE_ROWS, max(FEWEST_SAMPLE_ROWS, SAMPLE_CELLS // max(texts.width, 1)))
        self.samples = {name: _first_texts(cells, rows) for name, cells in self.columns.items()}
        self.decimal = Convention(options.decimal, cache(partial(self._agreed, proven_decimals)))
        self.order = Convention(options.date_order, cache(partial(self._agreed, proven_orders)))

    def read(self, names: Sequence[str]) -> tuple[dict[str, Reading], dict[str, pl.Series]]:
        """Each column's reading and values."""
        readings: dict[str, Reading] = {}
        values: dict[str, pl.Series] = {}
        evidence = {name: self.samples[name] for name in names}
        guesses = {name: guess for name in names if (guess := self._guess(name, evidence[name]))}
        for _ in range(MOST_GUESSES):
            values |= apply_readings(self.texts, guesses)
            tried, guesses = guesses, {}
            for name, guess in tried.items():
                unread = [
                    t for t in _unread(self.columns[name], values[name]) if not means_missing(t)
                ]
                evidence[name] = list(dict.fromkeys(evidence[name] + unread[:MOST_SAMPLE_ROWS]))
                revised = self._guess(name, evidence[name]) if unread else guess
                if revised and revised != guess:
                    guesses[name] = revised
                elif revised and len(unread) <= MOST_SAMPLE_ROWS:
                    readings[name] = revised
        rest = {name: self._decide(self.columns[name]) for name in names if name not in readings}
        return readings | rest, values | apply_readings(self.texts, rest)

    def _guess(self, name: str, sample: Collection[str]) -> Reading | None:
        """The reading that some of a column's texts give, if it is firm."""
        with suppress(InputError):
            reading = self._decide_values(name, sample)
            if reading and reading.firm:
                return reading
        return None

    def _decide_values(self, name: str, texts: Collection[str]) -> Reading | None:
        declared = self.types.get(name)
        if declared == "categorical":
            return None
        try:
            numbers = decide_numbers(texts, self.decimal, declared == "numeric")
            return numbers or decide_dates(texts, self.order)
        except InputError as error:
            raise InputError(f"column {quoted(name)} {error}") from None

    def _decide(self, cells: pl.Series) -> Reading:
        texts = cells.unique(maintain_order=True).drop_nulls()
        reading = self._decide_values(cells.name, texts)
        if reading and not isinstance(reading, Codes):
            return reading
        if self.types.get(cells.name) == "categorical":
            return decide_levels(cells, texts, self.options)
        if booleans := decide_booleans(texts, self.options):
            return booleans
        levels = decide_levels(cells, texts, self.options)
        return levels.noting(*(reading.notes if reading else _mixture_notes(texts)))

    def _agreed(self, proven: Callable[[Collection[str]], set[str]]) -> str | None:
        samples = (s for name, s in self.samples.items() if self.types.get(name) != "categorical")
        found = {convention for sample in samples for convention in proven(sample)}
        return found.pop() if len(found) == 1 else None


def _plain_dtype(column: pl.Series) -> pl.Series:
    """A typed file's column as the same table would come from text."""
    if column.dtype == pl.Categorical:
        return column.cast(pl.String)
    return column.fill_nan(None) if column.dtype.is_float() and column.is_nan().any() else column


def _without_declared_missing(
    cells: pl.Series, options: ReadOptions, account: Account
) -> pl.Series:
    """The column without the user's own missing words. -999 also stands for -999.0."""
    if not options.na_values or not (cells.dtype == pl.String or cells.dtype.is_numeric()):
        return cells
    texts = cells.cast(pl.String).str.strip_chars()
    numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    for word in options.na_values:
        hits = texts == word
        if (number := pl.Series([word]).cast(pl.Float64, strict=False).item()) is not None:
            hits |= (numbers == number) & ~texts.str.contains(r"^0\d")
        account.lost(cells.name, word, int(hits.sum()), usual=True)
        cells = cells.clone().scatter(hits.arg_true(), None)
    return cells


def _first_texts(cells: pl.Series, rows: int) -> list[str]:
    first = (cells.drop_nulls() if cells.null_count() > len(cells) / 2 else cells).head(rows)
    return [text for text in dict.fromkeys(first.to_list()) if text]


def _unread(cells: pl.Series, values: pl.Series) -> Counter[str]:
    """The texts that gave no value, with their counts."""
    if values.null_count() == cells.null_count():
        return Counter()
    return Counter(filter(None, cells.filter(values.is_null()).to_list()))


def _mixture_notes(texts: pl.Series) -> list[str]:
    """A warning for a column that looks like numbers or dates but has too many other texts."""
    first = [text for text in texts.head(MOST_SAMPLE_ROWS) if not means_missing(text)]
    if sum(map(is_number, first)) > len(first) / 2:
        return ["as categories, since numbers are mixed with words (--types overrides)"]
    if sum(map(is_date, first)) > len(first) / 2:
        return ["as categories, since not all are valid dates or times"]
    return []
