"""The rows that a scan needs for 80% power at level 0.01, and how it reads known dependence."""

import numpy as np
from common import arguments, read_real, verdict
from scipy.stats import gmean, norm

import covary

LEVEL, POWER, BATCH = 0.01, 0.8, 25


class Draws:
    def __init__(self, rng, rows):
        self.rng, self.rows = rng, rows
        self.x, self.b = rng.uniform(-1, 1, (2, rows))
        self.z, self.e, self.f = rng.normal(size=(3, rows))
        self.t, self.r = np.pi * self.x, (self.x + 1) / 2
        self.i, self.c = rng.integers(4, size=rows), rng.integers(2, size=rows)


SHAPES = {
    "linear": lambda d: (d.z, 0.25 * d.z + d.e),
    "exp": lambda d: (d.x, np.exp(2 * d.x) + 6 * d.e),
    "step": lambda d: (d.x, (d.x > 0) + 1.8 * d.e),
    "parabola": lambda d: (d.x, d.x**2 + 0.9 * d.e),
    "cubic": lambda d: (d.x, 4 * d.x**3 - 3 * d.x + 2 * d.e),
    "slow sine": lambda d: (d.x, np.sin(2 * d.t) + 1.8 * d.e),
    "fast sine": lambda d: (d.x, np.sin(4 * d.t) + 1.4 * d.e),
    "circle": lambda d: (np.cos(d.t) + 0.4 * d.e, np.sin(d.t) + 0.4 * d.f),
    "cross": lambda d: (d.x, (2 * d.c - 1) * d.x + 0.7 * d.e),
    "fan": lambda d: (d.z, np.exp(0.2 * d.z) * d.e),
    "diamond": lambda d: (d.x + d.b + 0.25 * d.e, d.x - d.b + 0.25 * d.f),
    "spiral": lambda d: (
        d.r * np.cos(3 * np.pi * d.r) + 0.14 * d.e,
        d.r * np.sin(3 * np.pi * d.r) + 0.14 * d.f,
    ),
    "checker": lambda d: (d.i + 0.42 * d.e, 2 * d.c + d.i % 2 + 0.42 * d.f),
    "threshold": lambda d: (d.x, (d.x > 0.8) + d.e),
}


def scan_samples(rng, shape, rows):
    """One scan of a batch of samples side by side; only each sample's own pair is read."""
    table = np.column_stack([v for _ in range(BATCH) for v in shape(Draws(rng, rows))])
    own = {(f"x{i}", f"x{i + 1}") for i in range(0, 2 * BATCH, 2)}
    pairs = covary.scan(table, correction="none", alpha=LEVEL).pairs.drop_nulls("shape")
    return [row for row in pairs.to_dicts() if (row["x"], row["y"]) in own]


def rows_needed(rng, shape, batches):
    """Probit power is nearly linear in √rows: fit it at three sizes around a first guess."""
    guess = 50
    while guess < 3200 and len(scan_samples(rng, shape, guess)) < 0.65 * BATCH:
        guess = int(guess * 1.2)
    sizes = np.round(guess * np.array([0.8, 1.1, 1.4])).astype(int)
    found = [[row for _ in range(batches) for row in scan_samples(rng, shape, n)] for n in sizes]
    power = [(len(rows) + 0.5) / (batches * BATCH + 1) for rows in found]
    slope, intercept = np.polyfit(np.sqrt(sizes), norm.ppf(power), 1)
    names, counts = np.unique([row["shape"] for row in found[-1]], return_counts=True)
    called = f"{names[counts.argmax()]} ({counts.max() / counts.sum():.0%})"
    return ((norm.ppf(POWER) - intercept) / slope) ** 2, called


def shapes(options):
    rng, needed = np.random.default_rng(options.seed), []
    for name, shape in SHAPES.items():
        rows, called = rows_needed(rng, shape, max(1, int(24 * options.scale)))
        needed.append(rows)
        print(f"{name:10} {rows:5.0f} rows, mostly called {called}", flush=True)
    print(f"geometric mean {gmean(needed):.0f} rows; target 240 {verdict(gmean(needed) <= 240)}")


def strength(options):
    rng = np.random.default_rng(options.seed)
    for rho in 0, 0.05, 0.1, 0.3, -0.5, 0.7, 0.9, 0.99:
        samples = rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], (100, 5000))
        errors = np.abs([covary.scan(s).pairs["strength"][0] - abs(rho) for s in samples])
        within = np.mean(errors <= 0.05)
        print(
            f"ρ = {rho:5}: mean error {errors.mean():.3f}, within 0.05 in {within:.0%} of samples"
        )


def datasaurus(options):
    """Needs the Datasaurus Dozen, with columns dataset, x and y, among the --tables."""
    for table in map(read_real, options.tables):
        if table.columns == ["dataset", "x", "y"]:
            groups = table.partition_by("dataset", as_dict=True, include_key=False)
            # Its rows trace an outline, so by default they are taken for series.
            for order in False, "auto":
                scans = {name: covary.scan(g, time_series=order) for (name,), g in groups.items()}
                missed = [name for name, scan in scans.items() if not scan.n_significant]
                print(f"Datasaurus, time_series={order}: of {len(scans)}, missed {missed}")


PARTS = {"shapes": shapes, "strength": strength, "datasaurus": datasaurus}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        PARTS[part](options)
