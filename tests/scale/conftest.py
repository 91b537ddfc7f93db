import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from covary import _shelf
from covary._files import limits, texts
from covary._pairs.counting import count
from covary._table.tall import pilot, steps


@pytest.fixture
def shrink(monkeypatch):
    """From this call on, a small table takes every path that a huge one does."""

    def shrink(rows=2000, text=100_000):
        monkeypatch.setattr(limits, "CELLS_IN_MEMORY", 0)
        monkeypatch.setattr(limits, "CHUNK_ROWS", (rows, rows))
        monkeypatch.setattr(limits, "CHUNK_TEXT", text)
        monkeypatch.setattr(_shelf, "BYTES_IN_MEMORY", 10_000)
        monkeypatch.setattr(steps, "VALUES_LISTED", 0)
        monkeypatch.setattr(steps, "CODES_GATHERED", 0)

    return shrink


@pytest.fixture
def few_texts(monkeypatch):
    monkeypatch.setattr(texts, "MOST_TEXTS", 200)


@pytest.fixture
def narrow_guesses(monkeypatch):
    """A small pilot would keep every value. This makes it guess, and often guess wrong."""
    monkeypatch.setattr(pilot, "STRIDE", 2)
    monkeypatch.setattr(pilot, "_MOST_KEPT", 1)
    return lambda errors: monkeypatch.setattr(pilot, "_STANDARD_ERRORS", errors)


@pytest.fixture
def awkward():
    def awkward(rows, seed=0):
        rng = np.random.default_rng(seed)
        x, u = rng.normal(size=rows), rng.random((6, rows))
        return pl.DataFrame(
            {
                "x": x,
                "square": np.where(u[0] < 0.2, np.nan, 0.1 * x**2 + rng.normal(size=rows)),
                "offset": 1e9 + rng.normal(size=rows),
                "rounded": rng.lognormal(size=rows).round(3),
                "count": rng.poisson(1.5, rows),
                "zeros": rng.exponential(size=rows) * (u[1] < 0.3),
                "spike": np.where(u[2] < 0.04, 0.25, rng.normal(size=rows)),
                "walk": rng.normal(size=rows).cumsum(),
                "late": np.where(np.arange(rows) < 0.9 * rows, np.nan, x + u[3]),
                "flag": u[4] < 0.4,
                "day": pl.Series(rng.integers(15_000, 20_000, rows)).cast(pl.Date),
                "level": [None if k == 0 else f"l{k}" for k in rng.integers(6, size=rows)],
                "shop": [f"s{k}" for k in rng.zipf(1.2, rows)],
                "row": rng.permutation(rows),
                "key": [f"k{k}" for k in range(rows)],
                "same": np.ones(rows),
            }
        ).fill_nan(None)

    return awkward


@pytest.fixture
def assert_same():
    def assert_same(found, expected):
        """Identical classes and counts, and equal findings."""
        for a, b in zip(found._table.profiles, expected._table.profiles, strict=True):
            assert (a.name, a.type, a.missing, a.levels) == (b.name, b.type, b.missing, b.levels)
            for part in ("lows", "highs", "counts"):
                assert np.array_equal(getattr(a, part), getattr(b, part)), (a.name, part)
        sizes = expected._table.sizes
        x, y = np.triu_indices(len(sizes), 1)
        a, b = (count(result._table, x, y) for result in (found, expected))
        for pair, shape in enumerate(zip(sizes[x], sizes[y], strict=True)):
            assert np.array_equal(a.dense(pair, shape), b.dense(pair, shape))
        a, b = (pl.DataFrame(result.pairs).sort("x", "y") for result in (found, expected))
        assert_frame_equal(a, b, rel_tol=1e-9, abs_tol=1e-12)
        assert np.allclose(*(np.log(c["pvalue"].drop_nulls()) for c in (a, b)), rtol=0, atol=1e-8)
        a, b = (pl.DataFrame(result.columns) for result in (found, expected))
        assert_frame_equal(
            a.drop("distinct", "note"), b.drop("distinct", "note"), check_dtypes=False
        )
        assert np.allclose(a["distinct"].drop_nulls(), b["distinct"].drop_nulls(), rtol=0.04)

    return assert_same
