import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import covary
from covary import sklearn as ours
from covary.sklearn import DependenceSelector, dependence_scores


@pytest.fixture
def mixed(rng):
    a, b, noise = rng.normal(size=(3, 400))
    level = rng.choice(["u", "v", "w"], 400)
    x = {"y": noise, "a": np.where(b > 1.5, np.nan, a), "level": level, "flat": np.ones(400)}
    return x, a + 2 * (level == "v") + b / 2


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize("k", [None, 1])
def test_scikit_learns_own_checks(k):
    check_estimator(DependenceSelector(k), on_skip=None)


def test_a_grid_search_over_k_on_text_columns(examples):
    x = pd.read_csv(examples / "german_credit.csv")
    y = x.pop("creditability")
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "category"))
    selector = DependenceSelector().set_output(transform="pandas")
    pipeline = make_pipeline(selector, HistGradientBoostingClassifier(max_iter=15, max_depth=3))
    search = GridSearchCV(pipeline, {"dependenceselector__k": [1, 5]}, cv=2, scoring="roc_auc")
    assert search.fit(x, y).best_params_ == {"dependenceselector__k": 5}


@pytest.mark.parametrize(("frame", "kind"), [(pd.DataFrame, "pandas"), (pl.DataFrame, "polars")])
def test_frames_keep_their_names_and_types(mixed, frame, kind):
    x, y = frame(mixed[0]), mixed[1]
    kept = DependenceSelector().set_output(transform=kind).fit_transform(x, y)
    assert list(kept.dtypes) == list(x[["a", "level"]].dtypes)
    assert kept.equals(x[["a", "level"]])


def test_types_go_by_name_or_position(rng):
    x = rng.integers(200, size=(4000, 3))
    y = rng.normal(size=200)[x[:, 1]] + rng.normal(size=4000)
    for key in (1, "x1"):
        steps = DependenceSelector(types={key: "categorical"}).fit(x, y).selection_.steps
        assert steps["feature"].to_list() == ["x1"] and steps["gain"][0] > 0.4


def test_scores_are_the_scans(mixed):
    x, y = mixed
    pairs = covary.scan(x | {"t": y}, target="t", missing="category", time_series=False).pairs
    known = {name: rest for name, *rest in pairs.select("x", "strength", "pvalue").rows()}
    expected = [known.get(name, [0, 1]) for name in x]
    assert np.transpose(dependence_scores(pd.DataFrame(x), y)) == pytest.approx(np.array(expected))


def test_the_numbers_of_classes_do_not_matter(rng):
    x = rng.normal(size=(300, 5))
    y = x[:, :4].argmax(axis=1)
    renamed = np.array([2, 0, 3, 1])[y]
    assert dependence_scores(x, y)[0] == pytest.approx(dependence_scores(x, renamed)[0])


def test_sparse_is_as_dense(rng, monkeypatch):
    monkeypatch.setattr(ours, "_VALUES_IN_A_PIECE", 2000)
    x = rng.random((500, 10)) * (rng.random((500, 10)) < 0.2)
    x[:, :4] = 0
    y, thin = x[:, 7] + 0.1 * rng.normal(size=500), sparse.csr_array(x)
    np.testing.assert_allclose(dependence_scores(thin, y), dependence_scores(x, y))
    for selector in (SelectKBest(dependence_scores, k=1), DependenceSelector(1)):
        assert (selector.fit_transform(thin, y) != thin[:, [7]]).nnz == 0


def test_bad_input_is_refused(rng):
    with pytest.raises(covary.InputError, match="SelectKBest"):
        DependenceSelector().fit(sparse.csc_array((100_000, 10_000)), np.zeros(100_000))
    with pytest.raises(covary.InputError, match="X has 10 rows, but y has 9"):
        dependence_scores(rng.random((10, 2)), np.arange(9))
    with pytest.raises(covary.InputError, match="constant"):
        dependence_scores(rng.random((10, 2)), np.ones(10))
