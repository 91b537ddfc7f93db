"""Every public function and command, through each kind of input, beside its fastest peer.

Each job runs at a small, a usual and ten times the usual size. "peak" is the most that the
process's resident memory rose during a call, or a command's whole peak.
"""

import ctypes
import gc
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from timeit import timeit

import numpy as np
import pandas as pd
import polars as pl
import psutil
from common import EXAMPLES, arguments, best_times, verdict

import covary

SIZES = {"small": 0.1, "usual": 1, "large": 10}
FOLDER = tempfile.TemporaryDirectory()
rng = np.random.default_rng(1)


def numbers(rows, columns):
    """Skewed columns that share a few factors, as real ones do."""
    values = rng.normal(size=(rows, 3)) @ (
        rng.normal(size=(3, columns)) * (rng.random(columns) < 0.3)
    )
    values += rng.normal(size=values.shape)
    values[:, ::3] = np.exp(values[:, ::3] / 2)
    return pd.DataFrame(values, columns=[f"x{column}" for column in range(columns)])


def gappy(rows, columns):
    return numbers(rows, columns).mask(rng.random((rows, columns)) < rng.uniform(0, 0.3, columns))


def texts(rows, columns, levels):
    words = np.array([f"level {level}" for level in range(levels)])
    codes = (numbers(rows, columns).rank(pct=True) ** 2 * (levels - 1)).astype(int)
    return codes.apply(lambda column: words[column])


def saved(frame, suffix):
    path = Path(FOLDER.name, f"table{suffix}")
    (pl.DataFrame.write_csv if suffix == ".csv" else pl.DataFrame.write_parquet)(
        pl.from_pandas(frame), path
    )
    return path


INPUTS = {
    "pandas": lambda frame: frame,
    "Polars": pl.from_pandas,
    "NumPy": lambda frame: np.ascontiguousarray(frame.to_numpy()),
    "CSV": partial(saved, suffix=".csv"),
    "Parquet": partial(saved, suffix=".parquet"),
}
FRAMES, ARRAYS = ("pandas", "Polars"), ("pandas", "Polars", "NumPy")


def as_pandas(data):
    if isinstance(data, Path):
        return pd.read_csv(data) if data.suffix == ".csv" else pd.read_parquet(data)
    return data.to_pandas() if isinstance(data, pl.DataFrame) else pd.DataFrame(data)


def associations(data):
    from skrub import column_associations

    return column_associations(as_pandas(data))


def halves(data):
    middle = data.shape[1] // 2
    columns = data.iloc if isinstance(data, pd.DataFrame) else data
    return columns[:, :middle], columns[:, middle:]


def first_two(data):
    return (data[:, 0], data[:, 1]) if isinstance(data, np.ndarray) else (data["x0"], data["x1"])


def last_as_target(data):
    frame = as_pandas(data)
    return frame.iloc[:, :-1], (frame.iloc[:, -1] > frame.iloc[:, -1].median()).to_numpy()


def hyppo_hsic(data):
    from hyppo.independence import Hsic

    return Hsic().test(*(np.asarray(side) for side in halves(data)))


def dcor_loop(data):
    import dcor

    columns = np.ascontiguousarray(as_pandas(data).to_numpy().T)
    return [
        dcor.u_distance_correlation_sqr(x, y, method="avl") for x, y in combinations(columns, 2)
    ]


def scipy_chi2(x, y):
    from scipy.stats import chi2_contingency

    (x, _), (y, levels) = (pd.factorize(pd.Series(np.asarray(side))) for side in (x, y))
    cells = np.bincount(x * len(levels) + y, minlength=(x.max() + 1) * len(levels))
    return chi2_contingency(cells.reshape(-1, len(levels)), correction=False)


def mutual_information(data):
    from sklearn.feature_selection import mutual_info_classif

    return mutual_info_classif(*last_as_target(data))


def mrmr(data):
    from mrmr import mrmr_regression

    frame = as_pandas(data)
    return mrmr_regression(
        frame.drop(columns="x0"), frame["x0"], K=10, n_jobs=1, show_progress=False
    )


def table_report(data):
    from skrub import TableReport

    return TableReport(as_pandas(data), verbose=0).html()


def scores(data):
    from covary.sklearn import dependence_scores

    return dependence_scores(*last_as_target(data))


def selector(data):
    from covary.sklearn import DependenceSelector

    return DependenceSelector(k=10).fit(*last_as_target(data))


