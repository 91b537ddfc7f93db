"""Each kind of result as charts, for the report and the plots to draw."""

import math
from typing import Any

import numpy as np

from covary._present.axes import Axis
from covary._present.charts import Bar, Bars, HeatMap
from covary._present.grid import Grid, scaled
from covary._present.overview import Overview
from covary._present.printout import plain, show_number, show_p
from covary._results.chi2 import Chi2Result
from covary._results.explain import ExplainResult
from covary._results.frames import records
from covary._results.hsic import HsicResult
from covary._results.independence import IndependenceResult
from covary._results.scan import ScanResult
from covary._results.selection import SelectionResult
from covary._results.shown import Shown

Chart = Bars | HeatMap | Grid

_EVIDENCE = "evidence, as −log₁₀ of the p-value"


def charts(result: Shown) -> list[Chart]:
    """The first is the one that `plot` draws."""
    match result:
        case ScanResult():
            return [*Overview(result).charts()]
        case Chi2Result():
            return [_chi2_table(result)]
        case HsicResult():
            return [*_explained(result.explanation), _hsic(result)]
        case IndependenceResult():
            drivers = [_drivers(result)] if len(result.drivers) else []
            return [_views(result), *drivers, *_explained(result.explanation)]
        case ExplainResult():
            return [*_explained(result)]
        case SelectionResult():
            return [_steps(result)]
    raise TypeError(type(result))


def _chi2_table(result: Chi2Result) -> Grid:
    x, y = (
        Axis(name, [plain(label) for label in labels], 0, np.arange(len(labels)))
        for name, labels in (("x", result.x_classes), ("y", result.y_classes))
    )
    counts, excess = result.table.astype(np.float64), scaled(result.residuals)
    return Grid(x, y, x.groups, y.groups, counts, excess, None, np.zeros(0))


def _evidence_bar(label: str, pvalue: float) -> Bar:
    return Bar(label, -math.log10(max(pvalue, 1e-280)), f"p {_equals(pvalue)}", pvalue > 0.05)


def _equals(pvalue: float) -> str:
    text = show_p(pvalue)
    return text if text.startswith("<") else f"= {text}"


def _views(result: IndependenceResult) -> Bars:
    views = sorted(records(result.views), key=lambda view: view["pvalue"])
    bars = [_evidence_bar(view["view"], view["pvalue"]) for view in views]
    caption = "Each p-value is the view's own, before allowing for their number. Grey: above 0.05."
    return Bars("Evidence from each view", _EVIDENCE, bars, caption, full=3.0)


def _drivers(result: IndependenceResult) -> Bars:
    rows = sorted(records(result.drivers), key=lambda row: -row["strength"])
    bars = [
        Bar(plain(f"{row['x']} and {row['y']}"), row["strength"], show_number(row["strength"]))
        for row in rows
    ]
    return Bars("Drivers", "strength", bars, "Pairs of columns that are dependent alone.", 1.0)


def _steps(result: SelectionResult) -> Bars:
    bars = [
        Bar(
            plain(step["feature"]),
            step["gain"],
            f"+{show_number(step['gain'], '.3f')}, in all {show_number(step['explained'], '.3f')}",
            muted=step["adjusted_pvalue"] is None or step["adjusted_pvalue"] > result.alpha,
        )
        for step in records(result.steps)
    ]
    title = f"Features chosen for {plain(result.target)}"
    caption = "In the order of choice." if bars else "None was chosen."
    caption += " Grey steps are not significant." * any(bar.muted for bar in bars)
    return Bars(title, "share of the target explained beyond the earlier features", bars, caption)


def _hsic(result: HsicResult) -> Bars:
    bar = Bar(
        "hCorr²",
        result.statistic,
        f"{result.statistic:.3g}, p {_equals(result.pvalue)}",
        result.pvalue > 0.05,
    )
    caption = "0 under independence, and 1 where x and y are alike. Grey: a p-value above 0.05."
    return Bars("HSIC of x and y", "squared correlation", [bar], caption, 1.0)


def _explained(result: ExplainResult | None) -> list[Bars]:
    if result is None:
        return []
    bars = [_order_bar(row) for row in records(result.orders)]
    bars.append(Bar("remainder", result.remainder, "", muted=True))
    caption = "Grey orders are out of reach with these rows and columns."
    return [Bars("HSIC, order by order", "contribution to HSIC", bars, caption)]


def _order_bar(row: dict[str, Any]) -> Bar:
    text = f"p {_equals(row['pvalue'])}"
    return Bar(row["meaning"], row["contribution"], text, not row["within_reach"])
