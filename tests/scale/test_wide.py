"""`top` keeps little, and still gives the head of the full result."""

import tracemalloc

import numpy as np
import pytest

from covary import _shelf
from covary._pairs import ledger, ranking
from covary._pairs.ranking import rank_all, rank_top


def tiles(seed, count, size, power):
    rng = np.random.default_rng(seed)
    for tile in range(count):
        pvalue = np.where(rng.random(size) < 0.1, rng.random(size) ** power, rng.random(size))
        pvalue = np.where(rng.random(size) < 0.4, rng.choice([1, 0.5, np.nan], size), pvalue)
        strength = np.maximum(rng.normal(size=size) - np.log(pvalue) * seed / 4, 0).round(1)
        yield {
            "x": np.full(size, tile),
            "y": np.arange(size),
            "pvalue": pvalue,
            "strength": strength,
        }


@pytest.mark.parametrize("correction", ["bh", "by", "holm", "none"])
@pytest.mark.parametrize(
    ("seed", "power", "top"), [(0, 1, 30), (1, 4, 40), (2, 30, 9), (3, 6, 7000)]
)
def test_top_is_the_head_of_the_whole(monkeypatch, correction, seed, power, top):
    monkeypatch.setattr(ledger, "RUN", 700)
    monkeypatch.setattr(ranking, "_SPARE_ROOM", 100)
    monkeypatch.setattr(_shelf, "BYTES_IN_MEMORY", 10_000)
    whole = rank_all(tiles(seed, 40, 200, power), correction, 0.05)
    head = rank_top(tiles(seed, 40, 200, power), correction, 0.05, top, 8000)
    assert (head.tested, head.significant) == (whole.tested, whole.significant)
    for key, values in whole.findings.items():
        assert np.array_equal(head.findings[key], values[:top], equal_nan=True), key


def test_memory_does_not_grow_with_the_pairs(monkeypatch):
    monkeypatch.setattr(ledger, "RUN", 50_000)
    monkeypatch.setattr(ledger, "_MARKS_IN_A_RUN", 64)
    monkeypatch.setattr(ranking, "_SPARE_ROOM", 5000)
    monkeypatch.setattr(_shelf, "BYTES_IN_MEMORY", 0)
    tracemalloc.start()
    rank_top(tiles(1, 400, 5000, 4), "bh", 0.05, 100, 2_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 2_000_000 / 2
