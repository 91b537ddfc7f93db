"""What the scan's benchmarks share: timing, targets and real tables."""

import argparse
import time
from collections.abc import Callable, Collection
from pathlib import Path

import polars as pl

EXAMPLES = Path(__file__).parents[1] / "examples"


def best_times(*calls: Callable[[], object], seconds: float = 2.0) -> list[float]:
    """Each call's fastest run. They take turns, twice at least, after a run to warm up."""
    for call in calls:
        call()
    best, turns, end = [float("inf")] * len(calls), 0, time.perf_counter() + seconds
    while turns < 2 or time.perf_counter() < end:
        for index, call in enumerate(calls):
            started = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - started)
        turns += 1
    return best


def verdict(met: bool) -> str:
    return "ok" if met else "MISSED"


def arguments(description: str, parts: Collection[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}; by default all")
    parser.add_argument("--tables", nargs="*", type=Path, default=[], help="more real CSV files")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies simulation sizes")
    parser.add_argument("--seed", type=int, default=0)
    parsed = parser.parse_args()
    if unknown := set(parsed.parts) - set(parts):
        parser.error(f"unknown parts: {unknown}")
    parsed.parts = parsed.parts or list(parts)
    parsed.tables = [EXAMPLES / "german_credit.csv", *parsed.tables]
    return parsed


def read_real(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, null_values="NA", infer_schema_length=None)
