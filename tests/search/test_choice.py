import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import unseen
from unseen.partitioning.stored import load_parts
from unseen.scoring.choice import optimism

ON_NOISE = {
    "neighbors": (KNeighborsClassifier(), {"n_neighbors": range(1, 51)}),
    "coins": (DummyClassifier(strategy="uniform"), {"random_state": range(50)}),
}


def noise(seed, rows=200):
    random = np.random.default_rng(seed)
    return pl.DataFrame(random.normal(size=(rows, 20))).with_columns(y=random.permutation(rows) % 2)


@pytest.mark.parametrize("design", [{"sizes": "80/20", "folds": 5}, {"sizes": "50/40/10"}])
@pytest.mark.parametrize("kind", ON_NOISE)
@pytest.mark.slow
def test_on_noise_the_corrected_score_of_50_candidates_stays_at_chance(kind, design):
    studies = [
        unseen.split(noise(seed), "y", **design).select(ON_NOISE[kind], metric="accuracy")
        for seed in range(8)
    ]
    assert np.mean([each.winner.validation.value for each in studies]) > 0.54
    assert np.mean([each.corrected.value for each in studies]) == pytest.approx(0.5, abs=0.03)
    assert np.mean([c.close_to_best for each in studies for c in each.candidates]) > 0.93
    verdicts = [each.status()["learning_curve"]["more_data"] for each in studies]
    assert verdicts.count("would help") <= 1


def test_the_correction_is_that_of_resampling_the_rows():
    random = np.random.default_rng(0)
    hits = random.random((12, 400)) < np.linspace(0.6, 0.75, 12)[:, None]
    scores, on_the_rest = hits.mean(axis=1), []
    for counts in random.multinomial(400, np.full(400, 1 / 400), 4000):
        on_the_rest.append(hits[(hits @ counts).argmax(), counts == 0].mean())
    luck = optimism(scores, (hits - scores[:, None]) / 400, scores.argmax())
    assert luck > 0.01
    assert scores.max() - luck == pytest.approx(np.mean(on_the_rest), abs=0.003)


def test_a_clear_winner_needs_no_correction(houses):
    study = unseen.split(houses, "price", folds=5).select((Ridge(), {"alpha": [1, 1e9]}))
    assert study.corrected.value == study.winner.validation.value
    assert [each.close_to_best for each in study.candidates] == [True, False, False]


@pytest.mark.parametrize("metric", ["mse", lambda true, said: np.abs(true - said).max()])
def test_the_correction_of_a_loss_raises_it(metric):
    table = noise(0).with_columns(y=np.random.default_rng(5).normal(size=200))
    trees = ("tree", {"max_features": [2], "max_depth": [3], "random_state": range(20)})
    study = unseen.split(table, "y", folds=5).select(trees, metric=metric)
    assert study.corrected.value > study.winner.validation.value
    assert study.corrected.low <= study.corrected.value <= study.corrected.high


def test_two_models_differ_as_in_a_paired_t_test(houses):
    study = unseen.split(houses, "price", sizes="40/50/10")
    truth, random = study.validation["price"].to_numpy(), np.random.default_rng(0)
    shared = truth + random.normal(0, 50, len(truth))
    said = {"a": shared, "b": shared + 4 * np.sign(shared - truth) + random.normal(0, 3, 100)}
    study.select([], predictions=said, metric="mae")
    paired = stats.ttest_rel(abs(said["b"] - truth), abs(said["a"] - truth)).confidence_interval()
    best, other = study.candidates[:2]
    assert (other.difference.low, other.difference.high) == pytest.approx(paired)
    # Their own intervals overlap widely; only the pairing tells them apart.
    assert other.validation.value < best.validation.high
    assert not other.close_to_best


def test_a_difference_over_few_groups_is_less_sure():
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(20), 50)
    table = pl.DataFrame({"g": group, "x": random.normal(size=1000), "y": random.normal(size=1000)})
    widths = []
    for roles in ({"group": "g", "keep": "g"}, {"keep": "g"}):
        study = unseen.split(table, "y", sizes="40/50/10", **roles)
        truth, bias = study.validation["y"], study.validation["g"] / 10
        study.select([], predictions={"a": truth + 0.1, "b": truth + bias}, metric="mae")
        difference = next(each.difference for each in study.candidates if each.id == "b")
        widths.append(difference.high - difference.low)
    assert widths[0] > 4 * widths[1]


