"""Whether a candidate adds to the chosen columns: the test of `given=`, on their additive basis."""

from collections.abc import Sequence

import numpy as np

from covary._adjust.conditional import ConditionalTest
from covary._adjust.controls import Controls
from covary._adjust.residuals import remove_controls
from covary._pairs.adaptive import AdaptiveTest
from covary._pairs.tile import Tile
from covary._stats.moments import Floats
from covary._table.classes import rank_classes
from covary._table.column import Column
from covary._table.profile import Rules

RULES = Rules(rank_classes, gaps_count=True)


def conditional_pvalues(candidate: Column, targets: Sequence[Column], controls: Controls) -> Floats:
    """NaN where the controls leave too little to test."""
    residuals = remove_controls([candidate, *targets], controls, RULES, grow=False)
    test = ConditionalTest(residuals, AdaptiveTest(residuals.table, 0.0, True), alpha=0.0)
    return test(Tile(np.zeros(len(targets), np.int64), np.arange(1, len(targets) + 1)))["pvalue"]