def plotted(data):
    from matplotlib.figure import Figure

    figure = Figure()
    covary.scan(data).plot(ax=figure.subplots())
    figure.savefig(Path(FOLDER.name, "plot.png"))


@dataclass
class Job:
    make: Callable  # takes the size as a factor
    ours: Callable
    inputs: tuple = tuple(INPUTS)
    peer: Callable | None = None  # one that answers the same question


def tall(make, rows, *shape):
    return lambda size: make(int(rows * size), *shape)


def wide(make, rows, columns):
    return lambda size: make(rows, int(columns * size**0.5))


NOT_NUMPY = (*FRAMES, "CSV")
JOBS = {
    "scan-tall": Job(tall(numbers, 30_000, 30), covary.scan, peer=associations),
    "scan-wide": Job(wide(numbers, 150, 150), covary.scan, ARRAYS, associations),
    "scan-gappy": Job(tall(gappy, 10_000, 40), covary.scan, NOT_NUMPY, associations),
    "scan-gappy-wide": Job(wide(gappy, 150, 100), covary.scan, FRAMES, associations),
    "scan-text": Job(tall(texts, 20_000, 25, 12), covary.scan, NOT_NUMPY, associations),
    "scan-levels": Job(tall(texts, 20_000, 12, 600), covary.scan, NOT_NUMPY, associations),
    "scan-series": Job(
        lambda size: numbers(int(5000 * size), 30).cumsum(), covary.scan, FRAMES, associations
    ),
    "scan-target": Job(tall(numbers, 30_000, 60), partial(covary.scan, target="x0"), ARRAYS),
    "scan-lags": Job(tall(numbers, 5000, 30), partial(covary.scan, target="x0", lags=10), FRAMES),
    "scan-given": Job(tall(numbers, 5000, 30), partial(covary.scan, given=["x0", "x1"]), FRAMES),
    "scan-chi2": Job(
        tall(texts, 20_000, 12, 8),
        partial(covary.scan, method="chi2"),
        FRAMES,
        lambda data: [scipy_chi2(data[x], data[y]) for x, y in combinations(data.columns, 2)],
    ),
    "scan-hsic": Job(
        tall(numbers, 2000, 15), partial(covary.scan, method="hsic"), ARRAYS, dcor_loop
    ),
    "scan-dcor": Job(
        tall(numbers, 2000, 15), partial(covary.scan, method="dcor"), ARRAYS, dcor_loop
    ),
    "chi2_test": Job(
        tall(texts, 100_000, 2, 8),
        lambda data: covary.chi2_test(*first_two(data)),
        FRAMES,
        lambda data: scipy_chi2(*first_two(data)),
    ),
    "hsic_test": Job(
        tall(numbers, 600, 60), lambda data: covary.hsic_test(*halves(data)), ARRAYS, hyppo_hsic
    ),
    "independence_test": Job(
        tall(numbers, 600, 60), lambda data: covary.independence_test(*halves(data)), ARRAYS
    ),
    "explain_hsic": Job(
        tall(numbers, 600, 60), lambda data: covary.explain_hsic(*halves(data)), ARRAYS
    ),
    "select": Job(
        tall(numbers, 5000, 60),
        lambda data: covary.select(data, target="x0", k=10),
        NOT_NUMPY,
        mrmr,
    ),
    "dependence_scores": Job(tall(numbers, 5000, 30), scores, ("pandas",), mutual_information),
    "DependenceSelector": Job(tall(numbers, 5000, 60), selector, ("pandas",)),
    "redundant": Job(
        tall(numbers, 10_000, 40), lambda data: covary.scan(data).redundant(), ("pandas",)
    ),
    "to_html": Job(
        tall(gappy, 10_000, 20), lambda data: covary.scan(data).to_html(), ("pandas",), table_report
    ),
    "plot": Job(tall(numbers, 10_000, 20), plotted, ("pandas",)),
}
COMMANDS = [["scan"], ["chi2"], ["test", "--x", "x?", "--y", "x1?"], ["select", "--target", "x0"]]


def peak_mb(call, measure):
    """The most that `measure` gives while `call` runs, sampled every millisecond."""
    done, seen = threading.Event(), [measure()]

    def watch():
        while not done.wait(0.001):
            seen.append(measure())

    watcher = threading.Thread(target=watch)
    watcher.start()
    call()
    done.set()
    watcher.join()
    return (max(seen) - seen[0]) / 1e6


