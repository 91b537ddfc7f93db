"""The reader's speed beside Polars and pandas, and the cost of refusing an oversized file.

    python benchmarks/reading.py [speed] [wide] [limits] [startup]

Exits with status 1 if a target is missed. The files are made in a temporary folder.
"""

import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from covary._files.options import ReadOptions
from covary._files.read import read_table
from covary._workers import Workers

MEGABYTE = 1_000_000
REPEATS = 3

# Run in a fresh process, so that its imports and its peak memory are its own.
FRESH_READ = """
import json, re, sys, time
from pathlib import Path
started = time.perf_counter()
import polars
imported = time.perf_counter()
from covary._errors import InputError
from covary._files.read import ReadOptions, read_table
try:
    read_table(sys.argv[1], ReadOptions(**json.loads(sys.argv[2])))
    refusal = None
except InputError as error:
    refusal = str(error)
ended = time.perf_counter()
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
print(json.dumps([ended - started, ended - imported, peak, refusal]))
"""


def loans(rows: int) -> pl.DataFrame:
    """Twelve mixed columns, about 90 bytes a row."""
    rng = np.random.default_rng(0)
    cities = pl.Series(["Zürich", "Málaga", "Besançon", "Oslo", "Porto"])
    return pl.DataFrame(
        {
            "id": np.arange(rows),
            "age": rng.integers(18, 90, rows),
            "calls": rng.poisson(4, rows),
            "income": rng.lognormal(8, 0.5, rows).round(2),
            "city": cities.gather(rng.integers(0, 5, rows)),
            "grade": pl.Series(list("ABCDEFG")).gather(rng.integers(0, 7, rows)),
            "opened": pl.Series(rng.integers(15_000, 20_000, rows)).cast(pl.Date),
            "late": rng.random(rows) < 0.1,
            "x": rng.normal(size=rows),
            "y": rng.normal(size=rows).round(6),
            "z": rng.normal(size=rows).round(6),
            "rate": pl.Series(rng.uniform(1, 9, rows).round(2)).scatter(range(0, rows, 50), None),
        }
    )


def best_times(path: Path, readers: dict[str, Callable[[Path], object]]) -> dict[str, float]:
    """The best of several runs, taken in turns so that a busy moment hits every reader."""
    best = dict.fromkeys(readers, float("inf"))
    for _ in range(REPEATS):
        for name, read in readers.items():
            started = time.perf_counter()
            read(path)
            best[name] = min(best[name], time.perf_counter() - started)
    shown = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in best.items())
    print(f"{path.name} ({path.stat().st_size / MEGABYTE:.0f} MB): {shown}")
    return best


def read_with_covary(path: Path) -> object:
    table = read_table(path, ReadOptions(), workers=Workers.of(None))
    return table.load(table.in_use)


READERS = {"covary": read_with_covary, "polars": pl.read_csv, "pandas": pd.read_csv}


def target(name: str, value: float, limit: float) -> bool:
    print(f"  {name}: {value:.2f} (at most {limit:g}) {'met' if value <= limit else 'MISSED'}")
    return value <= limit


def speed(folder: Path) -> list[bool]:
    table = loans(2_230_000)
    table.write_csv(folder / "large.csv")
    table.head(223_000).write_csv(folder / "tenth.csv")
    del table
    # The peers leave dates and categories as text unless they are told their columns.
    words = ["city", "grade"]
    told = {
        "polars, told the types": partial(
            pl.read_csv, schema_overrides={"opened": pl.Date} | dict.fromkeys(words, pl.Categorical)
        ),
        "pandas, told the types": partial(
            pd.read_csv, parse_dates=["opened"], dtype=dict.fromkeys(words, "category")
        ),
    }
    large = best_times(folder / "large.csv", READERS | told)
    tenth = best_times(folder / "tenth.csv", READERS)
    return [
        target("times polars.read_csv", large["covary"] / large["polars"], 3),
        target("times pandas.read_csv", large["covary"] / large["pandas"], 1),
        target("cost of ten times the rows", large["covary"] / tenth["covary"], 12),
    ]


def wide(folder: Path) -> list[bool]:
    values = np.random.default_rng(0).normal(size=(100, 20_000)).round(4)
    pl.DataFrame(values).write_csv(folder / "wide.csv")
    best_times(folder / "wide.csv", READERS)
    return []


def read_afresh(path: Path, **options: str) -> tuple[float, float, int, str | None]:
    command = [sys.executable, "-c", FRESH_READ, str(path), json.dumps(options)]
    return tuple(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))


def limits(folder: Path) -> list[bool]:
    with (folder / "one-line.csv").open("wb") as file:
        file.writelines(b"x" * MEGABYTE for _ in range(600))
    with (folder / "many-columns.csv").open("wb") as file:
        file.writelines(b"1," * 2_000_000 + b"1\n" for _ in range(150))
    (folder / "one-line.csv.gz").write_bytes(gzip.compress(b"x" * 10 * MEGABYTE) * 1000)
    pl.DataFrame(np.zeros((1, 100_001))).write_parquet(folder / "many-columns.parquet")
    met = []
    for name in ("one-line.csv", "one-line.csv.gz", "many-columns.csv", "many-columns.parquet"):
        seconds, _, peak, refusal = read_afresh(folder / name)
        print(refusal or f"{name} was not refused")
        met += [refusal is not None, target("seconds", seconds, 2)]
        met += [target("megabytes", peak / MEGABYTE, 500)]
    return met


def startup(folder: Path) -> list[bool]:
    loans(150).write_csv(folder / "small.csv")
    for options in ({}, {"separator": ",", "encoding": "utf-8"}):
        seconds = min(read_afresh(folder / "small.csv", **options)[1] for _ in range(REPEATS))
        print(f"150 rows, options {options}: {1000 * seconds:.0f} ms beyond importing Polars")
    return []


def main() -> int:
    parts = {part.__name__: part for part in (speed, wide, limits, startup)}
    met = []
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            met += parts[name](Path(folder))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
