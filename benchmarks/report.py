"""The HTML report: its size, and the time to write it and to open it, beside skrub's."""

import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from common import arguments, read_real, verdict
from playwright.sync_api import Browser, sync_playwright

import covary

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
# Up to this many pairs a report must be under 2 MB and take under a second; above it, under 5 MB.
USUAL_PAIRS = 3500


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def opening(browser: Browser, path: Path) -> float:
    """The median of three loads in a new tab, until the first frame with the charts is drawn."""

    def once() -> float:
        with browser.new_page() as page:
            return seconds(lambda: (page.goto(path.as_uri()), page.evaluate(PAINTED)))

    return sorted(once() for _ in range(3))[1]


def measure(name: str, data: object, browser: Browser, path: Path) -> None:
    result = covary.scan(data)
    written = seconds(lambda: result.to_html(path))
    size, opened = path.stat().st_size / 1e6, opening(browser, path)
    met = size < 5 if result.n_pairs > USUAL_PAIRS else size < 2 and max(written, opened) < 1
    print(
        f"{name:20} {result.n_pairs:>9,} pairs {size:5.2f} MB  written in {written:5.2f} s  "
        f"opens in {opened:.2f} s  {verdict(met)}"
    )


def real(tables: list[Path], browser: Browser, path: Path) -> None:
    """The first report also pays for the imports and for compiling the templates."""
    for table in reversed(tables):
        measure(table.name, table, browser, path)


def made(_: list[Path], browser: Browser, path: Path) -> None:
    rng = np.random.default_rng(0)
    measure("1,000,000 x 20", rng.normal(size=(1_000_000, 20)), browser, path)
    levels = {f"c{k}": rng.integers(40, size=20_000).astype(str) for k in range(100)}
    measure("100 wide categories", levels, browser, path)


def skrub(tables: list[Path], browser: Browser, path: Path) -> None:
    from skrub import TableReport

    for table in tables:
        if (frame := read_real(table)).width <= 100:
            report = partial(TableReport, frame, verbose=0, compute_associations=True)
            written = seconds(lambda report=report: report().write_html(path))
            print(
                f"skrub, {table.name:29} {path.stat().st_size / 1e6:5.2f} MB  written in "
                f"{written:5.2f} s  opens in {opening(browser, path):.2f} s"
            )


if __name__ == "__main__":
    parts = {"real": real, "made": made, "skrub": skrub}
    options = arguments(__doc__, parts)
    chromium = next(filter(None, map(shutil.which, BROWSERS)), None)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        for part in options.parts:
            parts[part](options.tables, browser, Path(folder) / "report.html")
