"""Typing a table of text: decide each column's reading, apply it, and account for every cell.

A reading is first made from a few cells. It gives null for a cell that does not fit, and those
cells then confirm or overturn it, so the whole column decides at little more than a cast's cost.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial

import polars as pl

from covary._errors import InputError
from covary._files.dates import decide_dates, is_date, proven_orders
from covary._files.levels import decide_booleans, decide_levels
from covary._files.options import ReadOptions
from covary._files.readings import Convention, Reading
from covary._files.values import Codes, decide_numbers, is_number, proven_decimals
from covary._files.wording import MOST_LISTED, counted, listed, quoted
from covary._files.words import means_missing

SAMPLE_CELLS = 20_000
FEWEST_SAMPLE_ROWS, MOST_SAMPLE_ROWS = 5, 100
MOST_REVISIONS = 3


def type_columns(
    frame: pl.DataFrame, in_use: Collection[str], types: Mapping[str, str], options: ReadOptions
) -> tuple[pl.DataFrame, list[str]]:
    """The frame with the columns in use typed, and the notices."""
    columns = {column.name: column for column in frame}
    account = _Account()
    for name in in_use:
        columns[name] = account.declared_missing(_plain_dtype(columns[name]), options)
    texts = pl.DataFrame(
        {name: cells for name, cells in columns.items() if cells.dtype == pl.String}
    )
    judge = _Judge(texts, types, options)
    guesses = {
        name: judge.guess(name, judge.samples[name]) for name in texts.columns if name in in_use
    }
    trials = apply_readings(texts, {name: guess for name, guess in guesses.items() if guess})
    for name, guess in guesses.items():
        cells = columns[name]
        reading, values = judge.confirm(cells, guess, trials.get(name))
        account.add(cells, reading, values)
        columns[name] = values
    return pl.DataFrame(columns), account.notices()


def apply_readings(texts: pl.DataFrame, readings: Mapping[str, Reading]) -> dict[str, pl.Series]:
    """One query for all the columns, with one expression for those that share a reading."""
    positions = defaultdict(list)
    for position, name in enumerate(texts.columns):
        if name in readings:
            positions[readings[name]].append(position)
    # By position, since Polars takes a name such as "^a$" for a pattern.
    values = texts.select(reading.parse(pl.nth(shared)) for reading, shared in positions.items())
    return {column.name: column for column in values}


class _Judge:
    """Decides the readings of one table, whose columns lend each other their conventions."""

    def __init__(self, texts: pl.DataFrame, types: Mapping[str, str], options: ReadOptions) -> None:
        self.texts, self.types, self.options = texts, types, options
        rows = min(MOST_SAMPLE_ROWS, max(FEWEST_SAMPLE_ROWS, SAMPLE_CELLS // max(texts.width, 1)))
        self.samples = _first_texts(texts, rows)
        self.decimal = Convention(options.decimal, cache(partial(self._agreed, proven_decimals)))
        self.order = Convention(options.date_order, cache(partial(self._agreed, proven_orders)))

    def guess(self, name: str, sample: Collection[str]) -> Reading | None:
        """The reading that some of a column's texts give, if it is firm."""
        with suppress(InputError):
            reading = self._decide_values(name, sample)
            if reading and reading.firm:
                return reading
        return None

    def confirm(
        self, cells: pl.Series, guess: Reading | None, values: pl.Series | None
    ) -> tuple[Reading, pl.Series]:
        """The reading of the whole column, and its values."""
        sample = self.samples[cells.name]
        for _ in range(MOST_REVISIONS):
            if guess is None or values is None:
                break
            unread = [text for text in _unread(cells, values) if not means_missing(text)]
            if not unread:
                return guess, values
            sample = list(dict.fromkeys([*sample, *unread[:MOST_SAMPLE_ROWS]]))
            revised = self.guess(cells.name, sample)
            if revised and revised == guess:
                if len(unread) > MOST_SAMPLE_ROWS:
                    break
                return revised, values
            guess, values = revised, revised.apply(cells) if revised else None
        reading = self._decide(cells)
        return reading, reading.apply(cells)

    def _decide_values(self, name: str, texts: Collection[str]) -> Reading | None:
        declared = self.types.get(name)
        if declared == "categorical":
            return None
        try:
            numbers = decide_numbers(texts, self.decimal) if declared is None else None
            dates = numbers or decide_dates(texts, self.order)
            return dates or (decide_numbers(texts, self.decimal, True) if declared else None)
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
        samples = _first_texts(self.texts, MOST_SAMPLE_ROWS).values()
        found = {convention for sample in samples for convention in proven(sample)}
        return found.pop() if len(found) == 1 else None


