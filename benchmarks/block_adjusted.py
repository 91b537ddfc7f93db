"""The tests for two blocks on series, and given controls: false positives and power at 0.05."""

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


def independent_series(options):
    """Each cell is the rate by default, and in brackets with time_series=False."""
    rng = np.random.default_rng(options.seed)
    for n, runs in (120, 100), (1000, 10):
        for kind, make in SERIES.items():
            cells, pooled = [], []
            for name, test in TESTS.items():
                if "gaps" in kind or ("text" in kind and name == "hsic_test"):
                    continue
                pvalues = []
                for p in 1, 4, 40:
                    draws = (make(rng, (2 * p, n)) for _ in range(int(runs * options.scale)))
                    sides = ((d[::2].T, d[1::2].T) for d in draws)
                    found = [
                        (r.pvalue, r.plain_pvalue) for r in (test(*s, n_jobs=1) for s in sides)
                    ]
                    cells.append("{:.3f} ({:.2f})".format(*rate(found)))
                    pvalues += found
                pooled.append(rate(pvalues)[0])
                cells.append(f"all {pooled[-1]:.3f} |")
            if cells:
                print(
                    f"{kind:24} {n:5} {' '.join(cells)} {verdict(max(pooled) <= LIMIT)}", flush=True
                )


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


def common_causes(options):
    """Blocks of 3 and of 20 children. In brackets, the share of runs with no p-value."""
    rng = np.random.default_rng(options.seed)
    for n, runs in (300, 50), (3000, 2):
        for name, model in MODELS.items():
            if model.get("kind") == "gaps":
                continue
            found = []
            for _ in range(int(runs * options.scale)):
                table, given = children(rng, n, **model)
                frame = pl.DataFrame(table)
                own = frame.drop(given)
                sides = ((own[:, :p], own[:, p : 2 * p]) for p in (3, 20))
                found.append(
                    [
                        covary.independence_test(*s, given=frame[given], n_jobs=1).pvalue
                        for s in sides
                    ]
                )
            cells = zip(rate(found), np.isnan(found).mean(axis=0), strict=True)
            shown = " ".join(f"{false:.3f} ({none:.2f})" for false, none in cells)
            print(f"{name:28} {n:5} {shown} {verdict(rate(found).mean() <= LIMIT)}", flush=True)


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
    "controls": common_causes,
    "controls-power": linked_children,
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        PARTS[part](options)
