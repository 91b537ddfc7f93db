import numpy as np
import polars as pl
import pytest
from pytest import approx

import covary
from covary._adjust.controls import Controls, Fit
from covary._stats.quadratic import product_traces
from covary._table.column import Column

LINKS = [np.tanh, np.square, np.sin, np.abs]


def children(rng, causes, count=30, noise=0.5):
    rows = causes.shape[1]
    return {
        f"c{j}": sum(LINKS[rng.integers(4)](2 * z) for z in causes) + noise * rng.normal(size=rows)
        for j in range(count)
    } | {f"z{k}": z for k, z in enumerate(causes)}


def assert_calibrated(table, **options):
    p = covary.scan(table, given="z*", **options).pairs["pvalue"]
    assert p.null_count() < 0.2 * len(p)
    assert 0 < (p <= 0.05).sum() <= 0.08 * len(p) and (p <= 0.001).sum() <= 3


@pytest.mark.parametrize("causes", [1, 2, 3])
@pytest.mark.parametrize("rows", [300, 2000])
def test_children_of_common_causes_are_independent(rng, causes, rows):
    assert_calibrated(children(rng, rng.normal(size=(causes, rows))))


def test_a_spread_that_follows_the_control_is_no_link(rng):
    z = rng.normal(size=1000)
    assert_calibrated(
        {f"c{j}": z + np.exp(z / 2) * rng.normal(size=1000) for j in range(30)} | {"z": z}
    )


@pytest.mark.parametrize("missing", ["pairwise", "category"])
def test_mixed_controls_with_gaps(rng, missing):
    group, z = rng.integers(3, size=900), rng.normal(size=900)
    table = {f"c{j}": rng.normal(size=3)[group] * (1 + z) + rng.normal(size=900) for j in range(30)}
    table |= {
        "flag": table["c0"] > 0,
        "c0": np.array(list("ab"))[(z + rng.normal(size=900) > 0) * 1],
    }
    for j in range(1, 10):
        table[f"c{j}"][rng.random(900) < 0.2] = np.nan
    levels = pl.Series(np.array(list("abc"))[group]).scatter(np.arange(0, 900, 20), None)
    if missing == "pairwise":
        assert_calibrated(table | {"z0": z, "z1": levels})
    else:
        pairs = covary.scan(table | {"z0": z, "z1": levels}, given="z*", missing=missing).pairs
        assert (pairs["n"] == 900).all() and pairs["pvalue"].null_count() < 50


def test_a_real_link_is_found_with_its_partial_strength(rng):
    z, shared, a, b = rng.normal(size=(4, 3000))
    table = children(rng, z[None], 5) | {"x": z**2 + shared + a, "y": np.sin(z) - shared + b}
    first = covary.scan(table, given="z0").pairs.row(0, named=True)
    assert (first["x"], first["y"], first["shape"]) == ("x", "y", "decreasing")
    assert first["strength"] == approx(0.5, abs=0.05) and first["pvalue"] < 1e-50


def test_penguin_bills_reverse_within_species(examples):
    result = covary.scan(examples / "penguins.csv", given="species")
    row = result.pairs.filter(x="bill_length_mm", y="bill_depth_mm").row(0, named=True)
    assert row["shape"] == "increasing" and row["correlation"] < 0
    assert "reverses given 'species': bill_depth_mm and body_mass_g; bill_length_mm and" in repr(
        result
    )


def test_residuals_keep_their_units(examples):
    mass = covary.scan(examples / "penguins.csv", given="species")._pair("body_mass_g", "sex").x
    assert -1500 < mass.lows[0] < -900 and 900 < mass.highs[-1] < 1500


def test_two_flags_reverse_too(rng, pair):
    group = rng.random(2000) < 0.5
    x = rng.random(2000) < np.where(group, 0.8, 0.2)
    y = rng.random(2000) < np.where(group, 0.9, 0.3) - 0.2 * x
    row = covary.scan({"x": x, "y": y, "group": group}, given="group").pairs.row(0, named=True)
    assert row["shape"] == "decreasing" and row["correlation"] > 0


@pytest.mark.parametrize("form", [lambda z: z, lambda z: 3 - 2 * z, np.cbrt, np.sign, np.round])
def test_what_the_control_determines_has_no_link(rng, form):
    z = rng.standard_t(2, size=800)
    table = {"y": form(z), "twin": form(z), "x": np.tanh(z) + rng.normal(size=800), "z": z}
    assert covary.scan(table, given="z").n_significant == 0


def test_notes_in_place_of_pvalues(rng):
    x, y = rng.normal(size=(2, 60))
    table = {"x": x, "y": y, "same": x, "name": [f"row {row}" for row in range(60)]}
    for control, note in ("same", "determine"), ("name", "use up the rows"):
        row = covary.scan(table, columns=["x", "y"], given=control).pairs.row(0, named=True)
        assert note in row["note"] and row["pvalue"] is None and row["strength"] is None


