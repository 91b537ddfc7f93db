"""What a chart shows, apart from how it is drawn: by Matplotlib, or by the report's script."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from numpy import bool_
from numpy.typing import NDArray

from covary._types import Counts, Floats


class Bar(NamedTuple):
    label: str
    value: float
    text: str
    muted: bool = False
    pair: int | None = None  # its row in a scan's `pairs`


@dataclass(frozen=True)
class Bars:
    title: str
    measure: str
    bars: Sequence[Bar]
    caption: str = ""
    full: float | None = None  # the scale reaches this far at least
    signed: bool = False


@dataclass(frozen=True)
class HeatMap:
    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    pairs: Counts  # each cell's row in a scan's `pairs`, or -1
    strength: Floats
    significant: NDArray[bool_]
    caption: str = ""
    across: str = ""  # what the columns are, unless they are the rows again
