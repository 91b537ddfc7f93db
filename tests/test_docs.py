"""Every Python example in the docs runs, and the README shows real output."""

import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import covary

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_examples_run(page, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page, "exec"), {"__name__": "example"})
    plt.close("all")


def test_the_readme_shows_real_output(examples):
    printed = repr(covary.scan(examples / "penguins.csv")).splitlines()
    shown = [line for line in blocks(ROOT / "README.md", "text")[0].splitlines() if line != "..."]
    assert len(shown) > 5 and set(shown) <= set(printed)