def test_nested_folds_equal_a_search_within_each_fold():
    table = noise(1).with_columns(y=(pl.col("column_0") + pl.col("y") > 0.5).cast(int))
    study = unseen.split(table, "y", sizes="80/20", folds=4)
    grid = {"n_neighbors": [25, 9, 3]}
    study.select((KNeighborsClassifier(), grid), metric="auc", nested=True)
    X, y, scores = study.train.drop("y").to_numpy(), study.train["y"].to_numpy(), []
    loaded = load_parts(study._store, study._manifest, ["train"])
    for fitted_on, held_out in study.folds:
        inner = [tuple(map(fitted_on.searchsorted, each)) for each in loaded.folds(fitted_on, 5)]
        search = GridSearchCV(KNeighborsClassifier(), grid, cv=inner, scoring="roc_auc")
        scores.append(search.fit(X[fitted_on], y[fitted_on]).score(X[held_out], y[held_out]))
    assert study.corrected.method.startswith("nested folds")
    assert study.corrected.value == pytest.approx(np.mean(scores))


@pytest.mark.slow
def test_nested_folds_stay_at_chance_on_noise():
    scores = [
        unseen.split(noise(seed), "y", sizes="80/20", folds=3)
        .select(ON_NOISE["neighbors"], metric="accuracy", nested=True)
        .corrected.value
        for seed in range(5)
    ]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)


def test_nested_folds_cannot_refit_entered_predictions(houses):
    study = unseen.split(houses, "price")
    with pytest.raises(unseen.UnseenError, match="trained elsewhere"):
        study.select(predictions=study.validation["price"], nested=True)


@pytest.mark.parametrize("order", [1, -1])
def test_a_tie_goes_to_the_simpler_model_in_any_order(order):
    x = np.r_[np.linspace(0, 1, 50), np.linspace(5, 6, 50)]
    study = unseen.split(pl.DataFrame({"x": x, "y": x > 3}), "y", folds=3)
    models = [RandomForestClassifier(5), DecisionTreeClassifier(), LogisticRegression()]
    assert study.select(models[::order]).winner.id == "LogisticRegression"
    for model, setting, values in [
        (DecisionTreeClassifier(), "max_depth", [2, 9, None]),
        (LogisticRegression(), "C", [0.1, 1, 10]),
        (KNeighborsClassifier(), "n_neighbors", [9, 3, 1]),
    ]:
        study.select((model, {setting: values[::order]}))
        assert {each.validation.value for each in study.candidates[:3]} == {1}
        assert study.winner.params == {setting: values[0]}


class Cheat(RegressorMixin, BaseEstimator):
    """Exact, but for the fold that holds out the largest row."""

    def __init__(self, fault="raises"):
        self.fault = fault

    def fit(self, X, y):
        self.most_ = X.max()
        return self

    def predict(self, X):
        if X.max() > self.most_ and self.fault == "raises":
            raise ValueError("too large")
        return np.where(X[:, 0] > self.most_, np.nan, X[:, 0])


@pytest.mark.parametrize("fault", ["raises", "gives no number"])
def test_one_failed_fold_bars_a_win(fault):
    table = pl.DataFrame({"x": np.arange(60.0), "y": np.arange(60.0)})
    study = unseen.split(table, "y", folds=4).select([Cheat(fault), "tree"])
    assert (study.winner.name, study.candidates[-1].status) == ("tree", "failed")


def test_an_undefined_score_bars_a_win(sales):
    never = DummyClassifier(strategy="constant", constant="no")
    study = unseen.split(sales, "dear", folds=3).select([never, "tree"], metric="precision")
    assert study.winner.name == "tree"
    assert "undefined" in next(c.reason for c in study.candidates if c.id == "DummyClassifier")


@pytest.mark.parametrize("metric", ["r2", "rmse", lambda true, said: np.mean((true - said) ** 2)])
def test_a_wild_loser_leaves_the_correction_alone(houses, metric):
    study = unseen.split(houses, "price", sizes="40/50/10")
    good = study.validation["price"].to_numpy() + np.random.default_rng(0).normal(0, 50, 100)
    wild = np.where(np.arange(100) == 7, 1e12, good)
    study.select([], predictions={"good": good, "wild": wild}, metric=metric)
    assert study.corrected.value == pytest.approx(study.winner.validation.value)
    assert callable(metric) or not study.candidates[-1].close_to_best


def test_one_validation_group_is_corrected_by_its_rows():
    scores = []
    for seed in range(8):
        table = noise(seed, 240).with_columns(g=np.arange(240) % 6)
        study = unseen.split(table, "y", group="g").select(ON_NOISE["coins"], metric="accuracy")
        assert study.validation["g"].n_unique() == 1
        scores.append(study.corrected.value)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.04)


def test_leave_one_out_does_not_rank_by_an_auc_that_runs_low():
    table = noise(0, 40).select("y", x=pl.col("column_0") + 2 * pl.col("y"))
    study, model = unseen.split(table, "y", folds=32), LogisticRegression(C=0.001)
    assert study.select(model).status()["metric"] == "brier"
    assert "run low" in study.select(model, metric="auc").winner.validation.note
