"""Deciding how to read each column of text.

A reading is first made from a few cells. It gives null for a cell that does not fit, and those
cells then confirm or overturn it, so the whole column decides at little more than a cast's cost.
"""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import count

import polars as pl

from covary._errors import InputError
from covary._files.dates import TO_SHAPE, decide_dates, is_date, proven_orders
from covary._files.durations import decide_durations
from covary._files.levels import LevelReading, decide_booleans, decide_levels
from covary._files.measures import TEXTS_EXAMINED, unit_notes
from covary._files.options import ReadOptions
from covary._files.readings import Convention, Reading
from covary._files.texts import Texts
from covary._files.values import Codes, decide_numbers, is_number, proven_decimals
from covary._files.wording import quoted
from covary._files.words import means_missing

SAMPLE_CELLS = 20_000
FEWEST_SAMPLE_ROWS, MOST_SAMPLE_ROWS = 5, 100
MOST_GUESSES = 3

# A column's reading, and the texts to which it gives no value.
Verdict = tuple[Reading, Mapping[str, int]]
# Yields a reading to try and is sent the texts that it leaves unread; or None, for all the texts.
Trial = Generator[Reading | None, Texts | None, Verdict]


class Judge:
    """Decides the readings of one table, whose columns lend each other their conventions."""

    def __init__(
        self, first_cells: Mapping[str, pl.Series], types: Mapping[str, str], options: ReadOptions
    ) -> None:
        self.types, self.options = types, options
        rows = SAMPLE_CELLS // max(len(first_cells), 1)
        rows = min(MOST_SAMPLE_ROWS, max(FEWEST_SAMPLE_ROWS, rows))
        self.samples = {name: _first_texts(cells, rows) for name, cells in first_cells.items()}
        self.decimal = Convention(options.decimal, cache(partial(self._agreed, proven_decimals)))
        self.order = Convention(options.date_order, cache(partial(self._agreed, proven_orders)))

    def trial(self, name: str) -> Trial:
        evidence = self.samples[name]
        guess = self._guess(name, _one_of_each_shape(evidence)) or self._guess(name, evidence)
        for _ in range(MOST_GUESSES if guess else 0):
            unread = _counts((yield guess))
            strays = [text for text in unread if not means_missing(text)]
            evidence = list(dict.fromkeys(evidence + strays[:MOST_SAMPLE_ROWS]))
            revised = self._guess(name, evidence) if strays else guess
            if revised and revised == guess and len(strays) <= MOST_SAMPLE_ROWS:
                return revised, unread
            if not revised or revised == guess:
                break
            guess = revised
        return (yield from self._full_trial(name))

    def _full_trial(self, name: str) -> Trial:
        found = (yield None) or Texts.of(pl.Series(dtype=pl.String))
        reading = self._decide(name, found)
        for turn in count(1):
            if found.complete or isinstance(reading, LevelReading):
                break
            # Only a sample of the texts has spoken so far.
            unread = yield reading
            revised = self._decide(name, found.including(unread)) if unread else reading
            if revised == reading or (
                turn == MOST_GUESSES and not isinstance(revised, LevelReading)
            ):
                return reading, _counts(unread)
            reading = revised
        if reading == LevelReading():
            return reading, {}
        return reading, _counts(found.filter(reading.apply(found.texts).is_null()))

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
            return decide_values(texts, self.decimal, self.order, declared == "numeric")
        except InputError as error:
            raise InputError(f"column {quoted(name)} {error}") from None

    def _decide(self, name: str, found: Texts) -> Reading:
        texts = list(found.counts)
        reading = self._decide_values(name, texts)
        if reading and not isinstance(reading, Codes):
            return reading
        if self.types.get(name) == "categorical":
            return decide_levels(found, self.options)
        if booleans := decide_booleans(texts, self.options):
            return booleans
        levels = decide_levels(found, self.options)
        return levels.noting(*(reading.notes if reading else _mixture_notes(texts)))

    def _agreed(self, proven: Callable[[Collection[str]], set[str]]) -> str | None:
        samples = (s for name, s in self.samples.items() if self.types.get(name) != "categorical")
        found = {convention for sample in samples for convention in proven(sample)}
        return found.pop() if len(found) == 1 else None


def decide_values(
    texts: Collection[str], decimal: Convention, order: Convention, numeric: bool = False
) -> Reading | None:
    """The reading of a column with these distinct texts, unless they are words."""
    return (
        decide_durations(texts)
        or decide_numbers(texts, decimal, numeric)
        or decide_dates(texts, order)
    )


def _first_texts(cells: pl.Series, rows: int) -> list[str]:
    first = (cells.drop_nulls() if cells.null_count() > len(cells) / 2 else cells).head(rows)
    return [text for text in dict.fromkeys(first.to_list()) if text]


def _one_of_each_shape(texts: Sequence[str]) -> Collection[str]:
    """Numbers that differ only in their digits all tell the same, but for a leading zero."""
    return {(text[0] == "0", text.translate(TO_SHAPE)): text for text in texts}.values()


def _counts(found: Texts | None) -> dict[str, int]:
    return {text: rows for text, rows in found.counts.items() if text} if found else {}


def _mixture_notes(texts: Sequence[str]) -> Sequence[str]:
    """A warning for a column that looks like numbers or dates but has too many other texts."""
    first = [text for text in texts[:TEXTS_EXAMINED] if not means_missing(text)]
    if 2 * sum(map(is_number, first)) > len(first):
        return ["as categories, since numbers are mixed with words (--types overrides)"]
    if 2 * sum(map(is_date, first)) > len(first):
        return ["as categories, since not all are valid dates or times"]
    return unit_notes(first)
