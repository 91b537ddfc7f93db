"""The same answers from another array library and from a cluster; progress, and interruption."""

import pickle
import signal
import time
from importlib.util import find_spec

import array_api_strict as strict
import numpy as np
import pytest
from distributed import Client, LocalCluster
from pytest import approx

import covary
from covary import InputError, hsic_test, independence_test
from covary._blocks import bands, tiles
from covary._blocks.points import Points
from covary._workers import Workers

# Arrays here refuse to turn into NumPy's, or to mix with others, just as a GPU's do.
ELSEWHERE = strict.Device("device1")


def elsewhere(array, dtype=None):
    return strict.asarray(array, dtype=dtype, device=ELSEWHERE)


def blocks(rng, n, p=3):
    x, y = rng.normal(size=(2, n, p))
    return x, y + 0.1 * x


def assert_same(found, expected):
    a, b = ([r.hsic, r.pvalue, *filter(None, r.bandwidths)] for r in (found, expected))
    assert a == approx(b, rel=1e-8, abs=0)


@pytest.fixture
def tile_devices(monkeypatch):
    """The device and type of every tile that is reduced."""
    seen, set_diagonal = set(), tiles.set_diagonal

    def spy(tile, value):
        seen.add((tile.device, tile.dtype))
        set_diagonal(tile, value)

    monkeypatch.setattr(tiles, "set_diagonal", spy)
    return seen


@pytest.mark.parametrize("kernel", ["gaussian", "matern52", "distance", "linear"])
@pytest.mark.parametrize(("n", "p"), [(40, 30), (800, 1), (1100, 3)])
def test_another_library_gives_the_same_answer(rng, kernel, n, p):
    x, y = blocks(rng, n, p)
    found = hsic_test(elsewhere(x), elsewhere(y), kernel=kernel)
    assert_same(found, hsic_test(x, y, kernel=kernel))


def test_float32_is_summed_in_float64_on_its_own_device(rng, tile_devices):
    x, y = (side.astype(np.float32) for side in blocks(rng, 2100))
    x[:700], y[5, 0] = x[0], np.nan
    found = hsic_test(elsewhere(x), y, nan_policy="omit")
    assert tile_devices == {(ELSEWHERE, strict.float64)}
    expected = hsic_test(x, y, nan_policy="omit")
    assert_same(found, expected)


@pytest.mark.parametrize("series", [False, True])
def test_the_adaptive_test_on_another_device(rng, tile_devices, series):
    x, y = blocks(rng, 750)
    found = independence_test(x, y, device=ELSEWHERE, time_series=series)
    assert tile_devices == {(ELSEWHERE, strict.float64)}
    expected = independence_test(elsewhere(x), y, device="cpu", time_series=series)
    assert found.pvalue == approx(expected.pvalue, rel=1e-8, abs=0)


def test_permutations_on_another_device(rng):
    x, y = blocks(rng, 30)
    options = {"null": "permutation", "n_resamples": 200}
    assert hsic_test(x, y, device=ELSEWHERE, **options).pvalue == hsic_test(x, y, **options).pvalue


def test_tiles_grow_on_a_gpu(rng, monkeypatch):
    x = rng.normal(size=(10, 2))
    here, there = bands.tile_rows([Points(x)]), bands.tile_rows([Points(elsewhere(x))])
    monkeypatch.setattr(bands, "on_gpu", lambda _: True)
    assert here < there < bands.tile_rows([Points(elsewhere(x))]) == 8192


@pytest.mark.parametrize("test", [hsic_test, independence_test])
def test_an_absent_device_is_refused(rng, test):
    x, y = blocks(rng, 20)
    absent = "is absent" if find_spec("torch") or find_spec("cupy") else "needs PyTorch or CuPy"
    with pytest.raises(InputError, match=absent):
        test(x, y, device="cuda:99")
    with pytest.raises(InputError, match="no float64"):
        test(x, y, device=strict.Device("no_float64"))
    with pytest.raises(InputError, match="device must be"):
        test(x, y, device="gpu")
    with pytest.raises(InputError, match="different places"):
        test(elsewhere(x), strict.asarray(y))
    with pytest.raises(InputError, match="missing value"):
        test(elsewhere(np.where(x > 1, np.nan, x)), y)


def test_a_cluster_gives_the_same_answer(rng):
    x, y = blocks(rng, 900)
    table = dict(zip("abc", x.T, strict=True))
    alone, scanned = hsic_test(x, y), covary.scan(table, method="dcor")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, processes=False, **options) as cluster,
        Client(cluster) as client,
    ):
        assert_same(hsic_test(x, y, client=client), alone)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 2
        assert covary.scan(table, method="dcor", client=client).pairs.equals(scanned.pairs)
        with pytest.raises(InputError, match="computes on its CPUs"):
            hsic_test(x, y, client=client, device=ELSEWHERE)


def test_the_work_pickles(rng, monkeypatch):
    x, y = blocks(rng, 900)
    usual = hsic_test(x, y)

    def through_pickles(_, work, tasks):
        shipped = pickle.loads(pickle.dumps(work))
        return (pickle.loads(pickle.dumps(shipped(task))) for task in tasks)

    monkeypatch.setattr(Workers, "map", through_pickles)
    assert hsic_test(x, y).hsic == approx(usual.hsic, rel=1e-12)


@pytest.mark.parametrize("test", [hsic_test, independence_test])
def test_progress_goes_to_standard_error_if_asked_for(rng, capsys, test):
    test(*blocks(rng, 750))
    assert capsys.readouterr() == ("", "")
    test(*blocks(rng, 750), progress=True)
    out, err = capsys.readouterr()
    assert not out and "Comparing rows" in err


def test_an_interrupt_leaves_no_work_running(rng, monkeypatch):
    started, reduce_tile = [], tiles._reduce_tile

    def interrupting(*arguments):
        started.append(arguments[-2:])
        if arguments[-2].start == arguments[-1].start == 0:
            signal.raise_signal(signal.SIGINT)
        time.sleep(0.001)
        return reduce_tile(*arguments)

    monkeypatch.setattr(tiles, "_reduce_tile", interrupting)
    with pytest.raises(KeyboardInterrupt):
        hsic_test(*blocks(rng, 20_000), bandwidth=1.0, n_jobs=2)
    count = -1
    while count < (count := len(started)):  # until the threads have gone quiet
        time.sleep(0.2)
    assert count < 100  # of 820 tiles
