"""The scan's speed beside its peers, whole call against whole call, and its peak memory."""

import tracemalloc
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from common import arguments, best_times, verdict
from scipy.stats import chi2_contingency

import covary

rng = np.random.default_rng(0)


def normal_table(rows, columns, gaps=0.0):
    values = rng.normal(size=(rows, columns))
    values[rng.random(values.shape) < gaps] = np.nan
    return pd.DataFrame(values, columns=[f"c{i}" for i in range(columns)])


def compare(work, ours, peer_name, peer, least=None):
    own, other = best_times(ours, peer)
    target = "" if least is None else f"target {least:.2g}x {verdict(other / own >= least)}"
    print(f"{work:34} {own:8.3f} s  {peer_name:20} {other:8.3f} s {other / own:6.2f}x  {target}")


def against_corr(rows, columns, least=None, gaps=0.0):
    table = normal_table(rows, columns, gaps)
    work = f"{rows:,} x {columns:,}" + (f", {gaps:.0%} gaps" if gaps else "")
    compare(work, partial(covary.scan, table), "DataFrame.corr", table.corr, least)


def mixed(options):
    from skrub import column_associations

    tables = [("2,000 x 40", normal_table(2000, 40), 8)]
    tables += [(path.name, pd.read_csv(path), 4) for path in options.tables]
    for name, table, least in tables:
        peer = partial(column_associations, table)
        compare(name, partial(covary.scan, table), "column_associations", peer, least)


def chi2(_):
    codes = rng.integers(10, size=(30, 100_000))
    table = pd.DataFrame({f"c{i}": column for i, column in enumerate(codes)})

    def loop():
        for x, y in combinations(codes, 2):
            chi2_contingency(np.bincount(x * 10 + y).reshape(10, 10), correction=False)

    types = dict.fromkeys(table, "categorical")
    for work, given in ("χ², 100,000 x 30", None), ("χ², the same as categories", types):
        compare(
            work, partial(covary.scan, table, method="chi2", types=given), "bincount loop", loop, 5
        )


def memory(_):
    """NumPy's allocations, which are nearly all of a scan's."""
    for rows, columns in (100_000, 100), (2_000_000, 10), (200, 2000):
        table = normal_table(rows, columns)
        tracemalloc.start()
        result = covary.scan(table)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        size, kept = (frame.memory_usage(deep=True).sum() / 1e6 for frame in (table, result.pairs))
        print(
            f"{rows:,} x {columns:,}: table {size:.0f} MB, result {kept:.0f} MB, "
            f"peak with the table {peak + size:.0f} MB {verdict(peak + size < 2 * size + kept)}"
        )


PARTS = {
    "tall": lambda _: against_corr(100_000, 100, 4),
    "wide": lambda _: against_corr(200, 2000, 1 / 3),
    "gaps": lambda _: (against_corr(100_000, 100, gaps=0.1), against_corr(200, 500, gaps=0.1)),
    "mixed": mixed,
    "chi2": chi2,
    "memory": memory,
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        PARTS[part](options)