def fastest(*calls):
    """They take turns, unless one takes over a second. Then each is timed once."""
    firsts = [timeit(call, number=1) for call in calls]
    return firsts if max(firsts) > 1 else best_times(*calls, seconds=0.4)


def release_memory():
    """The allocator would otherwise serve a call from what earlier ones freed."""
    gc.collect()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)


def run_job(name, job):
    slow_peer, warm = False, job.make(0.05)
    for call in filter(None, (job.ours, job.peer)):
        call(warm)
    for size_name, size in SIZES.items():
        frame = job.make(size)
        for kind in job.inputs:
            data = INPUTS[kind](frame)
            release_memory()
            peak = peak_mb(partial(job.ours, data), lambda: psutil.Process().memory_info().rss)
            # A slow peer's time hardly depends on the kind of input, so it gets only the first.
            with_peer = job.peer and (kind == job.inputs[0] or not slow_peer)
            calls = [partial(call, data) for call in (job.ours, job.peer)[: 1 + bool(with_peer)]]
            (ours, *peers), beside = fastest(*calls), ""
            for peer in peers:
                beside = f"{peer:8.4f} s {peer / ours:6.1f}x {verdict(peer > 2 * ours)}"
                slow_peer = peer > 0.5
            shape = "{:,} x {:,}".format(*frame.shape)
            print(
                f"{name:18} {size_name:5} {shape:>15} {kind:7} {ours:8.4f} s {peak:5.0f} MB", beside
            )


def python(*words):
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


def children_rss():
    try:
        return sum(child.memory_info().rss for child in psutil.Process().children())
    except psutil.NoSuchProcess:
        return 0


def commands():
    for size_name, size in SIZES.items():
        path = saved(numbers(int(3000 * size), 20), ".csv")
        for command, *flags in COMMANDS:
            call = partial(python, "-m", "covary", command, path, *flags)
            seconds, peak = best_times(call, seconds=0)[0], peak_mb(call, children_rss)
            print(f"covary {command:11} {size_name:5} {seconds:8.2f} s {peak:5.0f} MB", flush=True)


def start_up():
    runs = {
        "import covary": ("-c", "import covary"),
        "covary --help": ("-m", "covary", "--help"),
        "covary scan penguins.csv": ("-m", "covary", "scan", EXAMPLES / "penguins.csv"),
        "import pandas, scipy.stats": ("-c", "import pandas, scipy.stats"),
    }
    times = best_times(*(partial(python, *words) for words in runs.values()), seconds=10)
    for name, seconds in zip(runs, times, strict=True):
        print(f"{name:28} {seconds:6.2f} s")
    print("The scan takes no longer than the imports:", verdict(times[2] <= times[3]))
    started = time.perf_counter()
    empty_cache = f"import os; os.environ['NUMBA_CACHE_DIR'] = {FOLDER.name!r}"
    python("-c", f"{empty_cache}; import covary; covary.scan({str(EXAMPLES / 'penguins.csv')!r})")
    compiling = time.perf_counter() - started - times[2]
    print(f"A first run compiles for {compiling:.1f} s", verdict(compiling < 5))


def limits():
    """The counting loop beside a copy of as many bytes, and the tiles beside a bare product."""
    from covary._table.counts import count_chunk

    codes, (x, y) = rng.integers(32, size=(21, 500_000), dtype=np.uint8), np.triu_indices(21, 1)
    large = np.ones(200_000_000, np.uint8)
    copied = np.empty_like(large)
    count, copy = best_times(
        partial(count_chunk, codes, np.full(21, 32), x.copy(), y.copy()),
        partial(np.copyto, copied, large),
    )
    each = 1e9 * count / (len(x) * codes.shape[1])
    print(f"Counting: {each:.2f} ns for each row and pair on one core;", end=" ")
    print(f"copying its two bytes takes {2e9 * copy / len(large):.2f} ns")
    a, b = rng.normal(size=(2, 6000, 1000))
    test, bare = best_times(partial(covary.hsic_test, a, b), lambda: (a @ a.T, b @ b.T), seconds=0)
    print(f"hsic_test at 6,000 x 1,000: {test:.2f} s; its two bare products {bare:.2f} s")


PARTS = {name: partial(run_job, name, job) for name, job in JOBS.items()}
PARTS |= {"commands": commands, "start-up": start_up, "limits": limits}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in arguments(__doc__, PARTS).parts:
        PARTS[part]()