def test_a_link_too_fine_for_the_basis_is_not_called_real(rng):
    z = rng.uniform(size=400)
    x, y = np.sin(600 * z) + 0.1 * rng.normal(size=(2, 400))
    row = covary.scan({"x": x, "y": y, "z": z}, given="z").pairs.row(0, named=True)
    assert row["pvalue"] is None and "cannot be fitted" in row["note"]


def test_units_and_the_order_of_rows_do_not_matter(rng):
    table = pl.DataFrame(children(rng, rng.normal(size=(2, 400)), 4))
    other = table.sample(fraction=1, shuffle=True, seed=1).select(pl.all() * 1000 + 1e6)
    first, second = (
        covary.scan(own, given="z*", time_series=False).pairs.sort("x", "y")["pvalue"]
        for own in (table, other)
    )
    assert first.to_numpy() == approx(second.to_numpy(), rel=0.02)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_removal_is_least_squares(rng, gaps):
    cells, z = np.repeat(np.arange(12), [100, 80] + [4] * 10), rng.normal(size=220)
    rng.shuffle(cells)
    columns = [Column("g", "categorical", cells, list("abcdefghijkl")), Column("z", "numeric", z)]
    controls, present = Controls.of(columns, False), rng.random(220) >= gaps
    design = [cells == cell for cell in range(12)]
    for part in controls.parts:
        design += list(terms := np.zeros((len(part.terms), 220)))
        terms[:, part.rows] = part.terms
    design, values = np.array(design, float).T[present], rng.normal(size=220) * present
    expected = values[present] - design @ np.linalg.lstsq(design, values[present], rcond=1e-5)[0]
    Fit(controls, present).remove(found := np.float32([values]))
    assert found[0, present] == approx(expected, abs=0.02) and not found[0, ~present].any()


@pytest.mark.parametrize(("dims", "rows"), [(3, 200), (3, 6000), (12, 200), (12, 1500)])
def test_traces_of_products(rng, dims, rows):
    f, g = np.float32(rng.normal(size=(2, dims, rows)) + rng.normal(size=(2, 1, rows)))
    products = (f[:, None] * g).reshape(-1, rows)
    sizes = np.linalg.eigvalsh(products @ products.T)
    exact = [np.sum((sizes / sizes.sum()) ** power) for power in (1, 2, 3, 4)]
    assert product_traces(f[None], g[None])[0] == approx(exact, rel=1e-3 if rows == 200 else 0.3)


def test_refusals(rng):
    table = children(rng, rng.normal(size=(1, 50)), 3)
    with pytest.raises(covary.InputError, match="adaptive method"):
        covary.scan(table, given="z0", method="chi2")
    with pytest.raises(covary.InputError, match="both the target and a control"):
        covary.scan(table, given="z0", target="z0")


@pytest.mark.parametrize("link", [np.exp, np.sign, np.reciprocal])
def test_a_steep_link_that_two_columns_share_is_not_called_real(rng, link):
    z = rng.normal(size=2000)
    table = {f"c{j}": link(z) + 0.01 * rng.normal(size=2000) for j in range(8)}
    assert covary.scan(table | {"z": z}, given="z").n_significant == 0


@pytest.mark.parametrize(
    ("link", "rows", "noise"),
    [
        (lambda z: np.sign(z[0]), 3000, 0.001),
        (lambda z: 1 / z[0], 3000, 0.05),
        (lambda z: np.sign(z[0] + z[-1]), 300, 0.01),
        (lambda z: z[0] / z[-1], 300, 0.2),
    ],
)
def test_a_shared_jump_or_pole_gives_no_small_pvalue(rng, link, rows, noise):
    for _ in range(4):
        z = rng.normal(size=(1 if rows > 300 else 2, rows))
        table = {f"c{j}": link(z) + noise * rng.normal(size=rows) for j in range(6)}
        result = covary.scan(table | {f"z{k}": own for k, own in enumerate(z)}, given="z*")
        assert not (result.pairs["pvalue"] < 1e-3).any()


def test_a_real_link_is_found_beside_a_pole(rng):
    z, shared, a, b = rng.normal(size=(4, 3000))
    x, y = (np.log(np.abs(z)) + 0.01 * (own + 0.5 * shared) for own in (a, b))
    assert covary.scan({"x": x, "y": y, "z": z}, given="z").pairs["pvalue"][0] < 1e-8


def test_terms_that_are_orthonormal_only_roughly_still_fit_a_column_of_gaps(rng):
    controls = Controls.of([Column("z", "numeric", rng.normal(size=2000))], False)
    controls.parts[0].terms[:] *= 1.0001
    assert Fit(controls, np.arange(2000) < 5).freedom == approx(0, abs=0.1)


def test_columns_of_mostly_zeros_get_pvalues_that_hold(rng):
    z = rng.normal(size=2000)
    table = {f"c{j}": np.maximum(z + rng.normal(size=2000) - 1, 0) for j in range(15)}
    table["twin"] = table["c0"] * rng.exponential(size=2000)
    result = covary.scan(table | {"z": z}, given="z")
    assert result.n_tested == result.n_pairs
    assert result.pairs.filter(pl.col("pvalue") < 0.001).select("x", "y").rows() == [("c0", "twin")]
