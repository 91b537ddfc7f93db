"""Run covary from a clone, with nothing installed but Python.

    python run.py scan examples/penguins.csv    any covary command
    python run.py test [PYTEST ARGUMENTS]       the tests; installs Chromium if none is on the PATH
    python run.py lint                          ruff, mypy, the import rules and the docs

The first run makes .venv beside this file and installs what is needed into it.
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LINTERS = [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"]]
CHECKS = [["lint-imports", "--no-cache"], ["mkdocs", "build", "--quiet"]]
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def run(*command: str | Path, cwd: Path | None = ROOT) -> None:
    if status := subprocess.run(command, cwd=cwd).returncode:
        sys.exit(status)


def run_module(*arguments: str, cwd: Path | None = ROOT) -> None:
    run(PYTHON, "-m", *arguments, cwd=cwd)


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


def install_browser() -> None:
    """The report's tests drive a real Chromium."""
    if any(map(shutil.which, BROWSERS)):
        return
    # Only Debian's own package is a browser: Ubuntu's is a stub that needs snap.
    debian = Path("/etc/debian_version").exists() and platform.freedesktop_os_release()["ID"]
    if debian == "debian" and os.geteuid() == 0:
        print("Installing Chromium for the report's tests.", file=sys.stderr)
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-qq", "--no-install-recommends", "chromium", "fonts-liberation")
    else:
        run_module("playwright", "install", "chromium")


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["test"]:
        install("dev")
        install_browser()
        run_module("pytest", *arguments[1:])
    elif arguments == ["lint"]:
        install("dev")
        for linter in LINTERS:
            run_module(*linter)
        for name, *flags in CHECKS:
            run(PYTHON.with_name(name), *flags)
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
