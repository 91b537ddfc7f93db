"""Dates and times written as text, and whether the day or the month comes first."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache, reduce

import polars as pl

from covary._errors import InputError
from covary._files.readings import Convention, Reading
from covary._files.wording import quoted
from covary._files.words import recognise, strays_allowed, unquoted, unquoted_cells

LONGEST_DATE = 48

_FIELDS = {"dmy": ("%d", "%m", "%y"), "mdy": ("%m", "%d", "%y"), "ymd": ("%y", "%m", "%d")}
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_MONTH = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
# These match a text's shape, in which every digit is 0. {0}, {1} and {2} wait for the order.
_DAY_TEMPLATES = {
    r"0000([-/.年] ?)00?([-/.月] ?)00?([.日]?)": r"%Y\1%m\2%d\3",
    r"00?([-/.] ?)00?\1(?:0000)(\.?)": r"{0}\1{1}\1%Y\2",
    r"00?(/)00?/00": r"{0}\1{1}\1{2}",
    r"00([-.])00\1(?:00)": r"{0}\1{1}\1{2}",
    rf"00?(\.? |[-/]?){_MONTH}(\.?,? |[-/]?)0000": r"%d\1%B\2%Y",
    rf"00?([-/ ]?){_MONTH}\1(?:00)": r"%d\1%B\1%y",
    rf"{_MONTH}(\.? |-)00?(,? |-)0000": r"%B\1%d\2%Y",
    rf"{_MONTH}([- ])0000": r"%B\1%Y",
    r"0000-00": "%Y-%m",
    r"00/0000": "%m/%Y",
}
_CLOCK = re.compile(
    r"(?:^|(?P<gap>T|,? ))00?:00(?P<seconds>:00(?P<fraction>\.0+)?)?(?P<half> ?[AaPp][Mm])?"
    r"(?P<zone>Z| UTC| GMT| ?[-+]00(?::?00)?)?$"
)
TO_SHAPE = str.maketrans("123456789", "0" * 9)


@dataclass(frozen=True, kw_only=True)
class DateReading(Reading):
    formats: tuple[str, ...]
    padded: bool = False
    in_quotes: bool = False
    # Two-digit years fall in the hundred years from this one.
    first_year: int = 1970

    def parse(self, cells: pl.Expr) -> pl.Expr:
        text = cells.str.strip_chars() if self.padded else cells
        text = unquoted_cells(text) if self.in_quotes else text
        if all(map(_is_clock, self.formats)):
            attempts = [text.str.to_time(format, strict=False) for format in self.formats]
        else:
            timed = any("%M" in format for format in self.formats)
            attempts = [self._parse_as(text, format, timed) for format in self.formats]
        # Not pl.coalesce, which would merge the columns when `cells` stands for several.
        return reduce(lambda found, attempt: found.fill_null(attempt), attempts)

    def _parse_as(self, text: pl.Expr, format: str, timed: bool) -> pl.Expr:
        if timed:
            dates = text.str.to_datetime(format, time_unit="us", strict=False, cache=False)
            dates = dates.dt.replace_time_zone(None) if "%#z" in format else dates
        else:
            dates = text.str.to_date(format, strict=False, cache=False)
        if "%y" in format:
            centuries = (dates.dt.year() - self.first_year) // 100
            return dates.dt.offset_by((centuries * -100).cast(pl.String) + "y")
        # %Y would also take the 24 of 01/02/24.
        return pl.when(dates >= pl.date(100, 1, 1)).then(dates)


def is_date(text: str) -> bool:
    return _template(text) is not None


def proven_orders(texts: Collection[str]) -> set[str]:
    """The order of day and month that the values of a column prove, if any."""
    templates, _ = recognise(texts, _template, strays_allowed(len(texts)))
    if not any("{0}" in template for template in templates.values()):
        return set()
    orders = _best_orders(_trials(templates))
    return set(orders) if len(orders) == 1 else set()


def decide_dates(texts: Collection[str], convention: Convention) -> DateReading | None:
    """The reading of a column with these distinct texts, if it holds dates or times of day."""
    allowed = strays_allowed(len(texts))
    templates, strays = recognise(texts, _template, allowed)
    if len({_is_clock(template) for template in set(templates.values())}) != 1:
        return None
    trials = _trials(templates)
    orders = _best_orders(trials)
    unfit = strays + trials.select(pl.all_horizontal(pl.exclude("text").is_null()).sum()).item()
    if unfit > allowed or 2 * unfit >= len(templates) + strays:
        return None
    order = _order(trials, orders, convention)
    reading = _reading(templates, order)
    if trials.width > 2:
        doubt = " (--date-order overrides)" if len(orders) > 1 else ""
        note = f"as dates with the {_ORDER_NAMES[order]}{doubt}"
        reading = replace(reading, notes=(note,), firm=len(orders) == 1)
    if any("%y" in format for format in reading.formats):
        year = _first_year(trials[order])
        notes = (*reading.notes, f"with two-digit years counted from {year}")
        reading = replace(reading, first_year=year, notes=notes, firm=False)
    return reading


def _template(text: str) -> str | None:
    if len(text) > LONGEST_DATE:
        return None
    shape = unquoted(text).translate(TO_SHAPE)
    return _shape_template(shape) if "0" in shape else None


@lru_cache(maxsize=1024)
def _shape_template(shape: str) -> str | None:
    day, clock = shape, ""
    if match := _CLOCK.search(shape):
        day, clock = shape[: match.start()], _clock_format(match)
        if not day:
            return None if match["zone"] or match["gap"] else clock
    for pattern, template in _DAY_TEMPLATES.items():
        if match := re.fullmatch(pattern, day):
            has_day = "%d" in template or "{0}" in template
            return match.expand(template) + clock if has_day or not clock else None
    return None


def _clock_format(match: re.Match[str]) -> str:
    half = re.sub("[A-Za-z]+", "%p", match["half"] or "")
    zone = re.sub("Z|[-+].*", "%#z", match["zone"] or "")
    seconds = ":%S%.f" if match["fraction"] else ":%S" if match["seconds"] else ""
    return f"{match['gap'] or ''}{'%I' if half else '%H'}:%M{seconds}{half}{zone}"


def _is_clock(format: str) -> bool:
    return format.startswith(("%H", "%I"))


def _reading(templates: dict[str, str], order: str) -> DateReading:
    formats = {template.format(*_FIELDS[order]) for template in set(templates.values())}
    padded = any(text != text.strip() for text in templates)
    in_quotes = any(unquoted(text) != text.strip() for text in templates)
    return DateReading(formats=tuple(sorted(formats)), padded=padded, in_quotes=in_quotes)


def _trials(templates: dict[str, str]) -> pl.DataFrame:
    """The texts, and beside them their dates under each order that their shapes allow."""
    open_ones = [template for template in set(templates.values()) if "{0}" in template]
    orders = ["dmy", "mdy"] if open_ones else ["ymd"]
    if open_ones and all("{2}" in template for template in open_ones):
        orders.append("ymd")
    dates = {order: _reading(templates, order).parse(pl.col("text")) for order in orders}
    return pl.DataFrame({"text": list(templates)}).with_columns(**dates)


def _best_orders(trials: pl.DataFrame) -> list[str]:
    failures = {order: trials[order].null_count() for order in trials.columns[1:]}
    orders = [order for order, count in failures.items() if count == min(failures.values())]
    if len(orders) > 1 and "ymd" in orders:
        # 31/01/24 could be a day of 2031, but tables seldom hold more years than days of the month.
        dates = trials["ymd"].dt
        if dates.year().n_unique() >= dates.day().n_unique():
            orders.remove("ymd")
    return orders


def _order(trials: pl.DataFrame, orders: list[str], convention: Convention) -> str:
    if convention.chosen in trials.columns:
        chosen_fits = trials[convention.chosen].null_count() == trials[orders[0]].null_count()
        if chosen_fits or _conflict(trials, orders[0]):
            return convention.chosen
    if conflict := _conflict(trials, orders[0]):
        raise InputError(
            f"mixes dates in two orders, as in {conflict}. "
            "Mend the file, or pass --date-order to keep one kind."
        )
    if len(orders) == 1:
        return orders[0]
    if (elsewhere := convention.shown_elsewhere()) in orders:
        return elsewhere
    if "ymd" not in orders and trials["text"].str.contains(r"^\D*\d+\.").all():
        return "dmy"  # No country writes the month first with points.
    if all(trials[order].rank().equals(trials[orders[0]].rank()) for order in orders):
        # The rows fall in the same order either way. A day that never varies marks monthly data.
        return min(orders, key=lambda order: trials[order].dt.day().n_unique())
    example = trials.filter(pl.col(orders[0]) != pl.col(orders[1]))["text"].first()
    choices = " or ".join(f"--date-order {order} ({_ORDER_NAMES[order]})" for order in orders)
    raise InputError(
        f"holds dates such as {quoted(str(example))}, which fit two orders. Pass {choices}."
    )


def _conflict(trials: pl.DataFrame, best: str) -> str | None:
    """A date that must be day first beside one that must be month first."""
    if best == "ymd":
        return None
    day_first = trials.filter(pl.col("dmy").is_not_null(), pl.col("mdy").is_null())["text"]
    month_first = trials.filter(pl.col("mdy").is_not_null(), pl.col("dmy").is_null())["text"]
    if day_first.is_empty() or month_first.is_empty():
        return None
    return f"{quoted(day_first[0])} and {quoted(month_first[0])}"


def _first_year(dates: pl.Series) -> int:
    """The start that keeps two-digit years closest together, so that 55 comes before 70 and 05."""
    years: list[int] = (dates.dt.year().drop_nulls() % 100).unique().sort().to_list() or [70]
    last, first = max(
        zip(years[-1:] + years, years, strict=False), key=lambda gap: (gap[1] - gap[0] - 1) % 100
    )
    return first + (2000 if first <= last < 50 else 1900)
