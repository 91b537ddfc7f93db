"""From a Polars or pandas Series, an array or a list to a `Column`."""

import datetime as dt
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covary._errors import InputError
from covary._files.categories import as_categories, levels_of
from covary._files.wording import counted
from covary._table.column import MISSING_LEVEL, Column, ColumnType, as_levels, as_texts, show_value
from covary._table.dictionary import ROWS_WORTH_HASHING, find_dictionary
from covary._table.text_values import read_values

_LARGEST_EXACT_INTEGER = 2**53
_FEW = 2**12 - 1
_MICROSECONDS_IN_A_DAY = 86_400e6
_TEXTS_SAMPLED, _MANY_TEXTS, _ROWS_WORTH_SAMPLING = 2000, 1950, 20_000


def is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame | pandas.Series | pandas.Index)


def is_text(series: Any) -> bool:
    """Whether a Polars or pandas Series may hold text."""
    if isinstance(series, pl.Series):
        return isinstance(series.dtype, pl.String | pl.Categorical | pl.Object)
    return series.dtype.kind in "OSU"


def to_column(name: str, data: Any, asked: str | None = None, typed: bool = False) -> Column:
    """`asked` is the user's entry in `types`. Text that is already `typed` is left as text."""
    column, free_text = _as_stored(name, data)
    if asked == "categorical" and column.note and column.type == "numeric":
        return _from_text(name, pl.Series(np.asarray(data)).cast(pl.String))  # too long for floats
    if free_text and not typed and asked != "categorical":
        column = _read_text(column)
    if asked is None or column.type == "other":
        return column
    return _as_categorical(column) if asked == "categorical" else _as_numeric(column)


def _as_stored(name: str, data: Any) -> tuple[Column, bool]:
    """The column, and whether its levels are free text rather than declared categories."""
    if isinstance(data, pl.Series):
        column = _from_polars(name, data)
        declared = isinstance(data.dtype, pl.Categorical)
    elif is_pandas(data):
        column = _from_pandas(name, data)
        declared = hasattr(data.dtype, "categories")
    else:
        column, declared = _from_sequence(name, data), False
    return column, column.type == "categorical" and not declared


def _from_polars(name: str, series: pl.Series) -> Column:
    dtype = series.dtype
    if isinstance(dtype, pl.String | pl.Categorical):
        return _from_text(name, series)
    if isinstance(dtype, pl.Float64 | pl.Int64):
        return _from_array(name, series.to_numpy())
    if dtype.is_nested() or dtype == pl.Binary:
        return _unsupported(name, len(series), f"{dtype.base_type()} values".lower())
    if dtype == pl.Object:
        return _from_objects(name, series.to_list())
    if isinstance(dtype, pl.Enum):
        positions = series.to_physical().cast(pl.Float64).to_numpy()
        return Column(name, "ordinal", positions, dtype.categories.to_list())
    if dtype == pl.Date:
        return Column(name, "date", series.to_physical().to_numpy() * _MICROSECONDS_IN_A_DAY)
    if dtype == pl.Time:
        return _from_array(name, series.cast(pl.Duration).to_numpy())
    if dtype.is_temporal() or (dtype.is_numeric() and dtype not in (pl.Decimal, pl.Int128)):
        return _from_array(name, series.to_numpy())
    type: ColumnType = "boolean" if dtype == pl.Boolean else "numeric"
    return Column(name, type, series.cast(pl.Float64).to_numpy())


def _from_text(name: str, series: pl.Series) -> Column:
    long = series.dtype == pl.String and len(series) > _ROWS_WORTH_SAMPLING
    if long and series.head(_TEXTS_SAMPLED).n_unique() > _MANY_TEXTS:
        # Polars' categories are slow to build if there are many.
        rows = series.to_frame("text").with_row_index()
        first = rows.select(pl.col("index").first().over("text")).to_series().to_numpy()
        is_level = (first == np.arange(len(first))) & series.is_not_null().to_numpy()
        numbers = np.where(is_level, is_level.cumsum(dtype=np.int32) - 1, MISSING_LEVEL)
        return Column(name, "categorical", numbers[first], as_levels(series.filter(is_level)))
    series = as_categories(series)
    index = series.to_physical().cast(pl.Int32, wrap_numerical=True)
    index = index.fill_null(MISSING_LEVEL) if index.has_nulls() else index
    return Column(name, "categorical", index.to_numpy(), as_levels(levels_of(series)))


