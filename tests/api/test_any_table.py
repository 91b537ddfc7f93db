"""Whatever the table and the options, a scan gives a sound result or a clear refusal."""

import pickle

import numpy as np
import pytest

import covary

KINDS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.normal(size=n).cumsum(),
    lambda rng, n: rng.normal(size=n).cumsum() * 1e300 / n,
    lambda rng, n: np.sort(rng.lognormal(size=n)) * 1e-300,
    lambda rng, n: np.where(rng.random(n) < 0.1, np.inf, rng.normal(size=n).cumsum()),
    lambda rng, n: np.where(rng.random(n) < 0.5, np.nan, rng.normal(size=n).cumsum()),
    lambda rng, n: np.where(np.arange(n) < n / 2, np.nan, rng.integers(3, size=n)),
    lambda rng, n: np.where(np.arange(n) > n / 2, np.nan, np.arange(n) / 7),
    lambda rng, n: np.arange(n) < rng.integers(1, 4),
    lambda rng, n: np.arange(n) % 2,
    lambda rng, n: 2000 + np.arange(n) // 5,
    lambda rng, n: np.datetime64("2020-01-01") - np.arange(n),
    lambda rng, n: np.array(["a", "b", "c", None])[rng.integers(4, size=n)],
    lambda rng, n: np.array(["a", "b", "c"])[np.sort(rng.integers(3, size=n))],
    lambda rng, n: np.char.add("k", (np.arange(n) // 2).astype(str)),
    lambda rng, n: np.ones(n),
]


@pytest.mark.parametrize("seed", range(100))
def test_any_table(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([4, 7, 10, 13, 40, 150, 600])
    table = {
        f"c{j}": KINDS[kind](rng, rows) for j, kind in enumerate(rng.integers(len(KINDS), size=5))
    }
    choices = {
        "method": ["adaptive"] * 5 + ["chi2", "hsic", "dcor"],
        "missing": ["pairwise", "pairwise", "category"],
        "time_series": ["auto", "auto", True],
        "target": [None, None, "c0"],
        "lags": [0, 0, 2],
        "top": [None, None, 3],
        "time": [None] * 5 + ["c3"],
    }
    options = {name: values[rng.integers(len(values))] for name, values in choices.items()}
    if options["method"] == "adaptive":
        options["given"] = [None, "c4", ["c3", "c4"]][rng.integers(3)]
    try:
        result = pickle.loads(pickle.dumps(covary.scan(table, **options)))
    except covary.InputError:
        return
    for row in result.pairs.iter_rows(named=True):
        if row["pvalue"] is None:
            assert row["note"] and row["strength"] is None
        else:
            assert 0 < row["pvalue"] <= row["adjusted_pvalue"] <= 1 and 0 <= row["strength"] <= 1
        if options["method"] == "adaptive":
            assert (row["shape"] is not None) == ((row["adjusted_pvalue"] or 1) <= 0.05)
    assert result.source in repr(result).replace("Table", "the table")
    assert "</html>" in result.to_html()
