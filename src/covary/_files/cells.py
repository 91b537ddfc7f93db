"""From a piece's cells to values. This runs wherever the piece is read."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from covary._files.categories import by_level, is_text, join_columns
from covary._files.options import ReadOptions
from covary._files.pieces import Piece
from covary._files.raw import Remarks
from covary._files.readings import Reading, apply_readings
from covary._files.texts import Texts


@dataclass(frozen=True)
class Survey:
    """What trying some readings showed."""

    # The texts that gave no value, if any did. Without a reading, that is all of them.
    unread: Mapping[str, Texts] = field(default_factory=dict)
    # The cells of each column that hold each of the user's words for missing.
    declared: Counter[tuple[str, str]] = field(default_factory=Counter)

    def __add__(self, other: "Survey") -> "Survey":
        both = {
            name: self.unread[name] + other.unread[name]
            for name in self.unread.keys() & other.unread
        }
        return Survey({**self.unread, **other.unread, **both}, self.declared + other.declared)


@dataclass(frozen=True)
class CellReader:
    readings: Mapping[str, Reading]  # other columns stay as they are
    few: Collection[str]  # text columns that are quicker to read as categories
    options: ReadOptions

    def __call__(self, piece: Piece, names: Sequence[str]) -> list[pl.Series]:
        known = piece.memory.values if piece.memory else {}
        found = {
            n: known[n][1] for n in names if n in known and known[n][0] == self.readings.get(n)
        }
        if others := [name for name in names if name not in found]:
            cells, _, _ = self._cells(piece, others)
            found |= cells | apply_readings(cells, self.readings)
        return [found[name] for name in names]

    def joined(self, pieces: Sequence[Piece], names: Sequence[str]) -> list[pl.Series]:
        return join_columns([self(piece, names) for piece in pieces])

    def survey(self, piece: Piece, names: Sequence[str]) -> tuple[Survey, Remarks]:
        cells, declared, remarks = self._cells(piece, names)
        values, unread = apply_readings(cells, self.readings), {}
        for name, own in cells.items():
            if name not in values:
                if is_text(own.dtype):
                    unread[name] = Texts.of(own)
                continue
            if values[name].null_count() > own.null_count():
                unread[name] = Texts.of(own.filter(values[name].is_null()))
            if piece.memory:
                piece.memory.values[name] = self.readings[name], values[name]
                if name not in unread:  # Text takes more room, and is seldom needed again.
                    del piece.memory.cells[name]
        return Survey(unread, declared), remarks

    def _cells(
        self, piece: Piece, names: Sequence[str]
    ) -> tuple[dict[str, pl.Series], Counter[tuple[str, str]], Remarks]:
        cells, remarks = piece.cells(names, self.few)
        declared: Counter[tuple[str, str]] = Counter()
        for word in self.options.na_values or ():
            for name, own in cells.items():
                if is_text(own.dtype) or own.dtype.is_numeric():
                    hits = by_level(own, partial(_spelling, word=word)).arg_true()
                    cells[name], declared[name, word] = own.clone().scatter(hits, None), len(hits)
        return cells, declared, remarks


def _spelling(cells: pl.Series, word: str) -> pl.Series:
    """Which cells spell this word. -999 also stands for -999.0."""
    number = pl.Series([word]).cast(pl.Float64, strict=False).item()
    if cells.dtype != pl.String:
        return cells.cast(pl.Float64).is_in([] if number is None else [number])
    texts = cells.str.strip_chars()
    if number is None:
        return texts == word
    numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    equal: pl.Series = (numbers == number) & ~texts.str.contains(r"^0\d")
    return (texts == word) | equal
