"""The tests for two blocks on series, and given controls: false positives and power at 0.05."""

from functools import partial

import numpy as np
import polars as pl
from common import arguments, verdict
from controls import MODELS, children
from series_models import SERIES, autoregressive

import covary

LEVEL, LIMIT = 0.05, 0.075
TESTS = {"hsic_test": covary.hsic_test, "independence_test": covary.independence_test}


def rate(pvalues):
    return np.mean(np.asarray(pvalues) <= LEVEL, axis=0)


def report(name, n, pvalues):
    """Runs x tests, or runs x sizes of block. Too few runs get no verdict."""
    rates, none = rate(pvalues), np.isnan(pvalues).mean(axis=0)
    cells = (
        f"{r:.3f}" + f" (no p-value {m:.2f})" * bool(m) for r, m in zip(rates, none, strict=True)
    )
    judged = verdict(rates.max() <= LIMIT) if len(pvalues) >= 200 else ""
    print(f"{name:28} {n:5} rows {len(pvalues):5} runs  {'  '.join(cells)}  {judged}", flush=True)


def independent_series(options):
    """Blocks of 1, 4 and 40 columns in turn. The rates are `hsic_test`'s and the adaptive one's."""
    for n, runs in (120, 80), (1000, 3):
        rng, every = np.random.default_rng(options.seed), []
        for kind, make in SERIES.items():
            if "gaps" not in kind and "text" not in kind:
                draws = (make(rng, (2 * p, n)) for p in [1, 4, 40] * int(runs * options.scale))
                found = [[t(d[::2].T, d[1::2].T, n_jobs=1) for t in TESTS.values()] for d in draws]
                report(kind, n, [[result.pvalue for result in both] for both in found])
                every += found
        report("all", n, [[result.pvalue for result in both] for both in every])
        print("as independent rows:", rate([[r.plain_pvalue for r in both] for both in every]))


def linked_series(options):
    rng, n = np.random.default_rng(options.seed), 200
    links = {"linear": lambda x: 0.3 * x, "square": lambda x: 0.3 * x**2}
    shapes = {
        "independent rows": lambda steps: steps,
        "summed into walks": lambda steps: steps.cumsum(axis=0),
    }
    for link_name, link in links.items():
        for shape_name, shape in shapes.items():
            found = []
            for x, noise in rng.normal(size=(int(200 * options.scale), 2, n, 4)):
                found.append([t(shape(x), shape(link(x) + noise)).pvalue for t in TESTS.values()])
            print(f"{link_name:7} {shape_name:18}", *(f"{r:.2f}" for r in rate(found)))
        found = []
        for _ in range(int(200 * options.scale)):
            x, noise = (autoregressive(rng, (4, n), 0.5).T * 0.75**0.5 for _ in range(2))
            found.append([t(x, link(x) + noise).pvalue for t in TESTS.values()])
        print(f"{link_name:7} {'AR(1), 0.5':18}", *(f"{r:.2f}" for r in rate(found)))


def common_causes(n, sizes, options):
    """A rate for each size of block."""
    rng, every = np.random.default_rng(options.seed), []
    for name, model in MODELS.items():
        if model.get("kind") != "gaps":
            tables = (children(rng, n, **model) for _ in range(int(20 * options.scale)))
            found = [given_causes(pl.DataFrame(table), given, sizes) for table, given in tables]
            report(name, n, found)
            every += found
    report("all", n, every)


def given_causes(table, given, sizes):
    own = table.drop(given)
    sides = ((own[:, :p], own[:, -p:]) for p in sizes)
    return [covary.independence_test(*s, given=table[given], n_jobs=1).pvalue for s in sides]


def linked_children(options):
    rng, n = np.random.default_rng(options.seed), 300
    for name, link in {"linear": lambda e: 0.08 * e, "square": lambda e: 0.08 * e**2}.items():
        found = []
        for _ in range(int(200 * options.scale)):
            z, (e, f) = rng.normal(size=(n, 1)), rng.normal(size=(2, n, 20))
            given = covary.independence_test(e + np.sin(2 * z), link(e) + f + z**2, given=z)
            found.append([given.pvalue, covary.independence_test(e, link(e) + f).pvalue])
        print(
            "{:7} given the cause {:.2f}; with no cause to remove {:.2f}".format(name, *rate(found))
        )


PARTS = {
    "series": independent_series,
    "series-power": linked_series,
    "controls": partial(common_causes, 300, (3, 20)),
    "controls-tall": partial(common_causes, 3000, (3,)),
    "controls-power": linked_children,
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        PARTS[part](options)
