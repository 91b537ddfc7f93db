"""Numbers with a unit of measure, such as 69.0 kg. The unit is what a column's texts share."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import islice

import polars as pl

from covary._files.words import means_missing, unquoted

TEXTS_EXAMINED = 30

# Digits occur in a unit only as in m2 and l/100km, so "31 Jan 2024" has none.
_WORD = r"""(?:[^\W\d_²³]|[°℃℉‰′″'"])(?:[^\s\d]|(?<=/)\d+|[23](?!\d))*+"""
_MEASURED = re.compile(
    rf"([-+−(.$£€¥\d][.,'’\d\s]{{0,40}}?(?<=\d)(?:e[-+]?\d+)?)\s*({_WORD}(?: {_WORD})?)"
)
_LABEL = re.compile(r"\d+(?:st|nd|rd|th|[A-Z]\w*)|[\d.]+[A-Z][a-z]{2,}")


def shared_measure(texts: Collection[str], is_number: Callable[[str], bool]) -> str | None:
    """The unit of most of the first texts, in the singular."""
    first = list(islice(texts, TEXTS_EXAMINED))
    matches = filter(None, (_MEASURED.fullmatch(unquoted(text)) for text in first))
    units = Counter(_singular(match[2]) for match in matches if not is_number(match[0]))
    for unit, count in units.most_common(1):
        if 2 * count > sum(not means_missing(text) and text != "0" for text in first):
            return unit
    return None


def measure_pattern(unit: str) -> str:
    """One of its groups is the number. Only zero may lack the unit: 950 beside 1.2k is not 950k."""
    plural = "s?" if len(unit) > 1 else ""
    return rf"^(?:(.*\d)\s*{pl.escape_regex(unit)}{plural}|(0))$"


def unit_notes(texts: Iterable[str]) -> tuple[str, ...]:
    """A warning for a column of categories that are quantities. 2nd and seat 12A are not."""
    first = [unquoted(text) for text in islice(texts, TEXTS_EXAMINED)]
    measured = sum(not _LABEL.fullmatch(text) for text in filter(_MEASURED.fullmatch, first))
    if measured < max(2, len(first) / 3):
        return ()
    return ("as categories, since not all are numbers in the same unit",)


def _singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 2 else unit
