"""What is kept of a chunk's column until its classes are known, and what is told of it at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covary._compiled import kernel, unsigned
from covary._table.column import Column, as_texts
from covary._table.dictionary import MOST_ENTRIES, find_dictionary, read_only
from covary._table.encode import class_numbers
from covary._table.profile import Profile
from covary._table.search import find_classes
from covary._table.tall.distinct import Registers, sketch
from covary._table.tall.pilot import Guess
from covary._table.tally import Tally, are_whole, level_counts
from covary._types import Counts, Floats


@dataclass(frozen=True)
class Draft:
    """A column in short: as it is, as a dictionary, or with stand-ins for most of its values."""

    short: Column
    index: NDArray[Any] | None  # each row's entry in `short`; with stand-ins, its stretch
    stand_ins: int
    values: Floats  # distinct and rising; none for a categorical column
    # The rows below each of `values`, and the total; None if that is 0, 1, 2... Or, by level, rows.
    rows: NDArray[Any] | None

    def write_codes(self, profile: Profile, codes: NDArray[Any]) -> None:
        numbers = class_numbers(self.short, profile)
        if self.index is None:
            codes[:] = numbers
        elif self.stand_ins:
            _weave(numbers, read_only(self.index), self.stand_ins + 1, codes)
        else:
            _look_up(numbers, read_only(self.index), codes)

    def ranks(self, probes: Floats) -> Counts:
        """The rows below each probe, and the rows up to and with it."""
        sides = [self.values.searchsorted(probes), self.values.searchsorted(probes, "right")]
        return self._below(np.stack(sides))

    def between(self, lows: Floats, highs: Floats) -> Tally:
        """The values strictly between each low and its high."""
        at = _ranges(self.values.searchsorted(lows, "right"), self.values.searchsorted(highs))
        return Tally(self.values[at], self._below(at + 1) - self._below(at))

    def sample(self, lows: Floats, highs: Floats, stride: int, seed: Sequence[int]) -> Floats:
        """One row in `stride` of those between each low and its high."""
        tally = self.between(lows, highs)
        rows = np.arange(np.random.default_rng(seed).integers(stride), tally.present, stride)
        return tally.values[tally.counts.cumsum().searchsorted(rows, "right")]

    def levels(self, share: int, shares: int) -> pl.DataFrame:
        """The texts that fall to one of several shares, with their counts."""
        frame = pl.DataFrame({"text": as_texts(self.short.levels), "count": self.rows})
        return frame if shares == 1 else frame.filter(pl.col("text").hash() % shares == share)

    def _below(self, positions: NDArray[np.intp]) -> Counts:
        return (positions if self.rows is None else self.rows[positions]).astype(np.int64)

    def __sizeof__(self) -> int:
        """Dask goes by this to decide what to move, and what to put on disk."""
        arrays = (self.short.values, self.index, self.values, self.rows)
        return sum(array.nbytes for array in arrays if array is not None)


@dataclass(frozen=True)
class Facts:
    """About some rows of a column. They add over chunks."""

    header: Column  # without values
    regular: bool  # every chunk was converted as the whole column would be
    rows: int
    ends: Tally  # the least and the greatest value, and the gaps
    registers: Registers
    whole: bool
    moments: Floats  # Σd and Σd², where d is a value less the guess's centre, times its scale
    ranks: Counts  # of the guess's probes

    def __add__(self, other: "Facts") -> "Facts":
        alike = _kind(self.header) == _kind(other.header)
        return Facts(
            self.header,
            self.regular and other.regular and alike,
            self.rows + other.rows,
            _ends(Tally.merge([self.ends, other.ends])),
            np.minimum(self.registers, other.registers),
            self.whole and other.whole,
            self.moments + other.moments,
            self.ranks + other.ranks,
        )

    @property
    def present(self) -> int:
        return self.rows - self.ends.missing


def draft_column(
    column: Column, guess: Guess, registers: int, moments: bool, regular: bool
) -> tuple[Draft, Facts]:
    rows, sums = len(column.values), np.zeros(2)
    if column.ordered:
        draft, tally, seen = _draft_values(column, guess)
        keys, whole = seen.view(np.uint64), are_whole(seen)
        if moments:
            with np.errstate(all="ignore"):  # An infinity is refused later.
                scaled = guess.scaled(column.floats())
                scaled = scaled[~np.isnan(scaled)] if tally.missing else scaled
                sums = np.array([scaled.sum(), np.square(scaled).sum()])
    else:
        counts = level_counts(column)
        values = column.values.astype(np.min_scalar_type(-len(counts) - 1))
        draft = Draft(replace(column, values=values), None, 0, np.zeros(0), counts)
        tally = Tally(np.zeros(0), np.zeros(0, np.int64), rows - int(counts.sum()))
        keys, whole = as_texts(column.levels).filter(counts > 0).hash().to_numpy(), False
    header = replace(column, values=np.zeros(0), levels=column.levels if column.ordered else ())
    ranks = draft.ranks(guess.probes) if column.ordered else np.zeros((2, len(guess.probes)), int)
    facts = Facts(header, regular, rows, _ends(tally), sketch(keys, registers), whole, sums, ranks)
    return draft, facts


def _draft_values(column: Column, guess: Guess) -> tuple[Draft, Tally, Floats]:
    """The draft, its tally, and an array with each of the column's values in it."""
    index: NDArray[Any] | None = None
    if stand_ins := len(guess.stand_ins):
        seen = np.ascontiguousarray(column.values, dtype=np.float64)
        short, index, tally = _bracket(seen, guess)
    elif few := find_dictionary(column.values, min(MOST_ENTRIES, len(column.values) // 4)):
        short, tally = few.values, Tally.weighted(few.values, few.counts)
        index = few.index.astype(np.min_scalar_type(len(short)), copy=False)
        seen = tally.values
    else:
        short = np.array(column.values, dtype=np.float64)
        in_order = (short[1:] > short[:-1]).all()  # and so stored only once
        tally = (
            Tally(short, np.ones(len(short), np.int64)) if in_order else Tally.sorting(short.copy())
        )
        seen = tally.values
    below = None
    if tally.present > tally.distinct:
        below = np.append(0, tally.counts.cumsum()).astype(np.min_scalar_type(tally.present))
    return Draft(replace(column, values=short), index, stand_ins, tally.values, below), tally, seen


def _bracket(values: Floats, guess: Guess) -> tuple[Floats, NDArray[np.uint8], Tally]:
    """The stand-ins, then NaN, then the values that are kept, in the order of their rows."""
    lumps = len(guess.stand_ins)
    short, stretches = np.empty(len(values) + lumps + 2), find_classes(values, guess.edges)
    short[: lumps + 1] = np.append(guess.stand_ins, np.nan)
    counts = np.zeros(len(guess.edges) + 1, np.int64)
    size = _split(read_only(values), stretches, short, counts)
    kept, filled = Tally.sorting(short[lumps + 1 : size].copy()), np.flatnonzero(counts[1:-1:2])
    stand_ins = guess.stand_ins[filled]
    places = kept.values.searchsorted(stand_ins)
    tally = Tally(
        np.insert(kept.values, places, stand_ins),
        np.insert(kept.counts, places, counts[1::2][filled]),
        int(counts[-1]),
    )
    return short[:size].copy(), stretches.astype(np.uint8), tally


def _ends(tally: Tally) -> Tally:
    at = [0, -1][: tally.distinct]
    return Tally(tally.values[at], tally.counts[at], tally.missing)


def _kind(header: Column) -> tuple[object, ...]:
    return header.type, header.note, list(header.levels)


def _ranges(starts: NDArray[np.intp], stops: NDArray[np.intp]) -> NDArray[np.intp]:
    sizes = stops - starts
    positions: NDArray[np.intp] = np.arange(sizes.sum()) + (stops - sizes.cumsum()).repeat(sizes)
    return positions


@kernel
def _split(values: Floats, stretches: NDArray[np.uint16], short: Floats, counts: Counts) -> int:
    u = unsigned
    size = u(len(counts) // 2)
    for row in range(len(values)):
        stretch = u(stretches[row])
        counts[stretch] += 1
        short[size] = values[row]
        size += u(1) - (stretch & u(1))
    return int(size)


@kernel
def _weave(
    numbers: NDArray[np.uint16], stretches: NDArray[np.uint8], first_kept: int, codes: NDArray[Any]
) -> None:
    u = unsigned
    upcoming = u(first_kept)
    for row in range(len(stretches)):
        stretch = u(stretches[row])
        kept = u(1) - (stretch & u(1))
        codes[row] = numbers[kept * upcoming + (u(1) - kept) * (stretch >> u(1))]
        upcoming += kept


@kernel
def _look_up(numbers: NDArray[np.uint16], index: NDArray[Any], codes: NDArray[Any]) -> None:
    for row in range(len(index)):
        codes[row] = numbers[index[row]]
