"""A scan's findings in plain sentences."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from covary._files.wording import counted
from covary._present.overview import Overview, Row
from covary._present.printout import plain, show_number
from covary._types import Counts

_NAMED = 3
_SHAPES = {
    "increasing": "rise together",
    "decreasing": "move in opposite directions",
    "curved": "follow a curve",
    "wavy": "follow a wave",
    "spread": "are linked in their spread",
    "complex": "form a complex pattern",
}


class Mention(NamedTuple):
    """Reads as: x, joint, y, verb (figures)."""

    pair: int
    x: str
    joint: str
    y: str
    verb: str
    figures: str


class Finding(NamedTuple):
    heading: str
    lead: str = ""
    mentions: Sequence[Mention] = ()
    sentences: Sequence[str] = ()


def scan_findings(overview: Overview) -> Iterator[Finding]:
    if len(overview.dependent):
        yield Finding("Strongest", mentions=_mentions(overview, overview.dependent))
        yield _missed(overview)
    else:
        yield Finding(
            "Nothing found",
            "No pair stands out from chance. That does not prove independence: a weak link needs "
            "more rows to show.",
        )


def _missed(overview: Overview) -> Finding:
    missed, kept = len(overview.missed), len(overview.findings["x"])
    without_r = np.count_nonzero(np.isnan(overview.findings["correlation"][overview.dependent]))
    lead, rest = "", []
    if missed:
        lead = f"In {counted(missed, 'dependent pair')}, Pearson's r is under half the strength"
        lead += ". The strongest:" if missed > _NAMED else ":"
    elif without_r < len(overview.dependent):
        lead = "Nothing between numbers: there, Pearson's r is at least half the strength."
    if without_r:
        pairs = counted(int(without_r), "other dependent pair" if missed else "dependent pair")
        rest.append(f"Pearson's r cannot see {pairs} at all, since it needs two numbers.")
    if kept < overview.result.n_significant:
        rest.append(f"This counts only the {counted(kept, 'pair')} that the scan kept.")
    return Finding("What correlation misses", lead, _mentions(overview, overview.missed), rest)


def _mentions(overview: Overview, pairs: Counts) -> list[Mention]:
    named = pairs[:_NAMED].tolist()
    return [_mention(overview, *both) for both in zip(named, overview.rows(named), strict=True)]


def _mention(overview: Overview, pair: int, row: Row) -> Mention:
    x, y, figures = plain(row["x"]), plain(row["y"]), f"strength {show_number(row['strength'])}"
    if row["correlation"] is not None:
        figures += f", r = {show_number(row['correlation'])}"
    if lag := row.get("lag"):
        figures += f", {x if lag > 0 else y} first by {counted(abs(lag), 'row')}"
    if overview.as_changes(pair):
        figures = f"as changes from row to row; {figures}"
    if row["shape"] != "groups":
        return Mention(pair, x, "and", y, f" {_SHAPES.get(row['shape'], 'are dependent')}", figures)
    x_ordered = overview.result._table.ordered[overview.findings["x"][pair]]
    measured, group = (x, y) if x_ordered and not overview.result.target else (y, x)
    return Mention(pair, measured, "differs by", group, "", figures)
