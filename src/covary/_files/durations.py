"""Lengths of time, as pandas, Python, PostgreSQL, Excel and ISO 8601 write them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from covary._files.readings import Reading
from covary._files.words import recognise, strays_allowed

# Both have the same groups: days, hours, minutes and seconds. In "-1 days +23:00:00", each part
# has a sign of its own.
_SPELLED = re.compile(
    r"^(?:(-?[0-9]+) days?,? ?)?(?:[-+]?([0-9]+):([0-5][0-9]):([0-5][0-9](?:\.[0-9]+)?))?$"
)
_ISO = re.compile(
    r"^-?P(?:([0-9]+)D)?(?:T(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9]+(?:\.[0-9]+)?)S)?)?$"
)
# What neither a time of day nor a number of days can be.
_TELLING = re.compile(r"day.*:|^-.*:|^(?:2[4-9]|[3-9][0-9]|[0-9]{3,}):|T[0-9]")


@dataclass(frozen=True, kw_only=True)
class DurationReading(Reading):
    iso: bool

    def parse(self, cells: pl.Expr) -> pl.Expr:
        text, pattern = cells.str.strip_chars(), (_ISO if self.iso else _SPELLED).pattern
        days, hours, minutes, seconds = (
            text.str.extract(pattern, group).cast(pl.Float64).fill_null(0) for group in range(1, 5)
        )
        clock = hours * 3600 + minutes * 60 + seconds
        if self.iso:
            total = (days * 86_400 + clock) * (1 - 2 * text.str.starts_with("-"))
        else:
            total = days * 86_400 + clock * (1 - 2 * text.str.contains(r"-[0-9]+:"))
        fits = text.str.contains(pattern) & text.str.contains("[0-9]")
        microseconds = (total * 1e6).round().cast(pl.Int64, strict=False)
        return pl.when(fits).then(microseconds).cast(pl.Duration("us"))


def decide_durations(texts: Collection[str]) -> DurationReading | None:
    matches, strays = recognise(texts, _match, strays_allowed(len(texts)))
    patterns = {match.re for match in matches.values()}
    if len(patterns) != 1 or strays >= len(matches):
        return None
    if not any(_TELLING.search(match[0]) for match in matches.values()):
        return None
    return DurationReading(iso=_ISO in patterns)


def _match(text: str) -> re.Match[str] | None:
    match = _SPELLED.match(bare := text.strip()) or _ISO.match(bare)
    return match if match and any(match.groups()) else None
