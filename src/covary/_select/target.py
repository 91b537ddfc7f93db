"""What a scan with a target adds to its findings."""

import numpy as np

from covary._adjust.serial_check import check_table
from covary._adjust.timeline import lagged_table
from covary._pairs.evidence import information_values
from covary._pairs.tile import NO_NOTE, Findings, Note
from covary._select.leaks import CERTAIN, possible_leaks
from covary._select.redundant import AT_LEAST
from covary._table.encode import CodedTable
from covary._types import Counts, Mask


def describe_target(
    table: CodedTable, findings: Findings, target: int, gaps_count: bool
) -> tuple[str, ...]:
    """Add information values and notes on leaks. Returns the names of the leaks."""
    x, y, lags = findings["x"], findings["y"], findings.get("lag", np.zeros_like(findings["x"]))
    if table.profiles[target].distinct == 2 == len(table.profiles[target].counts):
        values = findings["information_value"] = np.empty(len(x))
        for lag in np.unique(lags).tolist():
            own, shift = lags == lag, len(table.profiles) * (lag != 0)
            shifted = lagged_table(table, lag) if lag else table
            values[own] = information_values(shifted, x[own], y[own] + shift, gaps_count)
    leaks = possible_leaks(table, np.delete(np.arange(len(table.profiles)), target), target)
    if "changes" in findings and len(leaks):
        leaks = np.setdiff1d(leaks, _trends(table, findings, lags == 0))
    open_notes = np.isin(findings["note"], (NO_NOTE, Note.EXACT.code, Note.GUARDED.code))
    findings["note"][np.isin(x, leaks) & (lags == 0) & open_notes] = Note.LEAK.code
    return tuple(table.profiles[column].name for column in leaks)


def _trends(table: CodedTable, findings: Findings, at_once: Mask) -> Counts:
    """The series whose link to the target, which is one too, is not certain and close."""
    as_series = [Note.ONLY_AS_ROWS.code, Note.CHANGES.code, Note.LEVELS.code]
    faked = np.isin(findings["note"], as_series) & ~(findings["adjusted_pvalue"] < CERTAIN)
    faked |= findings["changes"] & (findings["strength"] < AT_LEAST)
    # Nothing vouches for a series that `top` has cut from the findings.
    serial = np.flatnonzero(check_table(table, False).pvalues < CERTAIN)
    return np.append(findings["x"][at_once & faked], np.setdiff1d(serial, findings["x"][at_once]))
