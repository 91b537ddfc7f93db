"""`given=`: false positives among children of common causes, and power and speed beside KCI."""

from functools import partial

import numpy as np
from common import arguments, best_times, verdict

import covary

LIMITS = {0.05: 0.075, 0.001: 0.003}
LINKS = [np.tanh, np.square, lambda v: np.sin(2 * v), np.abs, lambda v: v]
CHILDREN = 40


def link(rng, values):
    linked = LINKS[rng.integers(len(LINKS))](values)
    return rng.choice([-1, 1]) * linked / linked.std()


def additive(rng, causes):
    return sum(link(rng, cause) for cause in causes)


def joint(rng, causes):
    weights = rng.normal(size=len(causes))
    return link(rng, weights @ causes / np.linalg.norm(weights))


def always(form):
    return lambda rng, causes: form(causes[0])


def children(
    rng, rows, numbers=1, levels=(), mean=additive, noise=0.5, spread=False, kind="number"
):
    """A table, and the names of its common causes."""
    causes = rng.normal(size=(numbers, rows))
    groups = [rng.integers(count, size=rows) for count in levels]
    table = {f"z{k}": cause for k, cause in enumerate(causes)}
    table |= {f"g{k}": np.char.add("level ", group.astype(str)) for k, group in enumerate(groups)}
    given = list(table)
    for child in range(CHILDREN):
        values = mean(rng, causes) if numbers else np.zeros(rows)
        for count, group in zip(levels, groups, strict=True):
            values = (values * rng.normal(1, 0.5, count)[group]) + rng.normal(size=count)[group]
        scale = np.exp(0.7 * (causes[0] if numbers else groups[0] % 3)) if spread else 1
        table[f"c{child}"] = recorded(rng, values + noise * scale * rng.normal(size=rows), kind)
    return table, given


def recorded(rng, values, kind):
    if kind == "mixed":
        kind = rng.choice(["number", "flag", "category", "count"])
    return {
        "number": lambda: values,
        "flag": lambda: values > np.quantile(values, rng.choice([0.5, 0.9])),
        "category": lambda: np.array(list("abcde"))[
            np.digitize(values, np.quantile(values, [0.1, 0.3, 0.6, 0.8]))
        ],
        "count": lambda: rng.poisson(np.exp(np.tanh(values / 2))),
        "zeros": lambda: np.maximum(values - np.quantile(values, rng.choice([0.4, 0.7, 0.95])), 0),
        "gaps": lambda: np.where(rng.random(len(values)) < 0.2, np.nan, values),
    }[kind]()


MODELS = {
    "1 number": {},
    "2 numbers": {"numbers": 2},
    "3 numbers": {"numbers": 3},
    "2 numbers, jointly": {"numbers": 2, "mean": joint},
    "3 numbers, jointly": {"numbers": 3, "mean": joint},
    "1 number, noise 0.05": {"noise": 0.05},
    "3 jointly, noise 0.05": {"numbers": 3, "mean": joint, "noise": 0.05},
    "a jump, noise 0.001": {"mean": always(np.sign), "noise": 0.001},
    "a pole, noise 0.001": {"mean": always(np.reciprocal), "noise": 0.001},
    "a pole, noise 0.05": {"mean": always(np.reciprocal), "noise": 0.05},
    "a jump across 2 numbers": {
        "numbers": 2,
        "mean": lambda _, z: np.sign(z[0] + z[1]),
        "noise": 0.2,
    },
    "a ratio of 2 numbers": {"numbers": 2, "mean": lambda _, z: z[0] / z[1], "noise": 0.2},
    "exp(2z), noise 0.01": {"mean": always(lambda z: np.exp(2 * z)), "noise": 0.01},
    "1 number, and the spread": {"spread": True},
    "1 category": {"numbers": 0, "levels": [5], "spread": True},
    "3 categories": {"numbers": 0, "levels": [3, 4, 6]},
    "a category and a number": {"levels": [4]},
    "2 categories and a number": {"levels": [3, 5]},
    "mixed children": {"numbers": 2, "kind": "mixed"},
    "mostly zeros": {"numbers": 2, "kind": "zeros"},
    "gaps": {"numbers": 2, "kind": "gaps"},
}


