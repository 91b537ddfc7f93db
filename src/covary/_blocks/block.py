"""Whatever the user passed as x and y, as two arrays with the same complete rows."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covary._blocks.device import HOST, Device, is_device_array
from covary._errors import InputError, check_choice, did_you_mean
from covary._files.names import unique_names
from covary._files.wording import counted, quoted
from covary._stats.arrays import Array, namespace, pick, to_host
from covary._table.column import Column
from covary._table.convert import is_pandas
from covary._table.source import open_source
from covary._types import Floats, Mask

NanPolicy = Literal["raise", "omit"]
FEWEST_ROWS = 4
_LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True)
class Block:
    """Rows x columns, with NaN for a gap. A categorical column holds the numbers of its levels."""

    side: str  # "x", "y" or "given"
    values: Array  # in NumPy, unless the test is one that can read another library's
    labels: Sequence[str] | None = None  # None for an array, whose columns are x0, x1, ...
    typed: Sequence[Column] = ()  # the same columns, unless all are plain numbers
    pandas: bool = False
    notices: tuple[str, ...] = ()
    # A file's other columns, which are read only if the order of the rows is in question.
    bystanders: Callable[[], Iterable[Column]] = tuple

    @classmethod
    def of_columns(cls, side: str, columns: Sequence[Column]) -> "Block":
        if not columns:
            raise InputError(f"{side} has no columns.")
        values = np.array([np.where(c.gaps(), np.nan, c.floats()) for c in columns]).T
        return cls(side, values, [column.name for column in columns], columns)

    @property
    def n(self) -> int:
        return int(self.values.shape[0])

    def name(self, position: int) -> str:
        return f"{self.side}{position}" if self.labels is None else self.labels[position]

    def column(self, position: int) -> Column:
        if self.typed:
            return self.typed[position]
        return Column(self.name(position), "numeric", to_host(self.values[:, position]))

    def columns(self) -> list[Column]:
        return [self.column(position) for position in range(self.values.shape[1])]

    def take(self, rows: Mask) -> "Block":
        typed = [column.take(rows) for column in self.typed]
        return replace(
            self,
            values=pick(self.values, np.flatnonzero(rows)),
            typed=typed,
            bystanders=lambda: (column.take(rows) for column in self.bystanders()),
        )


def paired_blocks(
    sides: Mapping[str, Any],
    nan_policy: NanPolicy,
    types: Mapping[Any, str] | None = None,
    device: Device = HOST,
) -> list[Block]:
    """Every side, on the rows that have no gap. Rows are paired by position."""
    check_choice("nan_policy", nan_policy, ("raise", "omit"))
    sides = {side: _on_device(data, device) for side, data in sides.items()}
    blocks = [_as_block(side, data) for side, data in sides.items()]
    if types is not None:
        blocks = _with_types(blocks, sides, types)
    for block in blocks[1:]:
        if block.n != blocks[0].n:
            raise InputError(
                f"x has {counted(blocks[0].n, 'row')} and {block.side} has {block.n:,}. "
                "They must have the same rows, with one variable in each column."
            )
    moved = (replace(block, values=device.put(block.values)) for block in blocks)
    blocks = [_without_empty_columns(block) for block in moved]
    gaps = np.any([_rows_with_gaps(block, nan_policy) for block in blocks], axis=0)
    if gaps.any():
        blocks = [block.take(~gaps) for block in blocks]
    if (n := blocks[0].n) < FEWEST_ROWS:
        rows = counted(n, "complete row" if gaps.any() else "row")
        raise InputError(f"The test needs at least {FEWEST_ROWS} rows, but x and y have {rows}.")
    return blocks


def finite_numbers(block: Block) -> Array:
    """The values, for the methods that measure distances between rows."""
    instead = "or use the adaptive test, covary.independence_test"
    for column in block.typed:
        if not column.ordered:
            raise InputError(
                f"Column {quoted(column.name)} of {block.side} is categorical, and HSIC needs "
                f"numbers. Encode it, {instead}, which takes mixed types."
            )
    xp = namespace(block.values)
    if xp.any(infinite := xp.isinf(block.values)):
        name = quoted(block.name(int(to_host(infinite).any(axis=0).argmax())))
        raise InputError(
            f"Column {name} of {block.side} holds an infinity, which HSIC cannot use. "
            f"Replace it, {instead}, which ranks it."
        )
    return block.values


def _on_device(data: Any, device: Device) -> Any:
    if not is_device_array(data):
        return data
    array = data.detach() if hasattr(data, "detach") else data  # no gradients are wanted
    xp = namespace(array)
    if not xp.isdtype(array.dtype, ("bool", "integral", "real floating")):
        raise InputError(f"A block must hold real numbers, not {array.dtype}.")
    return device.put(xp.astype(array, xp.float64, copy=False))


def _as_block(side: str, data: Any, types: Mapping[str, str] | None = None) -> Block:
    if isinstance(data, Block):
        return data
    if is_device_array(data):
        if data.ndim in (1, 2) and 0 not in data.shape:
            return Block(side, data) if data.ndim == 2 else Block(side, data[:, None], [side])
        data = to_host(data)  # for the same refusal as any other array
    pandas, notices = is_pandas(data), list[str]()
    labels, table = _labels_and_table(side, data)
    if not types and (numbers := _plain_numbers(table)) is not None:
        if labels is not None:
            labels, notices = unique_names(labels)
        return Block(side, numbers, labels, (), pandas, tuple(notices))
    if isinstance(table, np.ndarray) and not table.dtype.names:
        names = labels or [f"{side}{position}" for position in range(table.shape[1])]
        table = dict(zip(names, table.T, strict=True))
    source = open_source(table, types=types, label=side)
    block = Block.of_columns(side, source.whole(source.names))
    return replace(block, pandas=pandas, notices=source.notices)


def _labels_and_table(side: str, data: Any) -> tuple[Sequence[Any] | None, Any]:
    """One column becomes a table of one column."""
    if isinstance(data, pl.Series) or (is_pandas(data) and data.ndim == 1):
        name = side if data.name in (None, "") else str(data.name)
        return None, {name: data}
    if hasattr(data, "columns"):
        named = isinstance(data, pl.DataFrame) or is_pandas(data)
        return list(data.columns) if named else None, data
    if isinstance(data, Mapping):
        return None, data
    array = np.array(None) if isinstance(data, str | os.PathLike) else _as_array(data)
    if array.ndim not in (1, 2):
        found = f"an array of shape {array.shape}" if array.ndim else type(data).__name__
        raise InputError(
            f"{side} must be a 1-D or 2-D array, a Series or a DataFrame, not {found}."
        )
    return ([side], array[:, None]) if array.ndim == 1 and not array.dtype.names else (None, array)


def _as_array(data: Any) -> NDArray[Any]:
    try:
        array = data if np.ma.isMaskedArray(data) else np.asarray(data)
    except ValueError:
        raise InputError("Every row of a block must have the same number of values.") from None
    # Rows of mixed values must not all turn into text.
    return np.array(data, dtype=object) if array.dtype.kind in "SU" else array


def _plain_numbers(table: Any) -> Floats | None:
    """A table of nothing but numbers is converted whole, which is far quicker than by column."""
    if isinstance(table, pl.DataFrame):
        plain = all(dtype.is_float() or dtype == pl.Int64 for dtype in set(table.dtypes))
    elif is_pandas(table):
        plain = all(isinstance(t, np.dtype) and t.kind in "iuf" for t in set(table.dtypes))
    else:
        plain = type(table) is np.ndarray and table.dtype.kind in "biuf"
    if not plain or 0 in table.shape:
        return None
    array = table if isinstance(table, np.ndarray) else table.to_numpy()
    floats: Floats = array.astype(np.float64, copy=False)
    rounded = array.dtype.kind in "iu" and np.abs(floats).max() >= _LARGEST_EXACT_INTEGER
    return None if rounded else floats


def _with_types(
    blocks: list[Block], sides: Mapping[str, Any], types: Mapping[Any, str]
) -> list[Block]:
    if not isinstance(types, Mapping):
        raise InputError(f"types must be a dict such as {{'zip': 'categorical'}}, not {types!r}.")
    asked = {str(name): type for name, type in types.items()}
    names = [{block.name(j) for j in range(block.values.shape[1])} for block in blocks]
    known = set[str]().union(*names)
    for name in sorted(asked.keys() - known):
        raise InputError(f"Column {name!r} is in neither x nor y.{did_you_mean(name, known)}")
    return [
        _as_block(side, data, {name: asked[name] for name in asked.keys() & own})
        for (side, data), own in zip(sides.items(), names, strict=True)
    ]


def _without_empty_columns(block: Block) -> Block:
    """A column with nothing usable in it would otherwise take every row with it."""
    xp = namespace(block.values)
    if not block.n or not xp.any(xp.isnan(block.values[0, :])):
        return block
    empty = to_host(xp.all(xp.isnan(block.values), axis=0))
    dropped = [block.column(j) for j in np.flatnonzero(empty).tolist()]
    notices = [f"Skipped {quoted(c.name)} of {block.side} ({c.note or 'empty'})." for c in dropped]
    if empty.all():
        raise InputError(f"{block.side} has no values to test. {notices[0]}")
    kept = np.flatnonzero(~empty).tolist()
    return replace(
        block,
        values=pick(block.values, np.array(kept), axis=1),
        labels=[block.name(j) for j in kept],
        typed=[block.typed[j] for j in kept if block.typed],
        notices=(*block.notices, *notices),
    )


def _rows_with_gaps(block: Block, nan_policy: NanPolicy) -> Mask:
    xp = namespace(block.values)
    if not xp.any(marks := xp.isnan(block.values)):
        return np.zeros(block.n, dtype=bool)
    gaps = to_host(marks)
    if nan_policy == "raise":
        first = quoted(block.name(int(gaps.any(axis=0).argmax())))
        raise InputError(
            f"{block.side} has {counted(int(gaps.sum()), 'missing value')}, first in column "
            f'{first}. Pass nan_policy="omit" (--nan-policy omit) to drop those rows.'
        )
    return np.asarray(gaps.any(axis=1))
