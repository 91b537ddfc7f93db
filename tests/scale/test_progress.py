import signal
import subprocess
import sys

import polars as pl
import pytest

import covary


def test_each_pass_over_a_large_table_has_a_bar(tmp_path, awkward, shrink, capsys):
    awkward(3000).select("x", "level").write_csv(path := tmp_path / "table.csv")
    shrink(text=10_000)
    covary.scan(path, progress=True)
    shown = capsys.readouterr()
    assert not shown.out
    for doing in ("Opening", "Checking", "Reading", "Finding classes", "Counting", "Testing"):
        assert any(doing in line and "100% 0:00:00" in line for line in shown.err.splitlines())


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_ends_the_command_quietly():
    """The command waits for more of its input, so it cannot have finished."""
    command = [sys.executable, "-m", "covary", "scan", "-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as run:
        run.stdin.write(pl.DataFrame({"a": range(500_000), "b": 1}).write_csv().encode())
        run.stdin.flush()
        run.send_signal(signal.SIGINT)
        out, err = run.communicate()
    assert (run.returncode, out, err.strip()) == (130, b"", b"")
