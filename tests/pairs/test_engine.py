"""Each compiled step against a naive version."""

from dataclasses import replace

import naive
import numpy as np
import pytest
from pytest import approx
from scipy import stats

import covary
from covary._pairs.adaptive import CORNER_BANDS, CORNERS
from covary._pairs.counted import Counted
from covary._pairs.counting import count
from covary._pairs.features import BANDS
from covary._pairs.tile import Tile, all_tiles
from covary._stats.sparse_tables import g_pvalue
from covary._table.classes import rank_classes
from covary._table.encode import encode_source
from covary._table.profile import Rules, profile_source
from covary._table.source import open_source


def coded(source):
    rules = Rules(rank_classes, keep=source.names)
    return encode_source(source, profile_source(source, rules))


def mixed(rng, rows, levels=6):
    x = rng.normal(size=rows)
    return {
        "x": x,
        "square": np.where(rng.random(rows) < 0.2, np.nan, x**2 + rng.normal(size=rows)),
        "count": rng.poisson(1.5, rows),
        "zeros": rng.exponential(size=rows) * (rng.random(rows) < 0.3),
        "flag": rng.random(rows) < 0.4,
        "level": [None if k == 0 else f"l{k}" for k in rng.integers(levels, size=rows)],
    }


@pytest.mark.parametrize(("rows", "levels"), [(50, 6), (3000, 6), (3000, 400)])
def test_counts_equal_numpy(rng, rows, levels):
    table = coded(open_source(mixed(rng, rows, levels)))
    (codes,), (tile,) = table.chunks, all_tiles(6, 8)
    tables = count(table, tile.x, tile.y)
    for pair, (x, y) in enumerate(zip(tile.x, tile.y, strict=True)):
        expected = np.zeros(table.sizes[[x, y]], int)
        np.add.at(expected, (codes[x], codes[y]), 1)
        assert np.array_equal(tables.dense(pair, expected.shape), expected)


def test_chunks_give_the_counts_of_the_whole(rng):
    (tile,), one = all_tiles(6, 8), coded(open_source(mixed(rng, 1000)))
    many = replace(one, chunks=[own.copy() for own in np.split(one.chunks[0], [3, 700], axis=1)])
    for pair in range(len(tile.x)):
        a, b = (count(table, tile.x, tile.y).dense(pair, (33, 33)) for table in (one, many))
        assert np.array_equal(a, b)


def test_statistics_and_sums_are_those_of_the_rows_in_use(rng):
    table = coded(open_source(mixed(rng, 90)))
    (codes,), (tile,) = table.chunks, all_tiles(6, 8)
    counted = Counted.of(table, tile, CORNER_BANDS, gaps_count=False)
    for pair, columns in enumerate(zip(tile.x, tile.y, strict=True)):
        complete = np.all([codes[c] < len(table.profiles[c].counts) for c in columns], axis=0)
        for corner, bands in enumerate(CORNERS):
            a, b = (
                naive.band_kernel(
                    codes[c][complete], BANDS[band] if table.ordered[c] and band != "all" else None
                )
                for c, band in zip(columns, bands, strict=True)
            )
            assert counted.projection.statistics[pair, corner] == approx((a * b).sum(), abs=1e-8)
            sums = counted.features.sums[counted.sides.x[pair], CORNER_BANDS[corner, 0]]
            assert sums == approx(naive.sums(a), abs=1e-7)


@pytest.mark.parametrize("mean", [0.5, 4, 40])
def test_g_test_uses_the_permutation_mean(rng, mean):
    counts = rng.poisson(mean, (5, 4)) + np.eye(5, 4, dtype=int) + np.eye(5, 4, -1, dtype=int)
    table = coded(open_source(dict(zip("xy", naive.rows_of(counts), strict=True))))
    counted = Counted.of(table, Tile(np.array([0]), np.array([1])), CORNER_BANDS, False)
    sides, (g, g_mean) = counted.sides, naive.g_and_mean(counts)
    found = g_pvalue(
        counted.tables.arrays, np.array([0]), sides.x, sides.y, sides.starts, sides.margins
    )
    assert found == approx(stats.chi2.sf(g, g_mean), rel=0.01)


def test_two_classes_a_side_get_the_exact_tail(rng, pair):
    for _ in range(60):
        counts = rng.poisson(rng.choice([1, 5, 300], (2, 2))) + np.eye(2, dtype=int) * 2
        found = pair(*naive.rows_of(counts), time_series=False)["pvalue"]
        assert found == approx(naive.two_by_two_pvalue(counts), rel=1e-8, abs=1e-290)


def test_few_rows_are_enumerated(pair):
    x, y = np.array([0, 0, 1, 1, 2, 2, 2]), np.array([0, 0, 1, 1, 2, 2, 1])
    a, b = naive.band_kernel(x, None), naive.band_kernel(y, None)
    exact = np.mean(naive.all_statistics(a, b) >= (a * b).sum() - 1e-9)
    assert pair(x, y, types={"x": "categorical", "y": "categorical"})["pvalue"] == approx(exact)


def test_correlation_equals_pandas(rng):
    import pandas as pd

    values = rng.normal(size=(300, 140)) + rng.normal(size=(300, 1)) + 1e6
    for gaps in 0, 0.3:
        frame = pd.DataFrame(np.where(rng.random(values.shape) < gaps, np.nan, values))
        assert covary.scan(frame).matrix("correlation").to_numpy() == approx(
            frame.corr().to_numpy()
        )
