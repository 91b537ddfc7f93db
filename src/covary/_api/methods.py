"""The methods of a scan: how each one classes the columns, and which test it runs on a tile."""

from collections.abc import Callable
from dataclasses import dataclass

from covary._api.checks import classic_classes
from covary._blocks.kernel_scan import KernelTest
from covary._errors import InputError, check_choice
from covary._pairs.adaptive import AdaptiveTest
from covary._pairs.chi2 import Chi2Test
from covary._pairs.tile import PairTest
from covary._table.classes import Binning, ClassicClasses, rank_classes
from covary._table.encode import CodedTable
from covary._table.profile import Rules
from covary._table.source import Source


@dataclass(frozen=True)
class Method:
    rules: Rules
    test: Callable[[Source, CodedTable], PairTest]


def choose_method(
    name: str, gaps_count: bool, alpha: float, binning: Binning, factor: float, bins: int | None
) -> Method:
    classic = classic_classes(binning, factor, bins)
    methods = {
        "adaptive": Method(
            Rules(rank_classes, gaps_count),
            lambda _, table: AdaptiveTest(table, alpha, gaps_count),
        ),
        "chi2": Method(
            Rules(classic, gaps_count, finite_for="χ²", levels_kept=("boolean", "ordinal")),
            lambda _, table: Chi2Test(table, alpha, gaps_count),
        ),
        "hsic": Method(
            Rules(rank_classes, gaps_count, finite_for="HSIC"),
            lambda source, table: KernelTest(source, table, "gaussian", alpha, gaps_count),
        ),
        "dcor": Method(
            Rules(rank_classes, gaps_count, finite_for="distance correlation"),
            lambda source, table: KernelTest(source, table, "distance", alpha, gaps_count),
        ),
    }
    check_choice("method", name, methods)
    if name != "chi2" and classic != ClassicClasses():
        raise InputError(f"binning, factor and bins belong to method 'chi2', not to {name!r}.")
    return methods[name]