class _Account:
    """What was decided, gathered so that a thousand like columns take one line."""

    def __init__(self) -> None:
        self.columns_by_note: defaultdict[str, list[str]] = defaultdict(list)
        self.cells_lost: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.words_lost: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, cells: pl.Series, reading: Reading, values: pl.Series) -> None:
        for note in reading.notes:
            self.columns_by_note[note].append(cells.name)
        if values.null_count() > cells.null_count():
            lost = cells.filter(values.is_null()).drop_nulls().alias("text")
            for text, count in lost.value_counts().sort("text").iter_rows():
                if word := text.strip():
                    usual = means_missing(word) or values.dtype in (pl.String, pl.Boolean)
                    self._lose("cell" if usual else "unreadable cell", cells.name, word, count)

    def declared_missing(self, cells: pl.Series, options: ReadOptions) -> pl.Series:
        """The column without the user's own missing words, such as -999."""
        for word in options.na_values or ():
            if cells.dtype == pl.String:
                hits = cells.str.strip_chars() == word
            elif cells.dtype.is_numeric():
                hits = cells == pl.Series([word]).cast(pl.Float64, strict=False)
            else:
                continue
            if count := int(hits.sum()):
                self._lose("cell", cells.name, word, count)
                cells = cells.clone().scatter(hits.arg_true(), None)
        return cells

    def notices(self) -> list[str]:
        decisions = [
            f"Read {listed(names)} {note}." for note, names in self.columns_by_note.items()
        ]
        return decisions + list(self._losses())

    def _lose(self, kind: str, name: str, word: str, count: int) -> None:
        self.cells_lost[kind][name] += count
        self.words_lost[kind][word] += count

    def _losses(self) -> Iterator[str]:
        for kind, by_column in self.cells_lost.items():
            words = listed([word for word, _ in self.words_lost[kind].most_common()])
            places = [f"{n:,} in {quoted(name)}" for name, n in by_column.most_common(MOST_LISTED)]
            if len(by_column) > MOST_LISTED:
                places.append(
                    f"the rest in {counted(len(by_column) - MOST_LISTED, 'other column')}"
                )
            cells = counted(by_column.total(), kind)
            yield f"Read {cells} ({words}) as missing: {', '.join(places)}."


def _plain_dtype(column: pl.Series) -> pl.Series:
    """A typed file's column as the same table would come from text."""
    if column.dtype == pl.Categorical:
        return column.cast(pl.String)
    return column.fill_nan(None) if column.dtype.is_float() else column


def _first_texts(texts: pl.DataFrame, rows: int) -> dict[str, list[str]]:
    head = texts.head(rows).to_dict(as_series=False)
    return {name: [text for text in dict.fromkeys(cells) if text] for name, cells in head.items()}


def _unread(cells: pl.Series, values: pl.Series) -> list[str]:
    if values.null_count() == cells.null_count():
        return []
    return cells.filter(values.is_null()).unique(maintain_order=True).drop_nulls().to_list()


def _mixture_notes(texts: pl.Series) -> list[str]:
    """A warning for a column that looks like numbers or dates but has too many other texts."""
    first = [text for text in texts.head(MOST_SAMPLE_ROWS) if not means_missing(text)]
    if sum(map(is_number, first)) > len(first) / 2:
        return ["as categories, since numbers are mixed with words (--types overrides)"]
    if sum(map(is_date, first)) > len(first) / 2:
        return ["as categories, since not all are valid dates or times"]
    return []
