"""False positives of the tests for two blocks, as multiples of the level, on independent rows.

"hsic" and "adaptive" make whole calls on fresh data. At 2,000 rows there can be too few of those
to reach level 0.001, so "tail" judges many orders of each data set by the null fitted to it.
"""

import numpy as np
import polars as pl
from common import arguments, verdict
from scipy.fft import irfft, rfft

import covary
from covary._blocks.adaptive import Adaptive
from covary._blocks.block import Block
from covary._blocks.compare import compare, whole_matrix
from covary._blocks.device import HOST
from covary._blocks.gram import distinct_grams
from covary._blocks.null import is_lumpy
from covary._blocks.reading import BlockReading
from covary._blocks.sides import KernelChoice, fit_sides
from covary._stats.moments import permutation_null
from covary._stats.tail import moment_pvalue
from covary._workers import Workers

LIMITS = {0.05: 1.15, 0.001: 1.5}


def with_factor(loading):
    return lambda rng, n: rng.normal(size=(n, 200)) + loading * rng.normal(size=(n, 1))


def mixed(rng, n):
    z = rng.normal(size=(6, n))
    columns = {
        "normal": z[0],
        "skewed": np.exp(z[0] + z[1]),
        "count": rng.poisson(1, n),
        "mostly zero": np.maximum(z[2] - 1, 0),
        "flag": z[3] > 0.5,
        "rare flag": z[4] > 2,
        "level": rng.choice(list("abcd"), n, p=[0.6, 0.25, 0.1, 0.05]),
    }
    return pl.DataFrame(columns)


KINDS = {
    "200 independent columns": with_factor(0),
    "one column": lambda rng, n: rng.normal(size=(n, 1)),
    "200, one strong factor": with_factor(1),
    "200, one weak factor": with_factor(0.25),
    "100, multivariate t3": lambda rng, n: (
        rng.normal(size=(n, 100)) / np.sqrt(rng.chisquare(3, (n, 1)) / 3)
    ),
    "30, sparse 0/1": lambda rng, n: 1.0 * (rng.random((n, 30)) < 0.02),
}


def report(kind, n, pvalues):
    """A miss is a rate that is over its limit; the standard error says how sure that is."""
    pvalues, cells = np.asarray(pvalues), []
    for level, limit in LIMITS.items():
        if len(pvalues) * level >= 5:
            ratio, error = np.mean(pvalues <= level) / level, (len(pvalues) * level) ** -0.5
            cells.append(f"at {level}: {ratio:.2f} ± {error:.2f} {verdict(ratio <= limit):6}")
    print(f"{kind:24} {n:5,} rows {len(pvalues):8,} p-values  {'  '.join(cells)}", flush=True)


def calls(test, kinds, runs, options):
    rng = np.random.default_rng(options.seed)
    for n, count in runs.items():
        every = []
        for kind, make in kinds.items():
            fresh = ((make(rng, n), make(rng, n)) for _ in range(int(count * options.scale)))
            report(kind, n, pvalues := [test(x, y, n_jobs=1).pvalue for x, y in fresh])
            every += pvalues
        report("all", n, every)


def diagonals(gram, order):
    """The waves of the U-centred matrix's circular diagonals, with its rows in this order."""
    n, a = len(order), whole_matrix(gram)
    return rfft(a[order, order[(np.arange(n) + np.arange(1, n // 2 + 1)[:, None]) % n]])


def shifted_pvalues(pairs, rng):
    """Pairs x n: the fitted p-value for each circular shift of y's rows, from a random order."""
    n, found = pairs[0][0].points.n, compare(pairs, Workers())
    orders, grams = (rng.permutation(n), rng.permutation(n)), distinct_grams(pairs)[0]
    of_y = {y for _, y in pairs}
    waves = {gram: diagonals(gram, orders[gram in of_y]) for gram in grams}
    twice = np.append(np.full(n // 2 - 1, 2), 1 + n % 2)
    inner = np.array([irfft(twice @ (waves[x] * waves[y].conj()), n) for x, y in pairs])
    null = permutation_null(found.sums_x[:, None], found.sums_y[:, None], n)
    # A lumpy null is not fitted but permuted, which holds by construction.
    lumpy = is_lumpy(found, n, np.full(len(pairs), np.inf))
    return np.where(lumpy[:, None], rng.random(inner.shape), moment_pvalue(inner, null)), lumpy


def hsic_tail(x, y, rng):
    sides = fit_sides((x, y), (KernelChoice(), KernelChoice()), Workers())
    pvalues, lumpy = shifted_pvalues([tuple(side.gram() for side in sides)], rng)
    return [] if lumpy[0] else pvalues[0]


def views_tail(x, y, rng):
    """All the adaptive test's views but the strongest pair, which is the scan's test."""
    pairs = BlockReading.of((Block("x", x), Block("y", y)), (), (), 1).views(HOST, Workers())
    pvalues, _ = shifted_pvalues(list(pairs.values()), rng)
    return [Adaptive(dict(zip(pairs, own, strict=True))).pvalue for own in pvalues.T]


def tail(options):
    rng, n = np.random.default_rng(options.seed), 2000
    for name, judge, sets in ("hsic_test", hsic_tail, 50), ("the views", views_tail, 15):
        print(name)
        for kind, make in KINDS.items():
            count = max(1, int(sets * options.scale))
            found = [judge(make(rng, n), make(rng, n), rng) for _ in range(count)]
            report(kind, n, np.concatenate(found))


PARTS = {
    "hsic": lambda options: calls(covary.hsic_test, KINDS, {20: 20_000, 100: 20_000}, options),
    "adaptive": lambda options: calls(
        covary.independence_test, KINDS | {"mixed": mixed}, {20: 10_000, 100: 10_000}, options
    ),
    "tall": lambda options: calls(
        covary.independence_test, KINDS | {"mixed": mixed}, {2000: 100}, options
    ),
    "tail": tail,
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        print(part)
        PARTS[part](options)
