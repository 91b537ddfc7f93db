"""The scan's false-positive rate on independent columns, divided by the level."""

from functools import partial

import numpy as np
import polars as pl
from common import arguments, read_real, verdict

import covary

LIMITS = {0.05: 1.15, 1e-3: 1.5, 1e-5: 2.0}
LEVELS = (*LIMITS, 1e-6)
COLUMNS = 600


def normal(rng, rows):
    return rng.normal(size=(rows, COLUMNS))


def counts(rng, rows):
    return rng.poisson(rng.uniform(0.1, 4, COLUMNS), size=(rows, COLUMNS))


def flags(rng, rows):
    return rng.random((rows, COLUMNS)) < np.geomspace(0.003, 0.1, COLUMNS)


def mostly_zeros(rng, rows):
    return flags(rng, rows) * rng.lognormal(size=(rows, COLUMNS))


def rare_levels(rng, rows):
    levels = (np.minimum(rng.zipf(power, rows), 50) for power in rng.uniform(1.5, 3, COLUMNS))
    return pl.DataFrame([pl.Series(f"c{i}", v).cast(pl.String) for i, v in enumerate(levels)])


def gaps(rng, rows):
    """A tenth of the values are missing, and more where the first column is large."""
    values = normal(rng, rows)
    values[rng.random(values.shape) < 0.1] = np.nan
    values[:, 1::2][values[:, 0] > 1] = np.nan
    return values


def shuffled(rng, table, copies=1):
    named = ((f"{column.name} {copy}", column) for copy in range(copies) for column in table)
    return pl.DataFrame(
        {name: column.gather(rng.permutation(len(table))) for name, column in named}
    )


# Each kind of table, and how many million pairs of it to test.
KINDS = {
    "normal, 30 rows": (partial(normal, rows=30), 10),
    "normal, 500 rows": (partial(normal, rows=500), 5),
    "counts, 100 rows": (partial(counts, rows=100), 5),
    "counts, 1,000 rows": (partial(counts, rows=1000), 5),
    "rare flags, 1,000 rows": (partial(flags, rows=1000), 3),
    "mostly zeros, 500 rows": (partial(mostly_zeros, rows=500), 3),
    "rare levels, 300 rows": (partial(rare_levels, rows=300), 3),
    "gaps, 100 rows": (partial(gaps, rows=100), 1),
}


def rates(options, method):
    rng, kinds = np.random.default_rng(options.seed), dict(KINDS)
    for path in options.tables:
        table = read_real(path)[:, :COLUMNS]
        kinds[f"{path.name}, shuffled"] = (
            partial(shuffled, table=table, copies=COLUMNS // table.width),
            2,
        )
    print(f"{method:34} {'pairs':>10}", *(f"{level:>6g}" for level in LEVELS))
    for name, (make, millions) in kinds.items():
        pairs, found = 0, np.zeros(len(LEVELS))
        while pairs < millions * 1e6 * options.scale:
            result = covary.scan(make(rng), method=method)
            pairs += result.n_tested
            found += [(result.pairs["pvalue"] <= level).sum() for level in LEVELS]
        ratios = dict(zip(LEVELS, found / pairs / LEVELS, strict=True))
        met = all(ratios[level] <= limit for level, limit in LIMITS.items())
        if method == "adaptive" and name.startswith("normal"):
            met &= ratios[0.05] >= 0.8
        print(
            f"{name:34} {pairs:10,}",
            *(f"{r:6.2f}" for r in ratios.values()),
            verdict(met),
            flush=True,
        )


def discoveries(options):
    """How often a shuffled real table gives any discovery at all. It should be 5% at most."""
    rng = np.random.default_rng(options.seed)
    for path in options.tables:
        table = read_real(path)
        runs = max(
            1, int(options.scale * (2000 if table.width < 30 else 200 if table.width < 500 else 20))
        )
        for method in "adaptive", "chi2":
            scans = (covary.scan(shuffled(rng, table), method=method, top=1) for _ in range(runs))
            any_found = sum(result.n_significant > 0 for result in scans)
            print(
                f"{path.name:24} {method:9} a discovery in {any_found} of {runs} runs", flush=True
            )


PARTS = {
    "adaptive": partial(rates, method="adaptive"),
    "chi2": partial(rates, method="chi2"),
    "discoveries": discoveries,
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        PARTS[part](options)
