"""A table in files. Its columns are typed by going through its pieces, seldom more than once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from covary._files import limits
from covary._files.account import Account
from covary._files.cells import CellReader, Survey, is_text
from covary._files.columns import MOST_SAMPLE_ROWS, Judge, Verdict
from covary._files.joining import join_columns
from covary._files.levels import BooleanReading, LevelReading
from covary._files.options import ReadOptions
from covary._files.pieces import Piece, errors_about
from covary._files.raw import Remarks
from covary._files.readings import Reading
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
        return join_columns(parts)

    def settle(self, names: Sequence[str]) -> list[str]:
        """Decide how to read these columns, and give the notices."""
        account = Account()
        verdicts = self._verdicts(names, account)
        for name in filter(verdicts.__contains__, names):
            reading, lost = verdicts[name]
            account.decided(name, reading.notes)
            among_words = isinstance(reading, LevelReading | BooleanReading)
            for text, count in lost.items():
                account.lost(name, text, count, usual=among_words or means_missing(text))
        # Levels that need no respelling need no work.
        changing = {name: own for name, (own, _) in verdicts.items() if own != LevelReading()}
        self._readings |= dict.fromkeys(names) | changing
        return account.notices()

    def _verdicts(self, names: Sequence[str], account: Account) -> dict[str, Verdict]:
        """All columns have their readings tried in the same rounds."""
        trials = {name: self._judge.trial(name) for name in names if is_text(self.schema[name])}
        tried = {name: next(trial) for name, trial in trials.items()}
        survey = self._survey(dict.fromkeys(names if self.options.na_values else ()) | tried)
        for (name, word), count in survey.declared.items():
            account.lost(name, word, count, usual=True)
        verdicts = {}
        while tried:
            unread: Mapping[str, Texts] = survey.unread
            waiting, tried = tried, {}
            for name in waiting:
                try:
                    with errors_about(self.label):
                        tried[name] = trials[name].send(unread.get(name))
                except StopIteration as end:
                    verdicts[name] = end.value
            survey = self._survey(tried) if tried else survey
        return verdicts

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
        texts = [name for name, own in readings.items() if not own and is_text(self.schema[name])]
        few = {name for name in texts if len(self._judge.samples[name]) < MOST_SAMPLE_ROWS * 0.9}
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
