"""The power of `independence_test` beside `hsic_test`, at 100 rows and level 0.05.

The columns of both blocks are shuffled in every run, so no view can rely on their order.
"""

from itertools import product

import numpy as np
from block_models import OTHERS, PAPER
from common import EXAMPLES, arguments, read_real, verdict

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


def figure(options):
    import matplotlib.pyplot as plt

    rng = np.random.default_rng(options.seed)
    titles = {
        "I": "y = Σx + noise",
        "II": "y = Σx² + noise",
        "III": "y sets how x's pairs correlate",
    }
    dimensions = [10, 30, 100, 300, 1000]
    drawn, axes = plt.subplots(1, 3, figsize=(9, 2.9), sharey=True, layout="constrained")
    for panel, (name, title) in zip(axes, titles.items(), strict=True):
        hsic, ours, _ = np.array(
            [power(name, p, int(200 * options.scale), rng) for p in dimensions]
        ).T
        panel.semilogx(dimensions, ours, "o-", label="independence_test")
        panel.semilogx(dimensions, hsic, "s--", label="hsic_test")
        panel.set(title=title, xlabel="columns of x", ylim=(0, 1.05))
        panel.set_xticks(dimensions, map(str, dimensions))
        panel.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("power at level 0.05")
    axes[0].legend(frameon=False)
    drawn.savefig(EXAMPLES.parent / "docs/images/block-power.png", dpi=130)


def orders(options):
    """The remainder is the total of its sizes over the runs, as a share of the total of HSIC's."""
    rng = np.random.default_rng(options.seed)
    for (name, order), p in product({"I": 1, "II": 2, "IV": 1, "V": 2}.items(), (100, 200)):
        runs = [
            covary.explain_hsic(*PAPER[name](rng, ROWS, p)) for _ in range(int(100 * options.scale))
        ]
        left, whole = np.abs([(run.remainder, run.hsic) for run in runs]).T
        parts = np.array([run.orders["contribution"] for run in runs])
        leading = runs[0].orders["order_x", "order_y"].row(int(parts.mean(axis=0).argmax()))
        print(
            f"{name:3} p = {p}: remainder {left.sum() / whole.sum():.2%}, under 5% in "
            f"{np.mean(left < 0.05 * whole):.0%} of runs; leading order {leading}, in "
            f"{np.mean(parts.argmax(axis=1) == parts.mean(axis=0).argmax()):.0%} of runs "
            f"{verdict(left.sum() < 0.05 * whole.sum() and leading[0] == order)}"
        )


def genes_and_lipids(options):
    """Takes the nutrimouse table of Martin et al. (2007), with columns gene_* and lipid_*."""
    for path in options.tables[1:]:
        table = read_real(path)
        print(covary.independence_test(table.select("^gene_.*$"), table.select("^lipid_.*$")))


PARTS = {
    "figure": figure,
    "orders": orders,
    "mice": genes_and_lipids,
    "targets": lambda options: table(TARGETS, options),
    "others": lambda options: table(UNTARGETED, options),
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        PARTS[part](options)
