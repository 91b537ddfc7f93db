"""Where the table lies among the rows of a text file or a sheet: its header, data and footer."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from covary._errors import InputError
from covary._files.dates import is_date
from covary._files.options import ReadOptions
from covary._files.values import is_number
from covary._files.wording import counted, quoted
from covary._files.words import DASHES, means_missing

Row = Sequence[str]

HEAD_ROWS = 120
TAIL_ROWS = 20
COLUMNS_EXAMINED = 60
ROWS_EXAMINED = 20
VALUE_SHARE = 0.8

_TOTAL = re.compile(
    r"(grand )?totals?|sum|summe|gesamt(ergebnis|summe)?|total (général|general|geral)|totaal|"
    r"totale|totalt|summa|suma|razem|celkem|итого|всего|合計|合计|总计|합계",
    re.IGNORECASE,
)
_NOTE = re.compile(r"#\s|```|\(\d+ rows?( affected)?\)|(source|note|quelle)s?:|\x1a", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    header: Row | None
    first_data_row: int
    notices: tuple[str, ...] = ()


def decide_layout(rows: Sequence[Row], options: ReadOptions) -> Layout:
    """Find the header among the first rows, which begin after any that the user skips."""
    filled = [index for index, row in enumerate(rows) if not is_blank(row)]
    if not filled:
        skipped = (
            f" after the {options.skip_rows} skipped by --skip-rows" if options.skip_rows else ""
        )
        raise InputError(f"there are no data rows{skipped}.")
    if options.no_header:
        return Layout(None, filled[0])
    if options.skip_rows is not None or len(filled) == 1:
        return Layout(rows[filled[0]], filled[0] + 1)
    body = _Body([rows[index] for index in filled])
    at = _header_position(rows, filled, body)
    above = [rows[index] for index in filled if index < at]
    below = [index for index in filled if index > at]
    notices = []
    if not above and below and body.is_data(rows[at], [rows[index] for index in below]):
        notice = "Took the first row for data, not names (--skip-rows 0 makes it the header)."
        return Layout(None, at, (notice,))
    if above:
        skipped = f"{counted(at, 'line')} above the header, from {_shown(above[0])}"
        notices.append(f"Skipped {skipped} (--skip-rows overrides).")
    if body.valued and not body.has_word(rows[at]):
        notices.append(f"Took {_shown(rows[at])} for the header (--no-header overrides).")
    if len(below) > 1 and body.is_units(rows[below[0]]):
        notices.append(
            f"Skipped a second header row, {_shown(rows[below[0]])} (--skip-rows keeps it)."
        )
        return Layout(rows[at], below[0] + 1, tuple(notices))
    return Layout(rows[at], at + 1, tuple(notices))


def decide_footer(tail: Sequence[Row], options: ReadOptions) -> tuple[int, list[str]]:
    """How many of the last rows are totals or notes, and the notice. The very last is not blank."""
    if options.skip_footer is not None:
        return options.skip_footer, []
    end = len(tail)
    while end and _filled(tail[end - 1]) <= 1:
        end -= 1
    if not end:
        return 0, []
    start = next((at for at in range(end, len(tail)) if _opens_notes(tail, at)), len(tail))
    last = max(at for at in range(start) if not is_blank(tail[at]))
    if _is_total(tail[last], tail[:last]):
        start = last
    footer = [row for row in tail[start:] if not is_blank(row)]
    if not footer:
        return 0, []
    skipped = f"{counted(len(footer), 'line')} below the data, from {_shown(footer[0])}"
    return len(tail) - start, [f"Skipped {skipped} (--skip-footer 0 overrides)."]


def is_blank(row: Row) -> bool:
    return not any(cell.strip() for cell in row)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of fields; of two as common, the one that comes first."""
    return Counter(map(len, rows)).most_common(1)[0][0]


