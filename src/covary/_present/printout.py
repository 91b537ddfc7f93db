"""What a result says, as lines and tables. The terminal, the notebook and the report draw it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from covary._files.wording import counted

# A number is a strength, which is drawn as a bar.
Cell = str | float


class TableColumn(NamedTuple):
    heading: str
    cells: Sequence[Cell]
    right: bool = False  # aligned, as figures are
    wraps: bool = False


@dataclass(frozen=True)
class Table:
    columns: Sequence[TableColumn]

    @classmethod
    def of(cls, columns: Mapping[str, Sequence[Cell]], texts: int) -> "Table":
        """A heading that starts with '>' is of figures. The first `texts` columns may wrap.

        A column with nothing in it is left out.
        """
        return cls(
            [
                TableColumn(name.lstrip(">"), cells, name[0] == ">", at < texts or name == "note")
                for at, (name, cells) in enumerate(columns.items())
                if any(cell != "" for cell in cells)
            ]
        )

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        return zip(*(column.cells for column in self.columns), strict=True)


@dataclass(frozen=True)
class Heading:
    text: str


Printout = Sequence[str | Heading | Table]


def plain(text: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def show_p(pvalue: float | None) -> str:
    if pvalue is None:
        return ""
    # Corrections multiply the smallest p-value that can be held, which stands for any smaller.
    if pvalue < 1e-280:
        return "<1e-280"
    return f"{pvalue:.1e}" if pvalue < 0.001 else f"{pvalue:.2g}"


def show_number(value: float | None, form: str = ".2f") -> str:
    return "" if value is None else format(value, f"z{form}" if isinstance(value, float) else form)


def show_source(source: str) -> str:
    return "Table" if source == "the table" else source


def some(entries: Sequence[str], most: int) -> str:
    rest = len(entries) - most
    return ", ".join(entries[:most]) + f" and {rest:,} more" * (rest > 0)


def more(count: int, noun: str) -> list[str]:
    return [f"... and {counted(count, f'more {noun}')}"] if count > 0 else []
