"""The methods of a scan."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from covary._adjust.reading import Method
from covary._adjust.row_features import Scores, class_contrasts, kernel_scores, rank_scores
from covary._api.checks import classic_classes
from covary._errors import InputError, check_choice
from covary._pairs.adaptive import AdaptiveTest
from covary._pairs.chi2 import Chi2Test
from covary._pairs.sides import own_sides
from covary._pairs.tile import Findings, PairTest
from covary._stats.kernels import KernelName
from covary._table.classes import RANK_CLASSES, Binning, ClassicClasses, rank_classes
from covary._table.encode import CodedTable
from covary._table.profile import Rules
from covary._table.source import Source
from covary._types import Floats


def choose_method(
    name: str, gaps_count: bool, binning: Binning, factor: float, bins: int | None
) -> Method:
    classic = classic_classes(binning, factor, bins)
    methods = {
        "adaptive": Method(
            Rules(rank_classes, gaps_count),
            lambda _, table, alpha: AdaptiveTest(table, alpha, gaps_count),
            partial(rank_scores, gaps_count=gaps_count, most_levels=RANK_CLASSES),
        ),
        "chi2": Method(
            Rules(classic, gaps_count, finite_for="χ²", levels_kept=("boolean", "ordinal")),
            lambda _, table, alpha: Chi2Test(table, alpha, gaps_count),
            partial(_class_scores, None, gaps_count),
            _chi2_zscores,
        ),
        "hsic": _kernel_method("gaussian", "HSIC", gaps_count),
        "dcor": _kernel_method("distance", "distance correlation", gaps_count),
    }
    check_choice("method", name, methods)
    if name != "chi2" and classic != ClassicClasses():
        raise InputError(f"binning, factor and bins belong to method 'chi2', not to {name!r}.")
    return methods[name]


def _kernel_method(kernel: KernelName, title: str, gaps_count: bool) -> Method:
    def test(source: Source, table: CodedTable, alpha: float) -> PairTest:
        from covary._blocks.kernel_scan import KernelTest

        return KernelTest(source, table, kernel, alpha, gaps_count)

    rules, scores = (
        Rules(rank_classes, gaps_count, finite_for=title),
        partial(_class_scores, kernel, gaps_count),
    )
    return Method(rules, test, scores, _kernel_zscores, is_kernel=True)


def _class_scores(
    kernel: KernelName | None, gaps_count: bool, table: CodedTable, columns: Sequence[int]
) -> list[Scores]:
    sides, scores = own_sides(table, np.array(columns), gaps_count), []
    for side, column in enumerate(columns):
        profile, counts = table.profiles[column], sides.margin(side)
        if kernel is None or len(counts) > 4 * RANK_CLASSES:
            scores.append(class_contrasts(counts, RANK_CLASSES))
        else:
            middles = profile.lows / 2 + profile.highs / 2 if profile.ordered else None
            scores.append(kernel_scores(middles, counts, kernel))
    return scores


def _chi2_zscores(found: Findings) -> Floats:
    z: Floats = (found["statistic"] - found["dof"]) / np.sqrt(2 * found["dof"])
    return z


def _kernel_zscores(found: Findings) -> Floats:
    z: Floats = found["n"] * found["statistic"] / np.sqrt(2)
    return z
