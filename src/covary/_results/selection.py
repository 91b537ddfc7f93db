"""The result of `select`."""

from dataclasses import dataclass
from pathlib import Path

from covary._results.frames import Frame
from covary._results.shown import Shown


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
        unchosen columns that it all but determines) and `note` (null, or a caution).
    stopped : str
        Why no more were chosen.
    n_rows, n_candidates : int
        The rows that have a target, and the columns that could be chosen.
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
    notices: tuple[str, ...] = ()
    _inputs: tuple[Path, ...] = ()
