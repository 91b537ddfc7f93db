"""The adaptive test for two blocks: every view tested alone, then combined into one p-value."""

from dataclasses import dataclass, field, replace
from math import isnan

import numpy as np

from covary._adjust.plan import TimeSeries
from covary._adjust.reading import Method
from covary._blocks.device import Device
from covary._blocks.given import uses_up_rows
from covary._blocks.reading import BlockReading, Pvalues
from covary._blocks.resampling import Resampling
from covary._blocks.series import are_series, only_sorted
from covary._blocks.strongest import Strongest, strongest_pair
from covary._blocks.views import VIEWS
from covary._pairs.tile import Findings, Note
from covary._stats.combine import combine, either_reading
from covary._types import Floats

STRONGEST_PAIR = "strongest pair"
WEIGHTS = {name: view.weight for name, view in VIEWS.items()} | {STRONGEST_PAIR: 0.2}
_CONCLUSIVE = 0.05
_MENDING = 0.65  # fitted to independent views, from 2 to all of them


@dataclass(frozen=True)
class Adaptive:
    views: dict[str, float] = field(default_factory=dict)  # their p-values
    drivers: Findings = field(default_factory=dict)
    as_rows: float | None = None  # for two series, the p-value if the rows were independent
    hindrance: Note | None = None  # what kept the controls from a full test

    @classmethod
    def of(cls, views: Pvalues | None, strongest: Strongest) -> "Adaptive":
        """Of a poor fit of the controls, only the scan's test can tell how much it could fake."""
        hindrance = Note.POOR_FIT if views is None else strongest.hindrance
        trusted = {} if views is None or hindrance is Note.POOR_FIT else views
        every = trusted | {STRONGEST_PAIR: strongest.pvalue}
        tested = {name: pvalue for name, pvalue in every.items() if not isnan(pvalue)}
        return cls(tested, strongest.drivers, strongest.as_rows, hindrance)

    @property
    def weights(self) -> Floats:
        weights = np.array([WEIGHTS[name] for name in self.views], dtype=np.float64)
        return weights / (weights.sum() or 1.0)

    @property
    def pvalue(self) -> float:
        """NaN where the controls leave too little to go on for a large p-value to mean anything."""
        pvalues = np.array([list(self.views.values())], dtype=np.float64)
        # Many unrelated views need more mending near the centre than the scan's corners do.
        mean, others = combine(pvalues, self.weights, 0.0), max(len(self.views) - 1, 0)
        pvalue = float(combine(pvalues, self.weights, (others > 0) + _MENDING * others * mean)[0])
        hindered = self.hindrance in (Note.POOR_FIT, Note.ROWS_USED_UP)
        return np.nan if hindered and pvalue > _CONCLUSIVE else pvalue


def adaptive_test(
    levels: BlockReading,
    method: Method,
    time_series: TimeSeries,
    device: Device,
    resampling: Resampling,
) -> Adaptive:
    workers, columns = resampling.workers, [len(side.usable) for side in levels.sides]
    if levels.controls is not None and uses_up_rows(levels.controls):
        return Adaptive(hindrance=Note.ROWS_USED_UP)
    if not all(columns):
        return Adaptive()
    left = [side.block for side in levels.sides]
    if columns == [1, 1]:  # The scan's test already has a view of each order.
        found = strongest_pair([levels], method, time_series, workers)
        if (
            time_series == "auto"
            and found.as_rows is not None
            and only_sorted(left, levels.others())
        ):
            found = strongest_pair([levels], method, False, workers)
        return Adaptive.of({}, found)
    views = levels.views(device, workers)
    pvalues = levels.plain_pvalues(views, resampling)
    plain = Adaptive.of(pvalues, strongest_pair([levels], method, False, workers))
    if not are_series(time_series, left, levels.memory_pvalue, plain.pvalue, levels.others):
        return plain
    steps = levels.of_changes(workers.threads)
    of_levels = levels.series_pvalues(views, pvalues, workers)
    views = steps.views(device, workers)
    of_steps = steps.series_pvalues(views, steps.plain_pvalues(views, resampling), workers)
    either = {
        name: float(either_reading(of_levels.get(name, np.nan), of_steps.get(name, np.nan)))
        for name in of_levels | of_steps
    }
    strongest = strongest_pair([levels, steps], method, True, workers)
    return replace(Adaptive.of(either, strongest), as_rows=plain.pvalue)
