"""The sides of a test, checked and cut to the same complete rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from covary._blocks.block import Block
from covary._blocks.conversion import as_block, on_device
from covary._blocks.device import HOST, Device
from covary._errors import InputError, check_choice, did_you_mean
from covary._files.wording import counted, quoted
from covary._stats.arrays import Array, namespace, pick, to_host
from covary._types import Mask

NanPolicy = Literal["raise", "omit"]
FEWEST_ROWS = 4


def paired_blocks(
    sides: Mapping[str, Any],
    nan_policy: NanPolicy,
    types: Mapping[Any, str] | None = None,
    device: Device = HOST,
) -> list[Block]:
    """Every side, on the rows that have no gap. Rows are paired by position."""
    check_choice("nan_policy", nan_policy, ("raise", "omit"))
    sides = {side: on_device(data, device) for side, data in sides.items()}
    blocks = [as_block(side, data) for side, data in sides.items()]
    if types is not None:
        blocks = _with_types(blocks, sides, types)
    for block in blocks[1:]:
        if block.n != blocks[0].n:
            raise InputError(
                f"x has {counted(blocks[0].n, 'row')} and {block.side} has {block.n:,}. "
                "They must have the same rows, with one variable in each column."
            )
    blocks = [replace(block, values=device.put(block.values)) for block in blocks]
    all_rows = blocks[0].n
    if not all(block.is_finite for block in blocks):
        blocks = _without_gaps(blocks, nan_policy)
    if (n := blocks[0].n) < FEWEST_ROWS:
        rows = counted(n, "complete row" if n < all_rows else "row")
        raise InputError(f"The test needs at least {FEWEST_ROWS} rows, but x and y have {rows}.")
    return blocks


def finite_numbers(block: Block) -> Array:
    """The values, for the methods that measure distances between rows."""
    instead = "or use the adaptive test alone (independence_test, or no --method and --explain)"
    for column in block.typed:
        if not column.ordered:
            raise InputError(
                f"Column {quoted(column.name)} of {block.side} is categorical, and HSIC needs "
                f"numbers. Encode it, {instead}, which takes mixed types."
            )
    if not block.is_finite:
        name = quoted(block.name(int(np.isinf(to_host(block.values)).any(axis=0).argmax())))
        raise InputError(
            f"Column {name} of {block.side} holds an infinity, which HSIC cannot use. "
            f"Replace it, {instead}, which ranks it."
        )
    return block.values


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
        as_block(side, data, {name: asked[name] for name in asked.keys() & own})
        for (side, data), own in zip(sides.items(), names, strict=True)
    ]


def _without_gaps(blocks: list[Block], nan_policy: NanPolicy) -> list[Block]:
    blocks = [_without_empty_columns(block) for block in blocks]
    gaps = np.any([_rows_with_gaps(block, nan_policy) for block in blocks], axis=0)
    return [block.take(~gaps) for block in blocks] if gaps.any() else blocks


def _without_empty_columns(block: Block) -> Block:
    """A column with nothing usable in it would otherwise take every row with it."""
    xp = namespace(block.values)
    if not (empty := to_host(xp.all(xp.isnan(block.values), axis=0))).any():
        return block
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
    gaps = to_host(namespace(block.values).isnan(block.values))
    if nan_policy == "raise" and gaps.any():
        first = quoted(block.name(int(gaps.any(axis=0).argmax())))
        raise InputError(
            f"{block.side} has {counted(int(gaps.sum()), 'missing value')}, first in column "
            f'{first}. Pass nan_policy="omit" (--nan-policy omit) to drop those rows.'
        )
    return np.asarray(gaps.any(axis=1))
