"""Labels for ranges of a column. Bounds are round, and the ends open to hide the extremes."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from covary._table.column import show_value
from covary._table.profile import Profile

# From the limits of a cut, the texts that end the range below it and start the one above.
Bound = Callable[[float, float], tuple[str, str]]

_DATE_UNITS = ("Y", "M", "D", "h", "m", "s", "ms")
_DURATION_UNITS = {"days": 86_400e6, "h": 3_600e6, "min": 60e6, "s": 1e6, "ms": 1e3, "µs": 1.0}


class Span(NamedTuple):
    low: float
    high: float
    latest_start: float  # its label may start as late as this, to be round


def range_labels(profile: Profile, spans: Sequence[Span]) -> list[str]:
    if profile.type == "date":
        return _labels(spans, lambda value: show_value(value, "date"), _date_bound, " to ")
    if profile.type == "duration":
        typical = max((abs(span.low) for span in spans[1:]), default=0)
        unit = next((name for name, size in _DURATION_UNITS.items() if typical >= 3 * size), "µs")
        scaled = [Span(*(end / _DURATION_UNITS[unit] for end in span)) for span in spans]
        return [f"{label} {unit}" for label in _number_labels(scaled)]
    if profile.type == "numeric":
        return _number_labels(spans)
    named = ([show_value(end, profile.type, profile.levels) for end in span[:2]] for span in spans)
    return [" to ".join(dict.fromkeys(ends)) for ends in named]


def _number_labels(spans: Sequence[Span]) -> list[str]:
    # Differences of decimals carry noise in their last digits.
    tidy = [Span(*(float(f"{end:.11g}") for end in span)) for span in spans]
    if all(lower.high < upper.low for lower, upper in pairwise(tidy)) and abs(tidy[0].low) < 1e9:
        spans = tidy
    ends = [end for span in spans for end in span[:2] if math.isfinite(end)]
    whole = all(end.is_integer() and abs(end) < 1e15 for end in ends)
    comma = "," * (max(map(abs, ends), default=0) >= 1e4)  # years take none

    def show(value: float | Decimal) -> str:
        digits = Decimal(str(value)).normalize() + 0
        if not digits.is_finite():
            return str(value)
        return format(digits, f"{comma}f") if -7 < digits.adjusted() < 16 else f"{float(digits)}"

    def bound(above: float, up_to: float) -> tuple[str, str]:
        cut = _roundest(above, up_to)
        return show(cut - whole), show(cut)

    return _labels(spans, show, bound, " to " if min(ends, default=0) < 0 else "–")


def _labels(
    spans: Sequence[Span], show: Callable[[float], str], bound: Bound, joint: str
) -> list[str]:
    limits = [(lower.high, upper.latest_start) for lower, upper in pairwise(spans)]
    cuts = [bound(*both) if all(map(math.isfinite, both)) else None for both in limits]
    labels = []
    for span, below, above in zip(spans, [None, *cuts], [*cuts, None], strict=True):
        if span.low == span.high:
            labels.append(show(span.low))
        elif below and above:
            labels.append(f"{below[1]}{joint}{above[0]}")
        else:
            labels.append(f"≥ {below[1]}" if below else f"< {above[1]}" if above else "any")
    return labels


def _roundest(above: float, up_to: float) -> Decimal:
    """
    >>> [float(_roundest(*limits)) for limits in [(3.14, 3.27), (-4.0, 1.0), (25.0, 26.0)]]
    [3.2, 0.0, 26.0]
    """
    low, high = Decimal(repr(above)), Decimal(repr(up_to))
    first = max(abs(low), abs(high)).adjusted() + 1
    steps = (Decimal(digit).scaleb(first - places) for places in range(19) for digit in (5, 1))
    return next((cut for step in steps if (cut := math.floor(high / step) * step) > low), high)


def _date_bound(above: float, up_to: float) -> tuple[str, str]:
    low, high = np.datetime64(int(above), "us"), np.datetime64(int(up_to), "us")
    starts = (high.astype(f"M8[{unit}]") for unit in _DATE_UNITS)
    text = str(np.datetime_as_string(next((at for at in starts if at > low), high), unit="auto"))
    return text, text