class _Body:
    """What the later rows, surely data, show of the columns. Other rows are judged against it."""

    def __init__(self, rows: Sequence[Row]) -> None:
        later = rows[len(rows) // 2 :][-ROWS_EXAMINED:]
        self.width = usual_width(later)
        cells = [row[:COLUMNS_EXAMINED] for row in later if len(row) == self.width]
        columns = [[cell for cell in column if cell.strip()] for column in zip(*cells, strict=True)]
        # A sparse column may show only further up. A title, alone in its row, shows no column.
        upper = [
            row for row in rows if len(row) == self.width and _filled(row[:COLUMNS_EXAMINED]) > 1
        ]
        self.used = [
            at
            for at, column in enumerate(columns)
            if column or any(row[at].strip() for row in upper)
        ]
        self.valued = [at for at in self.used if _are_values(columns[at])]

    def coverage(self, row: Row) -> int:
        return sum(bool(cell.strip()) for cell in _cells(row, self.used))

    def is_complete(self, row: Row) -> bool:
        return self.coverage(row) == len(self.used) and not any(map(str.strip, row[self.width :]))

    def has_unnamed_index(self, row: Row) -> bool:
        return 0 in self.used and len(row) == self.width and not row[0].strip()

    def is_spanned(self, row: Row) -> bool:
        return self.coverage(row) + self.has_unnamed_index(row) > len(self.used) / 2

    def is_wordy(self, row: Row) -> bool:
        """Whether it has words where most columns of values have their values."""
        return sum(map(_is_word, _cells(row, self.valued))) > len(self.valued) / 2

    def has_value(self, row: Row) -> bool:
        return any(map(_is_value, _cells(row, self.valued)))

    def may_follow_title(self, first: Row, second: Row) -> bool:
        """Whether the header may be still to come, although `first` fills every column."""
        if self.has_value(second):
            return False
        names_all = self.is_wordy(second) and self.is_complete(second) and len(self.valued) > 1
        return self.is_wordy(first) or names_all

    def has_word(self, row: Row) -> bool:
        return any(map(_is_word, _cells(row, self.valued)))

    def is_units(self, row: Row) -> bool:
        words = sum(map(_is_word, _cells(row, self.valued)))
        dashes = sum(cell.strip() in DASHES for cell in _cells(row, self.valued))
        others = [cell for cell in _cells(row, set(self.used) - set(self.valued)) if cell.strip()]
        bracketed = any(
            re.fullmatch(r"\s*[\[(].*[\])]\s*", cell) for cell in row[:COLUMNS_EXAMINED]
        )
        # A dash stands for "no unit". A row of nothing else holds no data in any case.
        evident = (words > 1 and self.is_wordy(row)) or bracketed or not others
        only_dashes = dashes > 0 and not (words or others)
        evident &= words + dashes > len(self.valued) / 2 or only_dashes
        return len(row) == self.width and not self.has_value(row) and evident

    def is_data(self, row: Row, below: Sequence[Row]) -> bool:
        """Whether the first row is like the others, so that there is no header."""
        if len(row) != self.width:
            return False
        if not self.valued:
            others = [other for other in below if other != row and len(other) == len(row)]
            return all(any(other[at] == row[at] for other in others) for at in self.used)
        labels, next_values = _cells(row, self.valued), _cells(below[0], self.valued)
        unnamed_index = not row[0].strip() and all(other[0].strip() for other in below)
        numbered = unnamed_index or (_are_labels(labels) and not _are_labels(next_values))
        return self.has_value(row) and not self.has_word(row) and not numbered


def _header_position(rows: Sequence[Row], filled: Sequence[int], body: _Body) -> int:
    top = [filled[0]]
    for previous, at in pairwise(filled):
        if body.is_complete(rows[previous]) and not body.may_follow_title(rows[previous], rows[at]):
            break
        top.append(at)

    def merit(at: int) -> tuple[int, int, int]:
        # A title leaves columns unnamed or stands apart, and group names repeat.
        names = {cell.strip() for cell in _cells(rows[at], body.used)} - {""}
        return len(names) + body.has_unnamed_index(rows[at]), sum(map(is_blank, rows[:at])), -at

    if wordy := [at for at in top if body.is_wordy(rows[at])]:
        return max(wordy, key=merit)
    complete = top[-1] if body.is_complete(rows[top[-1]]) else 0
    last_gap = max((at for at in range(complete) if is_blank(rows[at])), default=-1)
    if body.valued and not _are_labels(_cells(rows[top[-1]], body.valued)):
        # Values under a few words: a header that is too short, which must not pass for a title.
        partly = [at for at in top if body.has_word(rows[at])]
        if partly and len(top) > 1:
            return max(partly, key=merit)
    broad = (at for at in top if at > last_gap and body.is_spanned(rows[at]))
    return next(broad, top[0])


def _cells(row: Row, positions: Iterable[int]) -> list[str]:
    return [row[at] for at in positions if at < len(row)]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


@lru_cache(maxsize=4096)
def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _is_word(cell: str) -> bool:
    return not means_missing(cell) and not _is_value(cell)


def _are_values(cells: Sequence[str]) -> bool:
    values = sum(map(_is_value, cells))
    return values > 0 and values >= VALUE_SHARE * (values + sum(map(_is_word, cells)))


def _are_labels(cells: Sequence[str]) -> bool:
    """Whether values run as column names do: 0, 1, 2; years; dates; a long rising series."""
    texts = [cell.strip() for cell in cells]
    if len(texts) > 2 and all(map(is_date, texts)):
        return len(set(texts)) == len(texts)
    try:
        numbers = [float(text.replace(",", ".")) for text in texts]
    except ValueError:
        return False
    steps = [after - before for before, after in pairwise(numbers)]
    ordered = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    years = all(text.isdigit() and 1800 <= float(text) <= 2200 for text in texts)
    counting = set(steps) == {1} and texts[0] in ("0", "1")
    return bool(texts) and ordered and (years or counting or len(steps) >= 7)


def _opens_notes(tail: Sequence[Row], at: int) -> bool:
    text = "".join(tail[at]).strip()
    return bool(_NOTE.match(text)) or (is_blank(tail[at - 1]) and _is_word(text))


def _is_total(row: Row, above: Sequence[Row]) -> bool:
    at, label = next((at, cell) for at, cell in enumerate(row) if cell.strip())
    is_level = any(_cells(other, [at]) == [label] for other in above)
    return bool(_TOTAL.fullmatch(label.strip(" :"))) and not is_level and any(map(_is_value, row))


def _shown(row: Row) -> str:
    return quoted(", ".join(cell.strip() for cell in row[:COLUMNS_EXAMINED] if cell.strip()))
