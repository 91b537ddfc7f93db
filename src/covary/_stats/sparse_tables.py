"""Tails for count tables with rare classes, where no smooth curve fits the null."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from covary._compiled import kernel
from covary._types import Counts, Floats

Classes = NDArray[np.uint16]

# From this expected count up, a series gives a cell's mean deviance to a few parts in a thousand.
_SERIES_FROM = 8.0


def g_pvalue(
    cells: tuple[Counts, Classes, Classes, Counts],
    tables: Counts,
    x: Counts,
    y: Counts,
    starts: Counts,
    margins: Floats,
) -> Floats:
    """The G-test of the chosen tables, with G's permutation mean as its degrees of freedom.

    `cells` holds where each table's cells start, then their rows, columns and counts. Table t has
    margins x[t] and y[t], and margin m is margins[starts[m] : starts[m + 1]].
    """
    offsets = np.repeat(np.arange(len(starts) - 1) * (margins.max() + 1), np.diff(starts))
    rising = np.sort(margins + offsets) - offsets
    g, mean = np.empty((2, len(tables)))
    _g_and_mean(*cells, tables, x, y, starts, margins, rising, g, mean)
    pvalue: Floats = chdtrc(np.maximum(mean, 1), np.maximum(g, 0))
    return pvalue


@kernel
def _g_and_mean(
    cells: Counts,
    rows: Classes,
    columns: Classes,
    counts: Counts,
    tables: Counts,
    x: Counts,
    y: Counts,
    starts: Counts,
    margins: Floats,
    rising: Floats,
    g: Floats,
    mean: Floats,
) -> None:
    m_log_m = np.empty(256)
    for m in range(len(m_log_m)):
        m_log_m[m] = m * math.log(max(m, 1))
    for i in range(len(tables)):
        t = tables[i]
        x0, x1, y0, y1 = starts[x[t]], starts[x[t] + 1], starts[y[t]], starts[y[t] + 1]
        n = g[i] = mean[i] = 0.0
        for c in range(x0, x1):
            n += margins[c]
        for cell in range(cells[t], cells[t + 1]):
            expected = margins[x0 + rows[cell]] * margins[y0 + columns[cell]] / n
            if expected > 0:
                g[i] += 2 * counts[cell] * math.log(counts[cell] / expected)
        # Classes of one size share their mean, so each run of equal sizes is done once.
        x_run = x0
        for c in range(x0, x1):
            if c + 1 < x1 and rising[c + 1] == rising[c]:
                continue
            y_run = y0
            for d in range(y0, y1):
                if d + 1 < y1 and rising[d + 1] == rising[d]:
                    continue
                a, b = rising[c], rising[d]
                e, deviance = a * b / n, 0.0
                if e >= _SERIES_FROM:
                    variance = e * (n - a) * (n - b) / (n * (n - 1))
                    third = variance * (n - 2 * a) * (n - 2 * b) / (n * (n - 2))
                    deviance = variance / (2 * e) + (variance**2 / (4 * e) - third / 6) / (e * e)
                elif e > 0:
                    m, chance, total = int(max(0.0, a + b - n)), 1.0, 0.0
                    while chance > 1e-7 * total * min(e, 1.0):
                        total, deviance = total + chance, deviance + chance * m_log_m[m]
                        chance *= (a - m) * (b - m) / ((m + 1) * (n - a - b + m + 1))
                        m += 1
                    deviance = deviance / total - e * math.log(e)
                mean[i] += 2 * deviance * (c + 1 - x_run) * (d + 1 - y_run)
                y_run = d + 1
            x_run = c + 1


def two_by_two_pvalue(excess: Floats, a: Floats, b: Floats, n: Floats) -> Floats:
    """The exact chance that a cell with margins a and b is `excess` or more from its mean."""
    pvalue = np.empty(len(excess))
    _two_by_two(excess, a, b, n, pvalue)
    return np.minimum(pvalue, 1.0)


@kernel
def _two_by_two(excess: Floats, rows: Floats, columns: Floats, sizes: Floats, p: Floats) -> None:
    for i in range(len(p)):
        a, b, n, p[i] = rows[i], columns[i], sizes[i], 0.0
        # Excesses differ by multiples of 1/n, so half of that tells a tie from a near miss.
        reach = max(excess[i] - max(0.5 / n, 1e-12 * excess[i]), 0.0)
        for _ in range(2):
            # The lower tail is the upper tail of the next cell, so b changes places with n - b.
            b = n - b
            m = np.ceil(a * b / n + reach)
            if m > min(a, b):
                continue
            log_chance = -math.lgamma(n + 1)
            for margin, cell in ((a, m), (n - a, a - m), (b, b - m), (n - b, n - a - b + m)):
                log_chance += math.lgamma(margin + 1) - math.lgamma(cell + 1)
            chance = math.exp(log_chance)
            while chance > 1e-14 * p[i]:
                p[i] += chance
                chance *= (a - m) * (b - m) / ((m + 1) * (n - a - b + m + 1))
                m += 1
