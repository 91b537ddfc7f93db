"""Choosing features: recovery, the stop, series, held-out quality beside the peers, and speed."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from common import arguments, best_times, verdict
from selection_peers import SELECTORS, Task, hsic_lasso, mrmr_selection
from series_models import SERIES, walks
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from threadpoolctl import threadpool_limits

import covary
from covary.sklearn import dependence_scores

KS = (5, 10, 20)
# By file name: the target, and the identifiers that no selector should be offered.
TARGETS = {
    "german_credit": ("creditability", []),
    "ames": ("price", ["Order", "PID"]),
    "khan_genes": ("tumor", []),
}


def line_u_and_sine(rng: np.random.Generator) -> np.ndarray:
    """1,000 rows of 200 features, ten near-copies of the first, and last the target."""
    x = rng.uniform(-1, 1, (1000, 200))
    copies = x[:, :1] + 0.05 * rng.normal(size=(1000, 10))
    y = 2 * x[:, 0] + 2 * x[:, 1] ** 2 + 0.7 * np.sin(2 * np.pi * x[:, 2]) + rng.normal(size=1000)
    return np.column_stack([x, copies, y])


def recovery(options) -> None:
    rng, runs, hits, extras = np.random.default_rng(options.seed), int(200 * options.scale), 0, 0
    for _ in range(runs):
        result = covary.select(line_u_and_sine(rng), target="x210", k=4)
        chosen = [int(name[1:]) for name in result.features[:3]]
        hits += sorted(0 if column >= 200 else column for column in chosen) == [0, 1, 2]
        extras += result.steps["adjusted_pvalue"][3] <= 0.05
    print(f"one of each: {hits}/{runs}", verdict(hits >= 0.95 * runs))
    print(f"a significant fourth: {extras}/{runs}")


def stop(options) -> None:
    rng, runs = np.random.default_rng(options.seed), int(200 * options.scale)
    targets = {
        "normal": lambda n: rng.normal(size=n),
        "a 5% flag": lambda n: rng.random(n) < 0.05,
    }
    tables = {"200 uniform columns": pl.DataFrame(rng.random((1000, 200)))}
    tables |= {path.stem: pl.from_pandas(real_task(path).x) for path in options.tables}
    for name, table in tables.items():
        for kind, draw in targets.items():
            noisy = (table.with_columns(noise=draw(len(table))) for _ in range(runs))
            empty = sum(not covary.select(own, target="noise").features for own in noisy)
            print(f"{name}, {kind}: nothing chosen in {empty}/{runs}", flush=True)


def ties(options) -> None:
    """One true cause, and six unrelated columns of mostly zeros."""
    rng, runs = np.random.default_rng(options.seed), int(200 * options.scale)

    def amounts(share, shape=1500):
        return rng.exponential(size=shape) * (rng.random(shape) < share)

    targets = {
        "claims": lambda cause: amounts(0.2 * np.exp(cause)),
        "a flag": lambda cause: 3 * cause > rng.normal(size=1500),
        "a line with rare extras": lambda cause: cause + amounts(0.1),
    }
    for name, draw in targets.items():
        tables = ([cause, *amounts(0.05, (6, 1500))] for cause in rng.normal(size=(runs, 1500)))
        extras = sum(bool(chosen_among(x, draw(x[0])) - {"x0"}) for x in tables)
        print(f"{name}: a false choice in {extras}/{runs}", flush=True)


def chosen_among(columns, target, **options) -> set[str]:
    data = {f"x{at}": column for at, column in enumerate(columns)} | {"y": target}
    return set(covary.select(data, target="y", **options).features)


def series(options) -> None:
    """Ten candidates and a target, all unrelated; then the target also follows a white noise."""
    rng, runs = np.random.default_rng(options.seed), int(100 * options.scale)
    print(f"runs of {runs} with a false choice: as series, after a true cause, as independent rows")
    for name, make in SERIES.items():
        for rows in (120, 1000):
            counts = np.zeros(3, int)
            for run in range(runs):
                *x, y = make(rng, (11, rows))
                while (y == y[0]).all():  # a regime that never switched
                    (y,) = make(rng, (1, rows))
                counts[0] += bool(chosen_among(x, y))
                if y.dtype.kind == "f":
                    cause = rng.normal(size=rows)
                    follower = y + 3 * np.nanstd(y) * cause
                    counts[1] += bool(chosen_among([cause, *x], follower) - {"x0"})
                if run % 10 == 0:  # its many steps are slow, and a rough figure will do
                    counts[2] += 10 * bool(chosen_among(x, y, time_series=False))
            print(f"  {name}, {rows} rows:", *counts, flush=True)


def drivers(options) -> None:
    """A price whose returns follow the changes of two walks among 50."""
    rng, runs = np.random.default_rng(options.seed), int(100 * options.scale)
    found = extras = 0
    for _ in range(runs):
        *x, own = walks(rng, (51, 500))
        chosen = chosen_among(x, 100 * np.exp((0.3 * x[0] - 0.3 * x[1] + own) / 100))
        found, extras = found + (chosen >= {"x0", "x1"}), extras + bool(chosen - {"x0", "x1"})
    print(f"both drivers: {found}/{runs}; a false choice: {extras}/{runs}")


def real_task(path: Path) -> Task:
    target, identifiers = TARGETS[path.stem]
    table = pd.read_csv(path).drop(columns=identifiers).copy()
    if table[target].nunique() < 10:
        table[target] = table[target].astype(str)
    return Task.of(path.stem, table, target)


def bundled_tasks() -> list[Task]:
    cancer = datasets.load_breast_cancer(as_frame=True).frame.astype({"target": str})
    digits = datasets.load_digits(as_frame=True).frame.astype({"target": str})
    return [Task.of("breast_cancer", cancer, "target"), Task.of("digits", digits, "target")]


def held_out(train: Task, test: Task, columns: frozenset[str]) -> float:
    """R² for a number, AUC for two classes, and accuracy for more."""
    kind = HistGradientBoostingClassifier if train.classes else HistGradientBoostingRegressor
    model = kind(
        max_iter=50,
        learning_rate=0.15,
        max_depth=4,
        min_samples_leaf=min(20, len(train.y) // 12),
        early_stopping=False,
    )
    used = [name for name in train.x.columns if name in columns]
    model.fit(train.x[used], train.labels)
    if train.classes and len(model.classes_) == 2:
        return roc_auc_score(test.labels, model.predict_proba(test.x[used])[:, 1])
    return model.score(test.x[used], test.labels)


def fold_scores(train: Task, test: Task) -> list[list[float]]:
    """Selectors x KS. Only the lasso needs a run of its own for each k."""
    known: dict[frozenset[str], float] = {}
    chosen = []
    for choose in SELECTORS.values():
        ranked = [] if choose is hsic_lasso else choose(train, max(KS))
        chosen.append([frozenset(ranked[:k] or choose(train, k)) for k in KS])
    for columns in {columns for row in chosen for columns in row}:
        known[columns] = held_out(train, test, columns)
    return [[known[columns] for columns in row] for row in chosen]


def compare(task: Task, options) -> None:
    repeats = max(round(options.scale * (2 if len(task.y) <= 1000 else 1)), 1)
    kind = RepeatedStratifiedKFold if task.classes else RepeatedKFold
    folds = kind(n_splits=5, n_repeats=repeats, random_state=options.seed)
    with threadpool_limits(1):
        splits = folds.split(task.x, task.labels)
        scores = np.array([fold_scores(task.rows(a), task.rows(b)) for a, b in splits])
    print(f"{task.name}, {len(scores)} folds: k = {KS}, their mean, our lead ± its standard error")
    for name, own in zip(SELECTORS, scores.swapaxes(0, 1), strict=True):
        lead = (scores[:, 0] - own).mean(axis=1)
        figures = " ".join(f"{value:.3f}" for value in (*own.mean(axis=0), own.mean()))
        margin = f"{lead.mean():+.3f} ± {lead.std(ddof=1) / len(lead) ** 0.5:.3f}"
        print(f"  {name:15} {figures}  {margin} {verdict(lead.mean() >= 0)}", flush=True)


def quality(options) -> None:
    for path in options.tables:
        compare(real_task(path), options)


def other_tables(options) -> None:
    for task in bundled_tasks():
        compare(task, options)


def wide_task(seed: int, classes: bool) -> Task:
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(5000, 500))).add_prefix("x")
    y = table.x0 + table.x1**2 + np.sin(3 * table.x2) + rng.normal(size=5000)
    return Task.of("wide", table.assign(y=(y > 1).astype(str) if classes else y), "y")


def race(task: Task, peers: dict, times_faster: float) -> None:
    table = pl.from_pandas(pd.concat([task.x, task.y], axis=1))
    ours, *theirs = best_times(lambda: covary.select(table, target="y", k=20), *peers.values())
    for name, seconds in zip(peers, theirs, strict=True):
        kind, ratio = "classes" if task.classes else "number", seconds / ours
        line = f"select, {kind}: {ours:.3f} s; {name}: {seconds:.3f} s; {ratio:.2f}x"
        print(line, verdict(ratio >= times_faster), flush=True)


def speed(options) -> None:
    for classes in (False, True):
        task = wide_task(options.seed, classes)
        race(task, mrmr_calls(task), 2)


def mrmr_calls(task: Task) -> dict:
    """Each gets its input ready made. fast-select takes only classes, so it gets deciles."""
    import fast_select
    import mrmrs

    x, y = pl.from_pandas(task.x), pl.Series("y", task.labels)
    kind = "classification" if task.classes else "regression"
    calls = {"mrmrs": lambda: mrmrs.mrmr(x, y, 20, kind)}
    if task.classes:
        deciles = (task.x.rank(pct=True) * 9.999).astype(int).to_numpy()
        calls["fast-select"] = lambda: fast_select.mRMR(20, backend="cpu").fit(deciles, task.labels)
        calls["mrmr-selection"] = lambda: mrmr_selection(task, 20)
    return calls


def lasso_speed(options) -> None:
    task = wide_task(options.seed, False)
    race(task, {"pyHSICLasso": lambda: hsic_lasso(task, 20, n_jobs=-1)}, 5)


def scores_speed(options) -> None:
    rng = np.random.default_rng(options.seed)
    x = rng.normal(size=(100_000, 100))
    y = (x[:, 0] + x[:, 1] ** 2 + rng.normal(size=len(x)) > 1).astype(int)
    ours, theirs = best_times(
        lambda: dependence_scores(x, y), lambda: mutual_info_classif(x, y, n_jobs=-1)
    )
    line = f"dependence_scores: {ours:.3f} s; mutual_info_classif: {theirs:.1f} s"
    print(f"{line}; {theirs / ours:.0f}x", verdict(theirs >= 20 * ours))


CHOICES = recovery, stop, ties, series, drivers, quality, other_tables
PARTS = {part.__name__: part for part in (*CHOICES, speed, lasso_speed, scores_speed)}

if __name__ == "__main__":
    options = arguments(__doc__, PARTS)
    for part in options.parts:
        PARTS[part](options)