def _from_pandas(name: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_array(name, series.to_numpy())
    if hasattr(dtype, "categories"):
        index, levels = np.asarray(series.array.codes), list(map(str, dtype.categories.tolist()))
        if dtype.ordered:
            return Column(name, "ordinal", np.where(index < 0, np.nan, index), levels)
        return Column(name, "categorical", index, levels)
    if dtype.kind in "biuf":
        floats = series.to_numpy(dtype=np.float64, na_value=np.nan)
        return Column(name, "boolean" if dtype.kind == "b" else "numeric", floats)
    if getattr(dtype, "tz", None) is not None:
        return _from_array(name, series.array.tz_convert(None).to_numpy())
    if hasattr(dtype, "freq"):
        return _from_array(name, series.array.to_timestamp().to_numpy())
    try:
        # pandas 2 warns of the wrapper that `array` puts around plain objects.
        values = series.to_numpy() if isinstance(dtype, np.dtype) else series.array
        index, distinct = sys.modules["pandas"].factorize(values)
    except (TypeError, NotImplementedError):
        return _unsupported(name, len(series), "lists or structs")
    return _from_distinct(name, index, distinct.tolist())


def _from_sequence(name: str, data: Any) -> Column:
    if isinstance(data, str | bytes | dict | set) or not hasattr(data, "__len__"):
        raise InputError(f"Column {name!r} must be a list or array, not {type(data).__name__}.")
    if np.ma.isMaskedArray(data):
        return _from_objects(name, data.tolist())
    try:
        array = np.asarray(data)
    except ValueError:  # lists of unequal lengths
        return _unsupported(name, len(data), "lists or structs")
    if array.ndim != 1:
        return _unsupported(name, len(data), "lists or structs")
    if array.dtype.kind in "OSU":
        # NumPy would have turned a list's numbers and gaps into text.
        return _from_objects(name, data if isinstance(data, list | tuple) else array.tolist())
    return _from_array(name, array)


def _from_array(name: str, array: NDArray[Any]) -> Column:
    kind = array.dtype.kind
    if kind == "M":
        array = array - np.datetime64(0, "s")
    if kind in "Mm":
        return Column(name, "date" if kind == "M" else "duration", array / np.timedelta64(1, "us"))
    if kind not in "biuf":
        return _unsupported(name, len(array), f"{array.dtype} values")
    if kind in "iu" and len(array) and abs(int(array[0])) > _LARGEST_EXACT_INTEGER / 2:
        low, high = int(array.min()), int(array.max())
        if max(-low, high) > _LARGEST_EXACT_INTEGER >= high - low:
            # As floats, these would run together.
            return Column(name, "numeric", array - low, note=f"counted from {low}")
    return Column(name, "boolean" if kind == "b" else "numeric", array)


def _from_objects(name: str, values: Iterable[Any]) -> Column:
    values = list(values)
    positions: dict[Any, int] = {}
    try:
        index = [
            MISSING_LEVEL if _is_gap(value) else positions.setdefault(value, len(positions))
            for value in values
        ]
    except TypeError:
        return _unsupported(name, len(values), "lists or structs")
    return _from_distinct(name, np.array(index, dtype=np.int32), list(positions))


def _is_gap(value: Any) -> bool:
    # pandas' NA answers a comparison with itself, not with a boolean.
    unequal = value != value
    return value is None or unequal is True or unequal is np.True_ or unequal is value is not False


def _from_distinct(name: str, index: NDArray[Any], distinct: list[Any]) -> Column:
    kinds = set(map(type, distinct))

    def only(*allowed: type) -> bool:
        return all(issubclass(kind, allowed) for kind in kinds)

    if only(Real, Decimal, np.bool_):
        type_: ColumnType = "boolean" if kinds and only(bool, np.bool_) else "numeric"
        return _spread(Column(name, type_, np.array(distinct, dtype=np.float64)), index)
    if only(dt.date):
        return _spread(_from_array(name, np.array(list(map(_naive, distinct)), "M8[us]")), index)
    if only(dt.timedelta) or only(dt.time):
        return _spread(_from_polars(name, pl.Series(distinct)), index)
    if any(issubclass(kind, tuple | frozenset) for kind in kinds):
        return _unsupported(name, len(index), "lists or structs")
    if kinds == {str}:
        return Column(name, "categorical", index, distinct)
    levels, merged = np.unique([str(value) for value in distinct], return_inverse=True)
    return Column(name, "categorical", np.append(merged, MISSING_LEVEL)[index], levels.tolist())


def _naive(moment: dt.date) -> dt.date:
    if isinstance(moment, dt.datetime) and moment.tzinfo is not None:
        return moment.astimezone(dt.UTC).replace(tzinfo=None)
    return moment


def _spread(distinct: Column, index: NDArray[Any]) -> Column:
    """Give each row the value of its level."""
    return replace(distinct, values=np.append(distinct.floats(), np.nan)[index])


def _unsupported(name: str, rows: int, what: str) -> Column:
    return Column(name, "other", np.broadcast_to(np.nan, rows), note=what)


def _read_text(column: Column) -> Column:
    """Numbers and dates that a frame holds as text."""
    found = read_values(column.levels)
    if found.values is None or found.codes:
        return replace(column, note="; ".join(found.notes)) if found.notes else column
    parsed = _spread(_from_polars(column.name, found.values), column.values)
    words = int(parsed.gaps().sum() - column.gaps().sum())
    notes = [*found.notes, f"{counted(words, 'word')} read as missing"] if words else found.notes
    return replace(parsed, note="; ".join(notes) or None)


def _as_categorical(column: Column) -> Column:
    if not column.ordered:
        return column
    few = find_dictionary(column.values, _FEW) if len(column.values) >= ROWS_WORTH_HASHING else None
    distinct, index = np.unique(few.values if few else column.values, return_inverse=True)
    levels = [show_value(float(v) + 0, column.type, column.levels, 17) for v in distinct if v == v]
    if few and len(levels) == len(index):  # Each entry is a level, so the rows can stay.
        return Column(
            column.name, "categorical", few.index.view(np.int16), [levels[k] for k in index]
        )
    index[index >= len(levels)] = MISSING_LEVEL
    return Column(column.name, "categorical", index.take(few.index) if few else index, levels)


def _as_numeric(column: Column) -> Column:
    if column.ordered:
        return Column(column.name, "numeric", column.values, note=column.note)
    if (numbers := read_values(column.levels).values) is None:
        numbers = _strict_numbers(column.name, column.levels)
    return replace(_spread(_from_polars(column.name, numbers), column.values), type="numeric")


def _strict_numbers(name: str, levels: Sequence[str]) -> pl.Series:
    numbers = as_texts(levels).str.strip_chars().cast(pl.Float64, strict=False)
    if numbers.has_nulls():
        word = min(levels[position] for position in numbers.is_null().arg_true())
        raise InputError(f"Column {name!r} cannot be numeric: it holds {word!r}.")
    return numbers
