"""Scans of tables that are very tall or very wide, on this machine and on a local Dask cluster.

    python benchmarks/scale.py [parquet] [csv] [wide] [cluster] [interrupt] [--folder FOLDER]

Each scan runs in a fresh process, so that its peak memory is its own. The tables take 11 GB; with
--folder they are kept there for the next run. Exits with status 1 if a target is missed.
"""

import argparse
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from reading import loans, target

ROWS = 20_000_000
REPEATS = 3
TABLES = {
    "normal": lambda: pl.DataFrame(np.random.default_rng(0).normal(size=(12, ROWS)), orient="col"),
    "mixed": lambda: loans(ROWS),
}

FRESH = """
import json, re, sys, time
from pathlib import Path
import numpy as np, polars as pl, covary
covary.scan(np.random.default_rng(0).normal(size=(50, 3)))  # imports, and loads the compiled code
times, clock = [], getattr(time, sys.argv[3])
for _ in range(int(sys.argv[2])):
    started = clock()
    eval(sys.argv[1])
    times.append(clock() - started)
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) / 1000
print(json.dumps([min(times), peak]))
"""


def fresh(call: str, repeats: int = 1, clock: str = "perf_counter") -> tuple[float, float]:
    """Seconds, and the peak in megabytes."""
    command = [sys.executable, "-c", FRESH, call, str(repeats), clock]
    return tuple(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def saved(folder: Path, name: str, format: str) -> str:
    if not (path := folder / f"{name}.{format}").exists():
        getattr(TABLES[name](), f"write_{format}")(path)
    return str(path)


def parquet(folder: Path) -> list[bool]:
    met = []
    for name in TABLES:
        path = saved(folder, name, "parquet")
        scan, read = f"covary.scan({path!r})", f"pl.read_parquet({path!r}).height"
        runs = [(fresh(scan), fresh(read)) for _ in range(REPEATS)]
        (own, peak), (peer, _) = map(min, zip(*runs, strict=True))
        # Reading again is quicker, since the process already has the memory.
        again, _ = fresh(read, REPEATS)
        print(f"{name}.parquet: scan {own:.2f} s, Polars {peer:.2f} s ({again:.2f} s again)")
        met += [target("times polars.read_parquet", own / peer, 3), target("MB", peak, 1000)]
    return met


def csv(folder: Path) -> list[bool]:
    met = []
    for name in TABLES:
        path = saved(folder, name, "csv")
        seconds, peak = fresh(f"covary.scan({path!r})")
        print(f"{name}.csv ({Path(path).stat().st_size / 1e9:.1f} GB): scan {seconds:.1f} s")
        met.append(target("MB", peak, 1000))
    return met


def wide(_: Path) -> list[bool]:
    """In processor time, over all threads."""
    costs = []
    for columns, repeats in (2000, REPEATS), (20_000, 1):
        table = f"np.random.default_rng(0).normal(size=(100, {columns}))"
        seconds, peak = fresh(f"covary.scan({table}, top=10_000)", repeats, "process_time")
        costs.append(seconds / (columns * (columns - 1) / 2) * 1e9)
        print(f"100 x {columns:,}: {seconds:.1f} s, {costs[-1]:.0f} ns a pair, {peak:.0f} MB")
    return [
        target("time for each pair, as a ratio", costs[1] / costs[0], 1),
        target("MB", peak, 2000),
    ]


def cluster(folder: Path) -> list[bool]:
    from distributed import Client, LocalCluster

    import covary

    os.environ["POLARS_MAX_THREADS"] = "1"  # for the workers
    works = {
        "normal.parquet": (saved(folder, "normal", "parquet"), None),
        "100 x 2,500": (np.random.default_rng(0).normal(size=(100, 2500)), 10_000),
    }
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    times = {name: [] for name in works}
    for workers in 1, 2:
        with LocalCluster(n_workers=workers, **options) as own, Client(own) as client:
            for name, (data, top) in works.items():
                runs = []
                for _ in range(2):
                    started = time.perf_counter()
                    result = covary.scan(data, top=top, client=client)
                    runs.append(time.perf_counter() - started)
                times[name].append(min(runs))
                if top is None and workers == 1:
                    size = len(pickle.dumps(result._table.chunks.tables)) / 1e6
                    print(f"{len(result._table.chunks)} chunks; their counts take {size:.1f} MB")
    met = []
    for name, (one, two) in times.items():
        print(f"{name}: one worker {one:.2f} s, two {two:.2f} s, {one / two:.2f} times faster")
        met.append(target("time with two, as a share", two / one, 1 / 1.6))
    return met


def interrupt(folder: Path) -> list[bool]:
    values = np.random.default_rng(0).normal(size=(100, 6000))
    pl.DataFrame(values).write_parquet(folder / "wide.parquet")
    paths = [saved(folder, "normal", "parquet"), saved(folder, "mixed", "csv")]
    waits = []
    for path in [*paths, str(folder / "wide.parquet")]:
        for delay in 1.5, 2.5, 3.5:
            command = [sys.executable, "-m", "covary", "scan", path, "--top", "5"]
            run = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            time.sleep(delay)
            run.send_signal(signal.SIGINT)
            started = time.perf_counter()
            if run.wait():  # Otherwise it had finished.
                waits.append(time.perf_counter() - started)
    return [target(f"seconds from Ctrl-C to exit, worst of {len(waits)}", max(waits), 1)]


def main() -> int:
    parts = {part.__name__: part for part in (parquet, csv, wide, cluster, interrupt)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}; by default all")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [all(parts[name](options.folder or Path(folder))) for name in options.parts or parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
