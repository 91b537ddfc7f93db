"""Run covary from a clone, with nothing installed but Python.

    python run.py scan examples/penguins.csv    any covary command
    python run.py test [PYTEST ARGUMENTS]       the tests
    python run.py lint                          ruff and mypy

The first run makes .venv beside this file and installs what is needed into it.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LINTERS = [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"]]


def run_module(*arguments: str, cwd: Path | None = ROOT) -> None:
    if status := subprocess.run([PYTHON, "-m", *arguments], cwd=cwd).returncode:
        sys.exit(status)


def install(extra: str) -> None:
    """Install again only when the project's requirements have changed."""
    stamp = VENV / f"installed-{extra}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print("Installing covary into .venv; this happens once.", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    run_module("pip", "install", "--quiet", "--disable-pip-version-check", "-e", f".[{extra}]")
    stamp.write_text(wanted)


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["test"]:
        install("dev")
        run_module("pytest", *arguments[1:])
    elif arguments == ["lint"]:
        install("dev")
        for linter in LINTERS:
            run_module(*linter)
    else:
        install("all")
        run_module("covary", *arguments, cwd=None)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("covary needs Python 3.11 or later.")
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
