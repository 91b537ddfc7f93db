"""From each tile's findings to the adjusted, ordered result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covary._pairs.ledger import Ledger
from covary._pairs.tile import NO_SHAPE, Findings
from covary._stats.corrections import Correction, adjust

Positions = NDArray[np.integer[Any]]

_SPARE_ROOM = 100_000
_MOST_PARTS = 5000
_TIE_BREAKS = ("pvalue", "x", "y", "lag")


@dataclass(frozen=True)
class Ranking:
    findings: Findings  # significant pairs first, strongest first
    tested: int
    significant: int


def rank_all(tiles: Iterable[Findings], correction: Correction, alpha: float) -> Ranking:
    findings = _joined(list(tiles))
    findings["adjusted_pvalue"] = adjust(findings["pvalue"], correction)
    tested = np.count_nonzero(~np.isnan(findings["pvalue"]))
    significant = np.count_nonzero(findings["adjusted_pvalue"] <= alpha)
    return Ranking(_ordered(findings, alpha, None), int(tested), int(significant))


def rank_top(
    tiles: Iterable[Findings], correction: Correction, alpha: float, top: int, pairs: int
) -> Ranking:
    """Keep every p-value, but the rest of a pair only while it could still make the top."""
    ledger, contenders = Ledger(), _Contenders(correction, alpha, top, pairs)
    for findings in tiles:
        ledger.add(findings["pvalue"])
        contenders.add(findings)
    findings = _joined(contenders.parts)
    findings["adjusted_pvalue"], significant = ledger.adjust(findings["pvalue"], correction, alpha)
    return Ranking(_ordered(findings, alpha, top), ledger.tests, significant)


class _Contenders:
    """A pair is out once `top` stronger ones are known that are significant if it is.

    Pairs are graded by p-value: grade 0 is significant whatever the other pairs turn out to be, the
    last grade is never, and a pair is significant whenever one of a higher grade is.
    """

    def __init__(self, correction: Correction, alpha: float, top: int, pairs: int) -> None:
        certain = alpha if correction == "none" else alpha / (2 * pairs * (1 + np.log(pairs)))
        self.parts: list[Findings] = []
        self._limits = np.geomspace(certain, alpha, 1 + int(np.log2(alpha / certain)))
        self._floors = np.full(len(self._limits) + 1, -np.inf)  # of strength, by grade
        self._top, self._held, self._room = top, 0, 2 * top + _SPARE_ROOM

    def add(self, findings: Findings) -> None:
        pvalue, strength = findings["pvalue"], findings["strength"]
        out = strength < self._floors[-1]
        small = np.flatnonzero(pvalue <= self._limits[-1])
        out[small] = strength[small] < self._floors[self._limits.searchsorted(pvalue[small])]
        self.parts.append(_taken(findings, np.flatnonzero(~out)))
        self._held += len(self.parts[-1]["pvalue"])
        if self._held > self._room or len(self.parts) > _MOST_PARTS:
            self._thin_out()

    def _thin_out(self) -> None:
        findings = _joined(self.parts)
        order = _order(findings)
        grades = self._limits.searchsorted(findings["pvalue"][order])
        ends = np.full(len(self._floors), len(order))
        for grade in range(len(ends)):
            surer = grades <= grade if grade in (0, len(ends) - 1) else grades < grade
            if len(rivals := np.flatnonzero(surer)) >= self._top:
                ends[grade] = rivals[self._top - 1] + 1
                self._floors[grade] = findings["strength"][order[ends[grade] - 1]]
        self.parts = [_taken(findings, order[np.arange(len(order)) < ends[grades]])]
        self._held = len(self.parts[0]["pvalue"])
        self._room = max(self._room, 2 * self._held)


def _taken(findings: Findings, rows: Positions) -> Findings:
    return {key: values[rows] for key, values in findings.items()}


def _joined(parts: list[Findings]) -> Findings:
    # Popping frees each part as it is copied.
    return {key: np.concatenate([part.pop(key) for part in parts]) for key in list(parts[0])}


def _ordered(findings: Findings, alpha: float, top: int | None) -> Findings:
    significant = findings["adjusted_pvalue"] <= alpha
    if "shape" in findings:
        findings["shape"][~significant] = NO_SHAPE
    order = _order(findings).astype(np.min_scalar_type(len(significant)))
    first = significant[order]
    order = np.append(order[first], order[~first])[:top]
    return {key: findings.pop(key)[order] for key in list(findings)}


def _order(findings: Findings) -> Positions:
    """Strongest first; ties go to the smaller p-value, then to the table's order."""
    strength = findings["strength"]
    # One key settles nearly all: most ties are at no strength, where the p-value takes its place.
    key = np.negative(strength)
    np.copyto(key, findings["pvalue"], where=strength == 0)
    key[np.isnan(key)] = np.inf
    order = key.argsort()
    key.sort()
    tied = np.append(False, key[1:] == key[:-1])
    tied[:-1] |= tied[1:]
    if tied.any():
        key, rows = key[tied], order[tied]
        rest = {name: findings[name][rows] for name in _TIE_BREAKS if name in findings}
        keys = pl.DataFrame({"key": key} | rest)
        order[tied] = rows[keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()]
    return order
