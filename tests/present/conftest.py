import json
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

import covary

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Playwright's event loop must end before other folders' tests start their own.
@pytest.fixture(scope="module")
def browser():
    """Chromium from the PATH, or else Playwright's own. `python run.py test` installs one."""
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's report, or a file. Any error, dialog or request fails the test."""
    faults, pages = [], []

    def visit(result, width=1400, **options):
        path = result
        if hasattr(result, "to_html"):
            result.to_html(path := tmp_path / f"report{len(pages)}.html")
        pages.append(page := browser.new_page(viewport={"width": width, "height": 900}, **options))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="session")
def embedded():
    """All the data that a result's report holds for its script."""

    def embedded(result):
        return json.loads(re.search(r'id="data">(.*?)</script>', result.to_html())[1])

    return embedded


@pytest.fixture(scope="session")
def penguins(examples):
    return covary.scan(examples / "penguins.csv")


@pytest.fixture(scope="session")
def credit(examples):
    return covary.scan(examples / "german_credit.csv", target="creditability")


@pytest.fixture
def blocks(rng):
    x = rng.normal(size=(80, 12))
    return x, x[:, :2] + rng.normal(size=(80, 2)) / 2
