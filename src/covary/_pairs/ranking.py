"""From each tile's findings to the adjusted, ordered result."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from covary._pairs.tile import NO_SHAPE, Findings
from covary._stats.corrections import Correction, adjust, adjust_sorted
from covary._stats.moments import Floats


@dataclass(frozen=True)
class Ranking:
    findings: Findings  # significant pairs first, strongest first
    tested: int
    significant: int


def rank_all(tiles: Iterable[Findings], correction: Correction, alpha: float) -> Ranking:
    findings = _joined(list(tiles))
    adjusted = findings["adjusted_pvalue"] = adjust(findings["pvalue"], correction)
    tested, significant = np.count_nonzero(~np.isnan(adjusted)), np.count_nonzero(adjusted <= alpha)
    return Ranking(_ordered(findings, alpha, None), int(tested), int(significant))


def rank_top(
    tiles: Iterable[Findings], correction: Correction, alpha: float, top: int, pairs: int
) -> Ranking:
    """Keep every p-value, but the rest of a pair only while it could still make the top."""
    # Significant under any correction, whatever the other pairs turn out to be.
    certain = alpha if correction == "none" else alpha / (pairs * (1 + np.log(pairs)))
    pvalues, kept, held, room = [], [], 0, 4 * top + 100_000
    for findings in tiles:
        pvalues.append(findings["pvalue"])
        kept.append(findings)
        if (held := held + len(pvalues[-1])) > room:
            kept = [_contenders(_joined(kept), certain, alpha, top)]
            held = len(kept[0]["pvalue"])
            room = max(room, 2 * held)
    rising = np.concatenate(pvalues)
    rising.sort()
    rising = rising[: rising.searchsorted(np.nan)]
    adjusted = adjust_sorted(rising, len(rising), correction)
    findings = _joined(kept)
    position = rising.searchsorted(findings["pvalue"])
    findings["adjusted_pvalue"] = np.append(adjusted, np.nan)[position]
    significant = int(np.count_nonzero(adjusted <= alpha))
    return Ranking(_ordered(findings, alpha, top), len(rising), significant)


def _contenders(findings: Findings, certain: float, alpha: float, top: int) -> Findings:
    pvalue, strength = findings["pvalue"], np.nan_to_num(findings["strength"], nan=-1)
    keep = (pvalue <= alpha) & (strength >= _kth_largest(strength[pvalue <= certain], top))
    # If too few turn out significant, the strongest of the rest fill the list.
    rest = np.flatnonzero(strength >= _kth_largest(strength, top))
    keep[rest[_order({key: values[rest] for key, values in findings.items()})[:top]]] = True
    return {key: values[keep] for key, values in findings.items()}


def _kth_largest(values: Floats, k: int) -> float:
    return float(np.partition(values, -k)[-k]) if len(values) >= k else -np.inf


def _joined(parts: list[Findings]) -> Findings:
    # Popping frees each part as it is copied.
    return {key: np.concatenate([part.pop(key) for part in parts]) for key in list(parts[0])}


def _ordered(findings: Findings, alpha: float, top: int | None) -> Findings:
    significant = findings["adjusted_pvalue"] <= alpha
    if "shape" in findings:
        findings["shape"][~significant] = NO_SHAPE
    order = _order(findings)
    first = significant[order]
    order = np.append(order[first], order[~first])[:top]
    return {key: findings.pop(key)[order] for key in list(findings)}


def _order(findings: Findings) -> np.typing.NDArray[np.intp]:
    """Strongest first; ties go to the smaller p-value, then to the table's order."""
    keys = {"weakness": -findings["strength"]} | {
        key: findings[key] for key in ("pvalue", "x", "y")
    }
    order = pl.DataFrame(keys).select(pl.arg_sort_by(list(keys), maintain_order=True))
    return order.to_series().to_numpy().astype(np.intp)
