"""The result of `select`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from covary._files.wording import counted
from covary._results.frames import Frame, Texts, make_frame
from covary._results.shown import Shown
from covary._select.forward import Step
from covary._select.search import Choice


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
        Where the note says "as changes from row to row", every figure is that of the changes.
    stopped : str
        Why no more were chosen.
    time_series : bool
        Whether the target and some candidate were taken as series.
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
    time_series: bool
    n_rows: int
    n_candidates: int
    skipped: dict[str, str] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    _inputs: tuple[Path, ...] = ()


def steps_frame(choices: Sequence[Choice], names: Sequence[str], pandas: bool) -> Frame:
    steps = [choice.step for choice in choices]
    figures = "gain", "explained", "strength", "pvalue", "adjusted_pvalue"
    frame = make_frame(
        {
            "step": np.arange(1, len(steps) + 1),
            "feature": Texts.of([names[step.column] for step in steps]),
            **{key: np.array([getattr(step, key) for step in steps], float) for key in figures},
            "note": Texts.of([_note(choice, names) for choice in choices]),
        },
        pandas,
    )
    twins, place = [[names[c] for c in choice.stand_ins] for choice in choices], frame.shape[1] - 1
    if pandas:
        frame.insert(place, "stands_in_for", twins)
        return frame
    return frame.insert_column(place, pl.Series("stands_in_for", twins, pl.List(pl.String)))


def _note(choice: Choice, names: Sequence[str]) -> str | None:
    step = choice.step
    remarks = {
        "possible leak": choice.leak,
        "as changes from row to row": step.changes,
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
