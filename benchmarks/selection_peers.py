"""Each selector as a function from a training table to its k best columns."""

import contextlib
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import polars as pl
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

import covary


@dataclass
class Task:
    name: str
    x: pd.DataFrame  # text columns have the category type
    y: pd.Series

    @classmethod
    def of(cls, name: str, table: pd.DataFrame, target: str) -> "Task":
        texts = table.select_dtypes(exclude="number").columns
        table = table.astype(dict.fromkeys(texts, "category")).dropna(subset=target)
        return cls(name, table.drop(columns=target), table[target])

    def rows(self, rows: np.ndarray) -> "Task":
        return Task(self.name, self.x.iloc[rows], self.y.iloc[rows])

    @property
    def classes(self) -> bool:
        return self.y.dtype == "category"

    @property
    def labels(self) -> np.ndarray:
        return self.y.cat.codes.to_numpy(np.int64) if self.classes else self.y.to_numpy(float)

    @property
    def is_text(self) -> np.ndarray:
        return (self.x.dtypes == "category").to_numpy()

    @cached_property
    def codes(self) -> pd.DataFrame:
        """The peers take neither text nor gaps: levels are numbered, and gaps get the median."""
        columns = [c.cat.codes + 1 if c.dtype == "category" else c for _, c in self.x.items()]
        values = np.column_stack(columns).astype(float)
        values = np.where(np.isnan(values), np.nanmedian(values, axis=0), values)
        return pd.DataFrame(values, self.x.index, self.x.columns)

    @cached_property
    def numbers(self) -> pd.DataFrame:
        """For peers that read every column as a number, a level is its cross-fitted mean target."""
        x, texts = self.codes.copy(), self.x.columns[self.is_text]
        if len(texts):
            encoder = TargetEncoder(
                target_type="continuous", cv=KFold(5, shuffle=True, random_state=0)
            )
            x[texts] = encoder.fit_transform(x[texts], self.labels)
        return x.loc[:, np.ptp(self.codes.to_numpy(), axis=0) > 0]


def ours(task: Task, k: int) -> list[str]:
    return covary.select(pd.concat([task.x, task.y], axis=1), target=task.y.name, k=k).features


def mutual_info(task: Task, k: int) -> list[str]:
    score = mutual_info_classif if task.classes else mutual_info_regression
    scores = score(task.codes, task.labels, discrete_features=task.is_text, random_state=0)
    return list(task.x.columns[np.argsort(-scores)[:k]])


def mrmr_rust(task: Task, k: int) -> list[str]:
    import mrmrs

    kind = "classification" if task.classes else "regression"
    chosen = mrmrs.mrmr(pl.from_pandas(task.numbers), pl.Series("y", task.labels), k, kind)
    return [feature.name for feature in chosen]


def mrmr_selection(task: Task, k: int) -> list[str]:
    import mrmr

    choose = mrmr.mrmr_classif if task.classes else mrmr.mrmr_regression
    y = pd.Series(task.labels, task.x.index)
    return choose(task.numbers, y, k, n_jobs=1, show_progress=False)


def hsic_lasso(task: Task, k: int, n_jobs: int = 1) -> list[str]:
    """It may return fewer than k."""
    from pyHSICLasso import HSICLasso

    lasso = HSICLasso()
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        lasso.input(task.numbers.to_numpy(), task.labels)
        fit = lasso.classification if task.classes else lasso.regression
        # Its blocks of 20 rows are an approximation for long tables; 0 is exact.
        fit(min(k, task.numbers.shape[1] - 1), B=20 if len(task.y) > 200 else 0, n_jobs=n_jobs)
    return list(task.numbers.columns[lasso.get_index()])


SELECTORS: dict[str, Callable[[Task, int], list[str]]] = {
    "covary": ours,
    "mutual_info": mutual_info,
    "mrmrs": mrmr_rust,
    "pyHSICLasso": hsic_lasso,
}
