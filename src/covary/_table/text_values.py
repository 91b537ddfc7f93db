"""Numbers and dates that a frame holds as text, read by the rules for files."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from covary._errors import InputError
from covary._files.columns import decide_values
from covary._files.measures import unit_notes
from covary._files.readings import Convention, Reading
from covary._files.values import Codes, NumberReading
from covary._table.column import as_texts

_FIRST_LEVELS = 100
# Python itself writes a decimal point, so "1.200" needs no option here.
_POINT = Convention(shown_elsewhere=lambda: ".")


@dataclass(frozen=True)
class TextValues:
    values: pl.Series | None  # of each level, null for a stray word; None if they stay text
    notes: Sequence[str] = ()
    codes: bool = False  # bare whole numbers, which were surely made text on purpose


def read_values(levels: Sequence[str]) -> TextValues:
    """
    >>> read_values(["1.5", "n/a", "2"]).values.to_list()
    [1.5, None, 2.0]
    >>> read_values(["01067", "10115"]).values is None
    True
    """
    first = list(levels[:_FIRST_LEVELS])
    reading = _decide(first)
    values = _values(reading, levels)
    if len(levels) > len(first) and (values is None or values.has_nulls() or not reading.firm):
        reading = _decide(levels)
        values = _values(reading, levels)
    # The flags are for files.
    notes = [f"read {note.partition(' (--')[0]}" for note in reading.notes]
    if values is None or not isinstance(reading, NumberReading):
        return TextValues(values, notes)
    bare = reading.plain and not notes and not values.has_nulls()
    return TextValues(values, notes, bare and (values == values.round()).all())


def _decide(texts: Sequence[str]) -> Reading:
    try:
        reading = decide_values(texts, _POINT, Convention())
    except InputError as error:
        cause = str(error).partition(". Pass")[0].partition(". Mend")[0]
        return Codes(notes=(f"as categories, since it {cause}",))
    return reading if reading and not isinstance(reading, Codes) else Codes(notes=unit_notes(texts))


def _values(reading: Reading, levels: Sequence[str]) -> pl.Series | None:
    return None if isinstance(reading, Codes) else reading.apply(as_texts(levels))
