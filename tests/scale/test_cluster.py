"""A cluster changes where the work runs, and nothing else."""

import os
import pickle
import socket

import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Client, LocalCluster
from typer.testing import CliRunner

import covary
from covary._cli.app import app
from covary._table.tall import steps
from covary._workers import Workers


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def table(awkward):
    return awkward(6000).drop("walk", "late")


@pytest.fixture
def files(tmp_path, table):
    for number, part in enumerate(table.iter_slices(1000)):
        part.write_parquet(tmp_path / f"{number}.parquet")
        part.write_csv(tmp_path / f"{number}.csv")
    return tmp_path


def test_work_is_shipped_once_and_results_keep_their_order(client, monkeypatch):
    monkeypatch.setattr("covary._cluster._SMALL_WORK", 0)

    class Work:
        shipped = 0

        def __reduce__(self):
            Work.shipped += 1
            return getattr, (2, "__mul__")

    assert list(Workers.of(1, client).map(Work(), range(500))) == list(range(0, 1000, 2))
    assert Work.shipped == 1


@pytest.mark.parametrize("form", ["parquet", "csv", "dask", "lazy"])
def test_tall(client, files, table, shrink, assert_same, form):
    expected = covary.scan(table)
    shrink()
    frames = {"dask": dd.from_pandas(table.to_pandas(), npartitions=3), "lazy": table.lazy()}
    found = covary.scan(frames.get(form, files / f"*.{form}"), client=client)
    assert found._table.chunks.workers.client is client
    assert_same(found, expected)


@pytest.mark.parametrize(
    "options",
    [{"method": "hsic"}, {"given": "count"}, {"lags": 1}, {"time_series": True}],
    ids=str,
)
def test_options(client, files, assert_same, options):
    options = {"columns": ["x", "square", "level"], **options}
    path = files / "[01].parquet"
    assert_same(covary.scan(path, client=client, **options), covary.scan(path, **options))


def test_wide(client, rng):
    values = rng.normal(size=(40, 200)) + rng.normal(size=(40, 1))
    expected = covary.scan(values, top=50)
    assert covary.scan(values, client=client, top=50).pairs.equals(expected.pairs)


@pytest.mark.parametrize("gathered", [True, False])
def test_a_result_outlives_its_client(client, files, table, shrink, assert_same, gathered):
    expected = covary.scan(table)
    if not gathered:
        shrink()
    with Client(client.scheduler.address, set_as_default=False) as other:
        found = covary.scan(files / "*.parquet", client=other)
    assert_same(found, expected)
    assert_same(pickle.loads(pickle.dumps(found)), expected)
    found.to_html(files / "report.html")
    assert "square" in (files / "report.html").read_text(encoding="utf-8")


def test_a_worker_refuses_a_broken_row_with_its_line(client, files):
    with (files / "3.csv").open("a") as file:
        file.write("1,2\n")
    with pytest.raises(covary.InputError, match=r"3\.csv: line 1,002 is too short"):
        covary.scan(files / "*.csv", client=client)


def test_the_command_takes_an_address(client, files):
    command = ["scan", str(files / "*.parquet"), "--columns", "[xsc]*", "--top", "2"]
    here = CliRunner().invoke(app, command)
    there = CliRunner().invoke(app, [*command, "--client", client.scheduler.address])
    assert (there.exit_code, there.stdout) == (0, here.stdout)


def test_bad_clients(monkeypatch, table):
    monkeypatch.setattr("covary._cluster._SECONDS_TO_CONNECT", 0.2)
    with pytest.raises(covary.InputError, match="client must be"):
        covary.scan(table, client=4)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(covary.InputError, match="Cannot reach a Dask scheduler"):
            covary.scan(table, client=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_killing_a_worker_changes_nothing(client, files, table, shrink, assert_same, monkeypatch):
    expected, ask, killed = covary.scan(table), steps._ask, []

    def kill_then_ask(parts, questions):
        """The worker dies while it holds drafts that are still needed."""
        if not killed:
            future = parts.drafts[0].future
            holder = client.who_has([future])[future.key][0]
            killed.append(client.run(os.getpid, workers=[holder])[holder])
            os.kill(killed[0], 9)
        return ask(parts, questions)

    shrink()
    monkeypatch.setattr(steps, "_ask", kill_then_ask)
    found = covary.scan(files / "*.parquet", client=client)
    assert killed[0] not in client.run(os.getpid).values()
    assert_same(found, expected)
    assert np.array_equal(found._table.column(0), expected._table.column(0))
