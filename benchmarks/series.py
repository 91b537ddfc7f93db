"""False positives between independent series, and the findings that sorted tables keep."""

from functools import partial

import numpy as np
import polars as pl
from common import EXAMPLES, arguments, best_times, read_real, verdict
from series_models import SERIES

import covary

LIMITS = {0.05: 0.075, 0.001: 0.003}


def table_of(series, kind):
    table = {f"s{j}": values for j, values in enumerate(series)}
    rows = np.arange(series.shape[1])
    clocks = {
        "date": np.datetime64("2001-01-01") + rows,
        "year": 1950 + rows // (12 if len(rows) < 500 else 250),
    }
    return table | ({kind: clocks[kind]} if kind in clocks else {})


def null_pvalues(make, rows, tables, rng, **options):
    """Small tables and large ones take turns, as do a date column, a year column and neither."""
    found = []
    for turn in range(tables):
        table = table_of(make(rng, (8 if turn % 2 else 50, rows)), [None, "date", "year"][turn % 3])
        pairs = covary.scan(table, n_jobs=1, **options).pairs
        found.append(pairs.filter(pl.col("y").str.starts_with("s"))["pvalue"].drop_nulls())
    return pl.concat(found).to_numpy()


def false_positives(options, methods=("adaptive",), tables=36):
    rng = np.random.default_rng(options.seed)
    for method in methods:
        print(f"{method}: the rate at levels 0.05 and 0.001, for 120 rows and for 1,000")
        for name, make in SERIES.items():
            count = max(2, round(tables * options.scale))
            both = [null_pvalues(make, rows, count, rng, method=method) for rows in (120, 1000)]
            rates = [(np.mean(p <= level), most) for p in both for level, most in LIMITS.items()]
            met = verdict(all(rate <= most for rate, most in rates))
            print(
                f"  {name:26}", *(f"{rate:7.4f}" for rate, _ in rates), f" of {len(both[0])}", met
            )


def strong_pairs(frame, **options):
    pairs = covary.scan(frame, **options).pairs.filter(pl.col("adjusted_pvalue") <= 0.05)
    strong = pairs.filter(pl.col("adjusted_pvalue") < 1e-6, pl.col("strength") > 0.3)
    return set(strong.select("x", "y").rows()), set(pairs.select("x", "y").rows())


def kept(options):
    print(
        "Strong findings (adjusted p < 1e-6 and strength > 0.3 as independent rows) that are kept"
    )
    for path in [EXAMPLES / "penguins.csv", *options.tables]:
        frame = read_real(path)
        strong, _ = strong_pairs(frame, time_series=False)
        print(f"  {path.name}: {len(strong & strong_pairs(frame)[1])} of {len(strong)}")
        numbers = [name for name in frame.columns if frame[name].dtype.is_numeric()]
        numbers = numbers[:: max(1, len(numbers) // 12)]
        counts = {
            name: len(strong & strong_pairs(frame.sort(name, maintain_order=True))[1])
            for name in numbers
        }
        worst = min(counts, key=counts.get)
        print(f"    sorted by each of {len(counts)} numbers:", end=" ")
        print(f"mean {np.mean(list(counts.values())):.1f}, least {counts[worst]} ({worst})")


def cost(options):
    rng = np.random.default_rng(options.seed)
    for shape in (100_000, 100), (2000, 40), (200, 1000):
        noise = pl.DataFrame(rng.normal(size=shape))
        scans = [partial(covary.scan, noise, time_series=choice) for choice in ("auto", False)]
        auto, plain = best_times(*scans)
        (prices,) = best_times(partial(covary.scan, noise.select(pl.all().cum_sum())))
        print(f"{shape}: the check adds {auto / plain - 1:.0%}", verdict(auto < 1.15 * plain))
        print(f"  as random walks, the scan takes {prices / plain:.1f} times as long")


PARTS = {
    "false-positives": false_positives,
    "published": lambda options: false_positives(options, ("chi2", "hsic", "dcor"), 12),
    "kept": kept,
    "cost": cost,
}

if __name__ == "__main__":
    parsed = arguments(__doc__, PARTS)
    for part in parsed.parts:
        PARTS[part](parsed)
