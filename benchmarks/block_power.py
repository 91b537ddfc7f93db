"""The power of `independence_test` beside `hsic_test`, at 100 rows and level 0.05.

The columns of both blocks are shuffled in every run, so no view can rely on their order.
"""

import numpy as np
from block_models import OTHERS, PAPER
from common import arguments, verdict

import covary

ROWS, LEVEL = 100, 0.05
MODELS = PAPER | OTHERS
TARGETS = [
    ("I", 1000, 0.88),
    ("II", 1000, 0.95),
    ("III", 100, 0.90),
    *(("IV", p, 1) for p in (6, 10, 20, 50, 100, 200)),
    ("V", 200, 0.95),
    ("VI", 6, 0.20),
    ("one U-shaped pair", 100, 0.95),
    ("y = x · noise", 100, 0.95),
]
UNTARGETED = [
    ("one sine", 20),
    ("one product", 5),
    ("one product", 20),
    ("weak linear", 50),
    ("shared scale", 50),
    ("shared clusters", 3),
    ("square of an index", 20),
    ("sine of an index", 3),
]


def power(name, p, runs, rng):
    """The share of runs that each test rejects, and that name the first columns as first driver."""
    outcomes = []
    for _ in range(runs):
        x, y = MODELS[name](rng, ROWS, p)
        in_x, in_y = rng.permutation(x.shape[1]), rng.permutation(y.shape[1])
        x, y = x[:, in_x], y[:, in_y]
        ours = covary.independence_test(x, y)
        named = ours.drivers.select("x", "y")[:1].rows() == [
            (f"x{in_x.argmin()}", f"y{in_y.argmin()}")
        ]
        outcomes.append([covary.hsic_test(x, y).pvalue <= LEVEL, ours.pvalue <= LEVEL, named])
    return np.mean(outcomes, axis=0)


def table(rows, options):
    rng = np.random.default_rng(options.seed)
    print(f"{'model':20} {'p':>5} {'hsic_test':>10} {'independence_test':>18}")
    for name, p, *target in rows:
        hsic, ours, named = power(name, p, int(300 * options.scale), rng)
        notes = [f"target {least:.2f} {verdict(ours >= least)}" for least in target]
        notes += [f"first driver {named:.2f}"] * (name == "one U-shaped pair")
        print(f"{name:20} {p:5} {hsic:10.2f} {ours:18.2f}  {', '.join(notes)}", flush=True)


PARTS = {
    "targets": lambda options: table(TARGETS, options),
    "others": lambda options: table(UNTARGETED, options),
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        PARTS[part](options)