def false_positives(options):
    rng = np.random.default_rng(options.seed)
    print("The rate at levels 0.05 and 0.001 and the share with no p-value; 300 rows, then 3,000")
    for name, model in MODELS.items():
        cells, met = [], True
        for rows in 300, 3000:
            tables = (children(rng, rows, **model) for _ in range(round(20 * options.scale)))
            scans = (covary.scan(table, given=given, n_jobs=1) for table, given in tables)
            p = np.concatenate([scan.pairs["pvalue"].to_numpy() for scan in scans])
            cells += [*(np.mean(p <= level) for level in LIMITS), np.isnan(p).mean()]
            met &= all(np.mean(p <= level) <= most for level, most in LIMITS.items())
        print(f"  {name:26}", *(f"{cell:7.4f}" for cell in cells), f" of {len(p)}", verdict(met))


def linked_pair(rng, rows, numbers, added):
    causes, (x, y) = rng.normal(size=(numbers, rows)), rng.normal(size=(2, rows))
    return np.column_stack(
        [additive(rng, causes) + x, additive(rng, causes) + added(x, y), *causes]
    )


def our_pvalue(data):
    given = [f"x{column}" for column in range(2, data.shape[1])]
    return covary.scan(data, given=given).pairs["pvalue"].fill_null(1.0)[0]


def kci_pvalue(data):
    from causallearn.utils.cit import CIT

    return CIT(data, "kci")(0, 1, list(range(2, data.shape[1])))


ADDED = {
    "none": lambda x, y: y,
    "line": lambda x, y: y + 0.18 * x,
    "U": lambda x, y: y + 0.18 * x**2,
    "sine": lambda x, y: y + 0.5 * np.sin(2.5 * x),
    "spread": lambda x, y: y * np.exp(0.25 * x),
}


def power(options):
    rng = np.random.default_rng(options.seed)
    print("Power at 300 rows, with each test cut where 5% of its own null p-values fall")
    for numbers in 1, 2:
        for name, added in ADDED.items():
            runs = round((300 if name == "none" else 100) * options.scale)
            tables = [linked_pair(rng, 300, numbers, added) for _ in range(runs)]
            p = np.array([[our_pvalue(data), kci_pvalue(data)] for data in tables])
            if name == "none":
                cuts, (ours, kci) = np.quantile(p, 0.05, axis=0), np.mean(p <= 0.05, axis=0)
                print(f"  {numbers} control(s): false positives at 0.05: {ours:.3f}, KCI {kci:.3f}")
            else:
                ours, kci = np.mean(p <= cuts, axis=0)
                print(f"    {name:7} {ours:.2f}, KCI {kci:.2f}", verdict(ours >= kci))


def speed(options):
    rng = np.random.default_rng(options.seed)
    data = linked_pair(rng, 2000, 2, ADDED["line"])
    ours, kci = best_times(partial(our_pvalue, data), partial(kci_pvalue, data), seconds=0)
    print(f"One test at 2,000 rows: {ours:.4f} s, KCI {kci:.2f} s", verdict(kci > 100 * ours))
    causes = rng.normal(size=(2, 10_000))
    made = [additive(rng, causes) + rng.normal(size=10_000) for _ in range(98)]
    table = {f"x{column}": values for column, values in enumerate([*causes, *made])}
    given, plain = best_times(
        partial(covary.scan, table, given=["x0", "x1"]), partial(covary.scan, table)
    )
    print(
        f"10,000 x 100 given two: {given:.3f} s, plain {plain:.3f} s", verdict(given < 10 * plain)
    )


PARTS = {"false-positives": false_positives, "power": power, "speed": speed}

if __name__ == "__main__":
    parsed = arguments(__doc__, PARTS)
    for part in parsed.parts:
        PARTS[part](parsed)
