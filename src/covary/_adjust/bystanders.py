"""The input columns that are not tested, for what they tell of the order of the rows."""

from collections.abc import Iterator, Sequence

from covary._errors import InputError
from covary._table.column import Column
from covary._table.source import Source

_MOST_VALUES, _MOST_COLUMNS = 2e7, 500


def bystanders(source: Source, in_use: Sequence[str], rows: int) -> Iterator[Column]:
    """As far as they are cheap to read."""
    tested = set(in_use)
    names = [name for name in source.names if name not in tested]
    most = int(min(_MOST_VALUES // max(rows, 1), _MOST_COLUMNS))
    return (column for column in readable(source, names[:most]) if column.type != "other")


def readable(source: Source, names: Sequence[str]) -> Sequence[Column]:
    """A file is parsed anew for each call, so columns are read together where they can be."""
    try:
        return source.whole(names) if names else []
    except InputError:  # the user may have left one out because it cannot be read
        halves = (names[: len(names) // 2], names[len(names) // 2 :]) if len(names) > 1 else ()
        return [column for half in halves for column in readable(source, half)]
