"""The speed of the tests for two blocks beside their peers, whole call against whole call."""

import subprocess
import sys
from functools import partial
from itertools import combinations

import numpy as np
from common import arguments, best_times, verdict

import covary

rng = np.random.default_rng(0)


def blocks(n, p, q=None):
    return rng.normal(size=(n, p)), rng.normal(size=(n, q or p))


def race(work, ours, peers, least):
    own, *others = best_times(ours, *peers.values())
    other, name = min(zip(others, peers, strict=True))
    print(
        f"{work:38} {own:8.4f} s  {name:16} {other:8.4f} s {other / own:6.1f}x  "
        f"target {least}x {verdict(other / own >= least)}"
    )


def dcor_methods(run):
    return {f"dcor {method}": partial(run, method) for method in ("avl", "mergesort")}


def gaussian(_):
    from hyppo.independence import Hsic

    for n, p, least in (100, 100, 1), (1000, 1000, 2), (4000, 200, 5), (4000, 5, 8):
        x, y = blocks(n, p)
        peers = {"hyppo Hsic": partial(Hsic().test, x, y)}
        race(f"n = {n:,}, p = q = {p:,}", partial(covary.hsic_test, x, y), peers, least)


def distance(_):
    from dcor import u_distance_correlation_sqr
    from hyppo.independence import Dcorr

    # dcor holds the difference of every two rows, which for 4,000 would take 24 GB.
    peers = {4000: ("hyppo Dcorr", Dcorr().test), 1000: ("dcor", u_distance_correlation_sqr)}
    for n, (name, peer) in peers.items():
        x, y = blocks(n, 200)
        ours = partial(covary.hsic_test, x, y, kernel="distance")
        race(f"n = {n:,}, p = q = 200, distance", ours, {name: partial(peer, x, y)}, 4)


def one_column(_):
    from dcor import u_distance_correlation_sqr

    x, y = rng.normal(size=(2, 1_000_000))
    peers = dcor_methods(lambda method: u_distance_correlation_sqr(x, y, method=method))
    ours = partial(covary.hsic_test, x, y, kernel="distance")
    race("n = 1,000,000, one column, distance", ours, peers, 2)
    print(f"the same, gaussian: {best_times(partial(covary.hsic_test, x, y))[0]:.2f} s")


def scans(_):
    from dcor import u_distance_correlation_sqr

    columns = rng.normal(size=(40, 2000))

    def loop(method):
        for x, y in combinations(columns, 2):
            u_distance_correlation_sqr(x, y, method=method)

    for method, least in ("hsic", 10), ("dcor", 5):
        ours = partial(covary.scan, columns.T, method=method)
        race(f"scan of 2,000 x 40, {method}", ours, dcor_methods(loop), least)


def adaptive(_):
    for n, p, q in (
        (100, 100, 100),
        (40, 120, 21),
        (1000, 1000, 1000),
        (4000, 200, 200),
        (4000, 5, 5),
    ):
        x, y = blocks(n, p, q)
        tests = (partial(test, x, y) for test in (covary.independence_test, covary.hsic_test))
        own, hsic = best_times(*tests)
        print(
            f"n = {n:,}, p = {p:,}, q = {q:,}: independence_test {own:.4f} s, "
            f"{own / hsic:.1f} times hsic_test's, target 10 {verdict(own <= 10 * hsic)}"
        )


def adjusted(_):
    for n, p in (1000, 5), (1000, 200), (4000, 5):
        (x, y), z = blocks(n, p), rng.normal(size=(n, 2))
        walks = x.cumsum(axis=0), y.cumsum(axis=0)
        times = best_times(
            partial(covary.hsic_test, *walks),
            partial(covary.independence_test, *walks),
            partial(covary.independence_test, x, y, given=z),
            seconds=0,
        )
        shown = "hsic_test of walks {:.2f} s, independence_test {:.2f} s; given 2 numbers {:.2f} s"
        print(f"n = {n:,}, p = q = {p}: {shown.format(*times)}")


def whole_process(test, n, p, q, most):
    """The call's time and the peak memory of a process that does nothing else. Linux only."""
    program = (
        "import pathlib, time, numpy as np, covary\n"
        f"rng = np.random.default_rng(0); x, y = (rng.normal(size=({n}, k)) for k in ({p}, {q}))\n"
        f"started = time.perf_counter(); covary.{test}(x, y)\n"
        "peak = pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]\n"
        "print(time.perf_counter() - started, int(peak) * 1024 / 1e6)"
    )
    seconds, peak = map(float, subprocess.check_output([sys.executable, "-c", program]).split())
    print(
        f"{test}, n = {n:,}, p = {p:,}, q = {q:,}: {seconds:.1f} s, {peak:.0f} MB, "
        f"target {most:,} MB {verdict(peak < most)}"
    )


PARTS = {
    "gaussian": gaussian,
    "distance": distance,
    "one-column": one_column,
    "scan": scans,
    "adaptive": adaptive,
    "adjusted": adjusted,
    "wide": lambda _: whole_process("independence_test", 100, 20_000, 100, 2000),
    "tall": lambda _: whole_process("independence_test", 30_000, 10, 10, 600),
    "memory": lambda _: whole_process("hsic_test", 30_000, 20, 20, 600),
}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        PARTS[part](options)
