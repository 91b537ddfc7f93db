"""A table in files. Its columns are typed by going through its pieces, seldom more than once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from covary._files import limits
from covary._files.account import Account
from covary._files.categories import is_text, join_columns
from covary._files.cells import CellReader, Survey
from covary._files.columns import MOST_SAMPLE_ROWS, Judge, Trial
from covary._files.levels import BooleanReading, LevelReading
from covary._files.options import ReadOptions
from covary._files.pieces import Piece, errors_about
from covary._files.raw import Remarks
from covary._files.readings import Reading
from covary._files.rounds import in_rounds
from covary._files.texts import Texts
from covary._files.words import means_missing
from covary._shelf import InMemory
from covary._workers import Workers


@dataclass
class FileTable:
    label: str
    paths: tuple[Path, ...]
    schema: Mapping[str, pl.DataType]  # before any text is typed
    in_use: Sequence[str]
    pieces: Sequence[Piece]
    types: Mapping[str, str]
    options: ReadOptions
    workers: Workers
    notices: tuple[str, ...] = ()
    remarks: Mapping[str, Remarks] = field(default_factory=dict)  # by file
    _readings: dict[str, Reading | None] = field(default_factory=dict)

    @property
    def in_memory(self) -> bool:
        return all(piece.memory for piece in self.pieces)

    def reader(self, names: Sequence[str]) -> CellReader:
        """What gets these columns out of a piece. They need not be among those in use."""
        if others := [name for name in names if name not in self._readings]:
            self.settle(others)
        return self._reader({name: self._readings[name] for name in names})

    def parts(self) -> list[list[Piece]]:
        """The pieces, with those of small files put together."""
        parts: list[list[Piece]] = []
        room = 0
        for piece in self.pieces:
            if room <= 0:
                parts.append([])
                room = limits.chunk_rows(len(self.in_use)) // 4
            parts[-1].append(piece)
            room -= piece.stretch.height
        return parts

    def load(self, names: Sequence[str]) -> list[pl.Series]:
        reader = self.reader(names)
        parts = self.workers.visit(lambda piece, _: reader(piece, names), self._items, "Loading")
        return join_columns(list(parts))

    def settle(self, names: Sequence[str]) -> list[str]:
        """Decide how to read these columns, and give the notices."""
        account = Account()
        trials = {name: self._trial(name) for name in names if is_text(self.schema[name])}
        declared: dict[tuple[str, str], int] = {}

        def ask(readings: Mapping[str, Reading | None]) -> Mapping[str, Texts]:
            survey = self._survey(readings)
            declared.update(survey.declared)
            return survey.unread

        verdicts = in_rounds(trials, ask)
        typed = [name for name in names if name not in trials and self.options.na_values]
        if typed or not trials:  # Without a trial, nothing has counted the rows.
            ask(dict.fromkeys(typed))
        for (name, word), count in declared.items():
            account.lost(name, word, count, usual=True)
        self._readings |= dict.fromkeys(names)
        for name in trials:
            reading, lost = verdicts[name]
            account.decided(name, reading.notes)
            for text, count in lost.items():
                account.lost(name, text, count, usual=_of_words(reading) or means_missing(text))
            if reading != LevelReading():  # Levels that need no respelling need no work.
                self._readings[name] = reading
        return account.notices()

    def _trial(self, name: str) -> Trial:
        judge = self._judge
        with errors_about(self.label):
            return (yield from judge.trial(name))

    def _survey(self, readings: Mapping[str, Reading | None]) -> Survey:
        reader, names, total = self._reader(readings), list(readings), Survey()
        remarks: defaultdict[str, Remarks] = defaultdict(Remarks)
        workers = self.workers if names else self.workers.local
        found = workers.visit(lambda own, _: reader.survey(own, names), self._items, "Checking")
        for (survey, own), piece in zip(found, self.pieces, strict=True):
            total += survey
            remarks[piece.file.label] += own
        self.remarks = remarks
        return total

    def _reader(self, readings: Mapping[str, Reading | None]) -> CellReader:
        words = [n for n, own in readings.items() if is_text(self.schema[n]) and _of_words(own)]
        few = {name for name in words if len(self._judge.samples[name]) < MOST_SAMPLE_ROWS * 0.9}
        return CellReader({n: own for n, own in readings.items() if own}, few, self.options)

    @cached_property
    def _judge(self) -> Judge:
        names = [name for name, dtype in self.schema.items() if is_text(dtype)]
        cells = {name: pl.Series(dtype=pl.String) for name in names}
        for piece in self.pieces:
            cells = dict(zip(names, CellReader({}, (), self.options)(piece, names), strict=True))
            if len(cells[names[0]]):
                break
        return Judge(cells, self.types, self.options)

    @property
    def _items(self) -> list[InMemory[Piece]]:
        return [InMemory(piece) for piece in self.pieces]


def _of_words(reading: Reading | None) -> bool:
    return reading is None or isinstance(reading, LevelReading | BooleanReading)
