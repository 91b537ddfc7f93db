"""The result of `select`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from covary._files.wording import counted
from covary._results.frames import Frame, Texts, make_frame
from covary._results.shown import Shown
from covary._select.cautions import Cautions
from covary._select.forward import Step


@dataclass(frozen=True, repr=False, eq=False)
class SelectionResult(Shown):
    """What `select` chose.

    Attributes
    ----------
    features : list of str
        The chosen columns, in the order of choice.
    steps : DataFrame
        A row for each: `step` (from 1), `feature`, `gain` (the share of the target that it
        explains beyond the earlier ones, corrected for chance), `explained` (the sum of the gains
        so far), `strength` (of this column alone, as in `scan`), `pvalue` (given the earlier
        ones), `adjusted_pvalue` (allowing for the candidates), `stands_in_for` (a list of the
        unchosen columns that it all but determines) and `note` (null, a caution, or how it helps).
    stopped : str
        Why no more were chosen.
    n_rows, n_candidates : int
        The rows that have a target, and the columns that could be chosen.
    skipped : dict
        The columns that could not, each with the reason.
    notices : tuple of str
        What was decided about the input, or left out of it.
    """

    __module__ = "covary"

    features: list[str]
    steps: Frame
    stopped: str
    source: str
    target: str
    k: int | None
    alpha: float
    n_rows: int
    n_candidates: int
    skipped: dict[str, str] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    _inputs: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        from covary._present.selection import describe_selection
        from covary._present.terminal import as_text

        return as_text([*self.notices, *describe_selection(self)])


def steps_frame(
    steps: Sequence[Step],
    names: Sequence[str],
    stand_ins: Sequence[Sequence[int]],
    cautions: Cautions,
    pandas: bool,
) -> Frame:
    def numbers(key: str) -> np.ndarray:
        return np.array([getattr(step, key) for step in steps], np.float64)

    notes = [
        _note(step, names, *doubts)
        for step, *doubts in zip(steps, cautions.leak, cautions.series, strict=True)
    ]
    frame = make_frame(
        {
            "step": np.arange(1, len(steps) + 1),
            "feature": Texts(names, cautions.chosen),
            "gain": numbers("gain"),
            "explained": numbers("gain").cumsum(),
            **{key: numbers(key) for key in ("strength", "pvalue", "adjusted_pvalue")},
            "note": Texts.of(notes),
        },
        pandas,
    )
    twins, place = [[names[c] for c in own] for own in stand_ins], frame.shape[1] - 1
    if pandas:
        frame.insert(place, "stands_in_for", twins)
        return frame
    return frame.insert_column(place, pl.Series("stands_in_for", twins, pl.List(pl.String)))


def _note(step: Step, names: Sequence[str], leak: bool, series: bool) -> str | None:
    remarks = {
        "possible leak": leak,
        "two series: the p-value may be too small": series,
        f"acts together with {names[step.partner or 0]}": step.partner is not None,
        "too little is left to test": np.isnan(step.pvalue),
    }
    return "; ".join(remark for remark, holds in remarks.items() if holds) or None


def why_stopped(
    steps: Sequence[Step], candidates: int, k: int | None, alpha: float, obstacle: str | None
) -> str:
    level = f"at the {100 * alpha:g}% level"
    if k is not None:
        reason = f"k = {k:,} was reached" if len(steps) == k else "no candidate is left"
        weak = sum(not step.adjusted_pvalue <= alpha for step in steps)
        return reason + f"; {counted(weak, 'step')} added nothing significant {level}" * (weak > 0)
    if not (left := candidates - len(steps)):
        return "no candidate is left"
    allowing = f"allowing for {counted(left, 'candidate')}"
    return obstacle or f"nothing {'left ' * bool(steps)}is significant {level}, {allowing}"
