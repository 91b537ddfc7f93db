"""What a scan found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from covary._adjust.pair_tables import PairTable, PairTables
from covary._errors import InputError, check_choice
from covary._pairs.tile import SHAPES, Findings, Note
from covary._results.frames import Frame, Integers, Texts, make_frame
from covary._results.shown import Shown
from covary._select.redundant import AT_LEAST, RedundantSet, redundant_sets
from covary._table.encode import CodedTable
from covary._table.profile import Profile
from covary._table.selection import check_name
from covary._threads import thread_count
from covary._types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LEADING = ("x", "y", "strength", "shape", "pvalue", "adjusted_pvalue", "n", "correlation", "note")
_NOT_NUMBERS = ("x", "y", "shape", "note", "changes")


@dataclass(frozen=True, repr=False, eq=False)
class ScanResult(Shown):
    """The result of `covary.scan`. Printing it shows the findings.

    Attributes
    ----------
    pairs
        A row for each pair: significant pairs first, strongest first.
    columns
        A row for each input column: `name`, `type`, `distinct`, `missing`, `classes`, `skipped`
        (null, or the reason) and `note` (null, or what was done to its values).
    n_rows, n_pairs, n_tested, n_significant
        The counts of the whole scan, whatever `top` kept. A pair counts once for each lag.
    series
        The columns that were found to remember their past, if any pair was tested as series.
    leaks
        The columns that all but determine the `target`.
    notices
        What was decided about the input, if it was anything but plain.
    """

    __module__ = "covary"

    pairs: Frame
    columns: Frame
    source: str
    method: str
    target: str | None
    given: tuple[str, ...]
    series: tuple[str, ...]
    time: str | None
    lags: int
    leaks: tuple[str, ...]
    missing: str
    correction: str
    alpha: float
    n_rows: int
    n_pairs: int
    n_tested: int
    n_significant: int
    notices: tuple[str, ...] = field()
    _findings: Findings = field(compare=False)
    _table: CodedTable = field(compare=False)
    _tables: PairTables = field(compare=False)
    _inputs: tuple[Path, ...] = field(compare=False)

    def matrix(self, value: str = "strength") -> Frame:
        """One numeric column of `pairs` as a square frame over the columns that were scanned.

        With `lags`, each pair is at its best lag. A pair that was not tested or not kept is null. A
        Polars frame has no index: its rows are in the order of its columns.
        """
        square, names = self._square(value), self._names
        if isinstance(self.pairs, pl.DataFrame):
            return make_frame(dict(zip(names, square, strict=True)), pandas=False)
        return type(self.pairs)(square, index=names, columns=names, copy=False)

    def redundant(self, at_least: float = AT_LEAST) -> list[RedundantSet]:
        """The sets of columns that repeat each other, linearly or not, largest first.

        Each has its `columns` and a `keeper`, which determines every other member to `at_least`
        on the scale of `strength`. The target is in no set. Where the scan did not keep every
        pair's adaptive strength, as with a `target`, the pairs are first tested afresh.
        """
        if not isinstance(at_least, Real) or not 0 < at_least <= 1:
            raise InputError(f"at_least must be above 0 and at most 1, not {at_least!r}.")
        target = None if self.target is None else self._position(self.target)
        found = self._table, self._tables.changes, self._findings, self.n_significant, target
        threads = thread_count(None)
        return redundant_sets(*found, afresh=self._partial, at_least=at_least, threads=threads)

    @property
    def _partial(self) -> bool:
        """Whether some strong pair of columns may be missing from the findings."""
        cut = len(self._findings["x"]) < self.n_significant
        return cut or self.target is not None or bool(self.given) or self.method != "adaptive"

    def plot_pair(
        self, x: str, y: str, *, lag: int | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw a pair's counts against those of independence, and return the Matplotlib axes.

        With `lags`, the pair is by default at its best lag. At a positive one, `x` comes first.
        """
        from covary._present.plots import plot_pair

        return plot_pair(self, x, y, lag, ax)

    def _square(self, value: str) -> Floats:
        findings, count = self._findings, len(self._names)
        check_choice("value", value, [key for key in findings if key not in _NOT_NUMBERS])
        x, y, values = findings["x"], findings["y"], findings[value]
        if self.lags:  # the first row of a pair is its best
            best = np.unique(x.astype(np.int64) * count + y, return_index=True)[1]
            x, y, values = x[best], y[best], values[best]
        square = np.full((count, count), np.nan)
        square[x, y], square[y, x] = values, -values if value == "lag" else values
        numbers = [profile.type in ("numeric", "boolean") for profile in self._table.profiles]
        diagonal = {"strength": 1.0, "correlation": np.where(numbers, 1, np.nan)}
        np.fill_diagonal(square, diagonal.get(value, np.nan))
        return square

    def _pair(self, x: str, y: str, lag: int | None = None) -> PairTable:
        """The table that was tested, by default at the pair's best lag."""
        findings, at_x, at_y = self._findings, self._position(x), self._position(y)
        if lag is not None and lag not in range(-self.lags, self.lags + 1):
            raise InputError(f"lag must be a whole number within ±{self.lags}, not {lag!r}.")
        if not self.lags and "changes" not in findings:
            return self._tables.pair(at_x, at_y, 0, False)
        rows = np.flatnonzero(
            np.isin(findings["x"], (at_x, at_y)) & np.isin(findings["y"], (at_x, at_y))
        )
        lags = np.where(findings["x"][rows] == at_x, 1, -1) * (
            findings["lag"][rows] if self.lags else 0
        )
        lag = int(lags[:1].sum()) if lag is None else lag
        as_changes = "changes" in findings and findings["changes"][rows[lags == lag]].any()
        return self._tables.pair(at_x, at_y, lag, bool(as_changes))

    def _position(self, name: str) -> int:
        if name not in self._names and name in list(self.columns["name"]):
            raise InputError(f"Column {name!r} was not scanned; `columns` says why.")
        return self._names.index(check_name(str(name), self._names, self.source))

    @property
    def _names(self) -> list[str]:
        return [profile.name for profile in self._table.profiles]


