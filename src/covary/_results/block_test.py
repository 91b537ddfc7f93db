"""What the results of both tests for two blocks have."""

from dataclasses import dataclass
from pathlib import Path

from covary._results.explain import ExplainResult
from covary._results.shown import Shown


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class BlockTest(Shown):
    time_series: bool
    plain_pvalue: float
    note: str | None
    explanation: ExplainResult | None = None
    notices: tuple[str, ...] = ()
    _inputs: tuple[Path, ...] = ()
