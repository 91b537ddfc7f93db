"""The files of one table as a list of pieces, whose columns go by the table's names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import polars as pl

from covary._errors import InputError, first_line
from covary._files.categories import as_categories
from covary._files.names import numbered_name, unique_names
from covary._files.raw import RawTable, Remarks, Stretch
from covary._files.readings import Reading
from covary._files.tidy import is_empty
from covary._files.wording import counted, listed, quoted

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


@dataclass
class Memory:
    """What has been read of a piece of a table that fits in memory."""

    by_rows: bool = False  # reading one column costs as much as reading all
    cells: dict[str, pl.Series] = field(default_factory=dict)
    values: dict[str, tuple[Reading, pl.Series]] = field(default_factory=dict)
    remarks: Remarks | None = None


@dataclass(frozen=True)
class File:
    label: str
    positions: Mapping[str, int]
    casts: Mapping[str, pl.DataType]  # to the type that all the files' columns share


@dataclass(frozen=True)
class Piece:
    file: File
    stretch: Stretch
    memory: Memory | None

    def cells(
        self, names: Sequence[str], few: Collection[str] = ()
    ) -> tuple[dict[str, pl.Series], Remarks]:
        """The columns with `few` distinct texts come as categories. Other text may."""
        memory, positions, casts = self.memory or Memory(), self.file.positions, self.file.casts
        unread = [name for name in names if name not in memory.cells]
        if unread and memory.by_rows and memory.remarks:  # Others may be asked for next.
            known = memory.cells.keys() | memory.values.keys()
            unread = list(dict.fromkeys([*unread, *(n for n in positions if n not in known)]))
        if unread or memory.remarks is None:
            coded = {positions[name] for name in unread if name in few and name not in casts}
            with errors_about(self.file.label):
                columns, memory.remarks = self.stretch.read([positions[n] for n in unread], coded)
            for name, cells in zip(unread, columns, strict=True):
                cast = cells.cast(casts[name]) if name in casts else cells
                memory.cells[name] = cast.alias(name)
        for name in names:
            if name in few or isinstance(memory.cells[name].dtype, pl.Categorical):
                memory.cells[name] = as_categories(memory.cells[name])
        return {name: memory.cells[name] for name in names}, memory.remarks


@dataclass(frozen=True)
class OpenFile:
    label: str
    raw: RawTable
    positions: Mapping[str, int]
    name_notices: Sequence[str]

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {name: self.raw.dtypes[position] for name, position in self.positions.items()}

    def pieces(self, shared: Mapping[str, pl.DataType], rows: int | None) -> list[Piece]:
        """Of about this many rows each; with None, pieces that remember what they have read."""
        casts = {name: shared[name] for name, own in self.schema.items() if own != shared[name]}
        file = File(self.label, self.positions, casts)
        if rows is None:
            return [
                Piece(file, stretch, Memory(self.raw.text_size > 0))
                for stretch in self.raw.stretches
            ]
        return [Piece(file, part, None) for own in self.raw.stretches for part in own.split(rows)]

    def notices(self, remarks: Remarks) -> list[str]:
        empty = [] if remarks.rows else ["There are no data rows."]
        return [*self.raw.notices, *remarks.notices(), *self.name_notices, *empty]


@contextmanager
def errors_about(label: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        shown = label if label.isprintable() else repr(label)
        raise InputError(f"Cannot read {shown}: {error}") from error.__cause__


def name_columns(table: RawTable) -> tuple[dict[str, int], list[str]]:
    """The position of each column that is not padding, and the notices."""
    header = table.header
    empty = [at for at in range(len(table.dtypes)) if not (header and header[at])]
    for stretch in table.stretches:
        if empty:
            columns, _ = stretch.read(empty, ())
            empty = [at for at, cells in zip(empty, columns, strict=True) if is_empty(cells)]
    labels = [at for at, name in enumerate(header or ()) if _PANDAS_INDEX.fullmatch(name)]
    kept = sorted(set(range(len(table.dtypes))).difference(empty, labels))
    names, notices = unique_names([header[at] if header else numbered_name(at + 1) for at in kept])
    if empty:
        notices.append(f"Left out {counted(len(empty), 'empty unnamed column')}.")
    if labels:
        notices.append("Left out the row labels that pandas saved.")
    return dict(zip(names, kept, strict=True)), notices


def shared_schema(schemas: Mapping[str, Mapping[str, pl.DataType]]) -> Mapping[str, pl.DataType]:
    """The columns of several files, which may come in any order."""
    (first_file, first), *others = schemas.items()
    for file, schema in others:
        if odd := sorted(set(schema) ^ set(first)):
            raise InputError(
                f"{file!r} and {first_file!r} must have the same columns, "
                f"but only one has {listed(odd)}."
            )
    if not (different := [schema for _, schema in others if schema != first]):
        return first
    try:
        empty = [pl.DataFrame(schema=schema) for schema in (first, *different)]
        return pl.concat(empty, how="diagonal_relaxed").schema
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The files' columns differ in type ({first_line(error)}).") from error


def shared_notices(notices: Mapping[str, Sequence[str]]) -> list[str]:
    """The notices of several files, each said once."""
    labels = list(notices)
    if len(labels) == 1:
        return list(notices[labels[0]])
    files_by_notice = defaultdict(list)
    for file, own in notices.items():
        for notice in own:
            files_by_notice[notice].append(file)
    first, last = quoted(labels[0]), quoted(labels[-1])
    return [
        f"Read {len(labels):,} files as one table, from {first} to {last}.",
        *(
            notice if len(files) == len(labels) else f"{listed(files)}: {notice}"
            for notice, files in files_by_notice.items()
        ),
    ]