def pairs_frame(findings: Findings, names: Sequence[str], pandas: bool) -> Frame:
    absent = np.full(len(findings["x"]), -1, np.int8)
    special: dict[str, Texts | Integers] = {
        "x": Texts(names, findings["x"]),
        "y": Texts(names, findings["y"]),
        "shape": Texts(SHAPES, findings.get("shape", absent)),
        "note": Texts([note.value for note in Note], findings["note"]),
    }
    if "dof" in findings:
        special["dof"] = Integers(findings["dof"])
    columns = findings | special
    return make_frame(
        {key: columns[key] for key in (*_LEADING, *findings) if key != "changes"}, pandas
    )


def columns_frame(
    names: Sequence[str], profiles: Sequence[Profile], gaps_count: bool, pandas: bool
) -> Frame:
    """Columns that were not selected were not read, so little is known of them."""
    by_name = {profile.name: profile for profile in profiles}
    rows = [by_name.get(name) for name in names]

    def integers(values: list[int | None]) -> Integers:
        return Integers(np.array(values, dtype=np.float64))

    classes = [
        len(p.counts) + (gaps_count and p.missing > 0) if p and not p.skipped else None
        for p in rows
    ]
    return make_frame(
        {
            "name": Texts.of(names),
            "type": Texts.of([p.type if p else None for p in rows]),
            "distinct": integers([p.distinct if p else None for p in rows]),
            "missing": integers([p.missing if p else None for p in rows]),
            "classes": integers(classes),
            "skipped": Texts.of([p.skipped if p else NOT_SELECTED for p in rows]),
            "note": Texts.of([p.note if p else None for p in rows]),
        },
        pandas,
    )


NOT_SELECTED = "not selected"
