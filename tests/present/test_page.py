"""The report, driven in Chromium."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import covary

HOSTILE = ["</script><img src=x onerror=alert(1)>", "<!--<script>", '"{{7*7}}" $x$ &amp;']


def column(page, heading):
    at = page.locator("#pairs th").all_inner_texts().index(heading)
    return page.locator(f"#pairs tbody td:nth-child({at + 1})").all_inner_texts()


def listed(page):
    return list(zip(column(page, "x"), column(page, "y"), strict=True))


def shown(page):
    return page.locator("#pair h2").inner_text()


def test_it_opens_with_the_findings(visit, rng):
    x, a, b, c = rng.normal(size=(4, 600))
    table = {"id": np.arange(600), "x": x, "line": x + a / 5, "u": x**2 + b, "noise": c}
    page = visit(covary.scan(table))
    assert "6 pairs; 3 are dependent at a 5% false discovery rate" in page.inner_text("header")
    strongest, missed = page.locator("#findings .card").all_inner_texts()[:2]
    assert strongest.splitlines()[1].startswith("x and line rise together")
    assert "In 2 dependent pairs" in missed and "x and u follow a curve" in missed
    assert "x and line" not in missed
    assert "id (identifier)" in page.inner_text("#method")
    page.get_by_role("link", name="x and u").last.click()
    assert shown(page) == "x and u"
    page.select_option("#kind", "missed")
    assert set(listed(page)) == {("x", "u"), ("line", "u")}


def test_sorting(visit, penguins):
    page = visit(penguins)
    assert listed(page) == penguins.pairs.select("x", "y").rows()[:20]
    page.get_by_role("button", name="adjusted p").click()
    pvalues = [float(text) for text in column(page, "adjusted p")]
    assert pvalues == pytest.approx(sorted(penguins.pairs["adjusted_pvalue"])[:20], 0.05, 0)
    r = sorted(penguins.pairs["correlation"].drop_nulls())
    for expected in r[::-1], r:
        page.get_by_role("button", name="r", exact=True).click()
        assert column(page, "r") == [f"{value:.2f}" for value in expected] + [""] * (20 - len(r))


def test_searching_filtering_and_paging(visit, penguins):
    page, pairs = visit(penguins), penguins.pairs
    page.get_by_role("button", name="Next").click()
    assert listed(page) == pairs.select("x", "y").rows()[20:]
    page.fill("#search", "MASS sex")
    assert listed(page) == [("body_mass_g", "sex")]
    page.fill("#search", "no such")
    assert page.inner_text("#count") == "No pair matches."
    page.fill("#search", "")
    page.select_option("#column", label="body_mass_g")
    page.select_option("#shape", "increasing")
    mass = (pl.col("x") == "body_mass_g") | (pl.col("y") == "body_mass_g")
    assert listed(page) == pairs.filter(mass, shape="increasing").select("x", "y").rows() != []


def test_a_row_shows_its_counts_in_the_columns_own_levels(visit, penguins):
    page = visit(penguins)
    page.fill("#search", "species island")
    page.click("#pairs tbody tr")
    assert shown(page) == "species and island"
    tips = page.locator("[role=cell]").evaluate_all("cells => cells.map(cell => cell.dataset.tip)")
    cells = {frozenset(tip.splitlines()[:2]): tip.splitlines()[2] for tip in tips}
    gentoo, adelie = "species: Gentoo", "species: Adelie"
    assert cells[frozenset([gentoo, "island: Biscoe"])] == "124 rows; independence gives about 62"
    assert cells[frozenset([adelie, "island: Dream"])].startswith("56 rows")
    assert cells[frozenset([gentoo, "island: Dream"])].startswith("Fewer than 5 rows")


def test_each_cell_of_the_map_shows_the_pair_that_its_labels_name(visit, penguins):
    page = visit(penguins)
    names = page.locator(".map text title").all_text_contents()[:8]
    for row, cell in (0, 0), (2, 4), (7, 6):
        page.locator(".map g").nth(row).locator("rect").nth(cell).click()
        others = [name for name in names if name != names[row]]
        assert set(shown(page).split(" and ")) == {names[row], others[cell]}
    assert page.locator(".map rect.strong").count() == 2 * penguins.n_significant
    assert page.locator(".map rect.muted").count() == 2 * (28 - penguins.n_significant)


def test_the_keyboard_reaches_the_map_and_the_table(visit, penguins):
    page = visit(penguins)
    names = page.locator(".map text title").all_text_contents()[:8]
    page.locator("#findings a").last.focus()
    for key in ["Tab", *["ArrowLeft", "ArrowUp"] * 8, *["ArrowRight"] * 8]:
        page.keyboard.press(key)
    assert page.locator(".map .chosen title").all_text_contents()[1] == names[-1]
    assert names[-1] in shown(page)
    page.locator("#pairs tbody button").first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert shown(page) == " and ".join(listed(page)[1])


def test_a_phone_in_the_dark(visit, examples):
    page = visit(covary.scan(examples / "german_credit.csv"), width=360, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(16, 20, 23)"
    assert not page.is_visible("#pair")
    page.click("#pairs tbody tr:nth-child(3) button")
    box = page.locator("#pair .counts").bounding_box()
    assert box["x"] + box["width"] <= 360 and 0 < box["y"] < 900
    page.get_by_role("button", name="Close").click()
    assert not page.is_visible("#pair")


@pytest.mark.parametrize("target", [None, HOSTILE[1]])
def test_names_and_levels_stay_text(visit, rng, target):
    level = rng.integers(3, size=200)
    table = {name: np.array(HOSTILE)[level] for name in HOSTILE[:2]}
    table |= {HOSTILE[2]: level + rng.normal(size=200), "\x1b[31m\u202e<b>": np.ones(200)}
    page = visit(covary.scan(table, target=target))
    assert shown(page) == " and ".join(HOSTILE[:2])
    assert HOSTILE[0] in page.inner_text("#findings")
    assert column(page, "x")[0] == HOSTILE[0]
    assert set(page.locator("[role=rowheader]").all_text_contents()) == set(HOSTILE)
    assert r"\x1b[31m\u202e<b> (constant)" in page.inner_text("#method")
    page.hover("[role=cell]")
    assert HOSTILE[0] in page.inner_text("#tip")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_target_ranks_its_features(visit, credit):
    page = visit(credit)
    assert page.locator("#charts .label").all_inner_texts() == credit.pairs["x"].to_list()
    page.locator("#charts .bar").nth(1).click()
    assert shown(page) == "credit_history and creditability"
    # 243 of 700 good loans and 50 of 300 bad ones.
    assert page.inner_text(".effect .bar .number") == "+0.73 (83% good)"
    assert page.inner_text(".effect .bar .label").startswith("critical account")


def test_lags_show_which_column_leads(visit, rng):
    cause, noise, other = rng.normal(size=(3, 500))
    table = {"cause": cause, "effect": np.roll(cause, 2) + noise / 2, "other": other}
    page = visit(covary.scan(table, lags=3))
    assert "cause first by 2 rows" in page.inner_text("#findings")
    assert page.inner_text(".lags [aria-current=true]") == "2"
    page.locator(".map").last.locator("g").first.locator("rect").nth(2).click()
    assert page.inner_text(".lags [aria-current=true]") == "-1"
    assert page.inner_text(".tag") == "not significant"
    page.locator(".lags button").nth(5).click()
    assert page.inner_text(".tag") == "increasing"


def test_a_picture_says_which_reading_it_shows(visit, rng, examples):
    steps = rng.normal(size=(3, 400))
    page = visit(covary.scan((steps[0] + steps[1:] / 2).cumsum(axis=1).T))
    assert page.inner_text(".axis.across") == "x0 (changes)"
    assert "remember their past" in page.inner_text("#findings")
    page = visit(covary.scan(examples / "penguins.csv", given="species"))
    assert page.inner_text(".axis.across").endswith("(given species)")


@pytest.mark.parametrize("method", ["adaptive", "chi2", "hsic"])
def test_every_pair_of_an_awkward_table_opens(visit, rng, method):
    half = np.arange(60) < 30
    table = pl.DataFrame(
        {
            "first": np.where(half, rng.normal(size=60), np.nan),
            "second": np.where(half, np.nan, rng.normal(size=60)),
            "flag": np.arange(60) < 2,
            "rare": [f"level {k % 20}" for k in range(60)],
            "day": np.datetime64("2020-01-01") + rng.integers(900, size=60),
        }
    )
    result = covary.scan(table, method=method)
    page, texts = visit(result), []
    for row in page.locator("#pairs tbody tr").all():
        row.dispatch_event("click")
        texts.append(page.inner_text("#pair"))
    assert len(set(texts)) == result.n_pairs == 10
    assert any("never filled in on the same row" in text for text in texts)
    assert not any(word in text for text in texts for word in ("undefined", "NaN"))


def test_the_command_reports_a_block_test(visit, blocks, tmp_path):
    table = pl.DataFrame(np.hstack(blocks), [*(f"gene_{k}" for k in range(12)), "fat", "oil"])
    table.write_csv(tmp_path / "mice.csv")
    words = "test mice.csv --x gene_* --y fat --y oil --explain --alpha 0.01 --html out.html"
    command = [sys.executable, "-m", "covary", *words.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    page = visit(tmp_path / "out.html")
    assert "dependent at the 1% level" in page.inner_text("header")
    titles = page.locator("#charts h2").all_inner_texts()
    assert titles == ["Evidence from each view", "Drivers", "HSIC, order by order"]
    assert "gene_0 and fat" in page.inner_text("#charts")
