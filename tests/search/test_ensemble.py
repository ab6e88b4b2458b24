import numpy as np
import polars as pl
import pytest
from scipy.stats import uniform
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import unseen
from unseen.core.predictions import GroundTruth, Predictions
from unseen.core.results import CandidateResult
from unseen.models.dataset import Dataset
from unseen.scoring.metrics import BY_NAME
from unseen.search.blending import Blender
from unseen.search.held_out import HeldOut
from unseen.search.judging import judged_all, winner
from unseen.store.journal import Outcome
from unseen.tasks import make_task

PAIR = ["linear", "tree", "ensemble"]


def mixed(rows=500, seed=0):
    """A slope over many columns, which suits a linear model, and a corner, which suits a tree."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 8))
    y = X[:, 2:].sum(axis=1) + 7 * ((X[:, 0] > 0) == (X[:, 1] > 0.5)) + random.normal(size=rows)
    return pl.DataFrame(X).with_columns(y=y)


def by_id(study):
    return {each.id: each for each in study.candidates}


def blender(y_true, y_pred):
    rows, task = np.arange(len(y_true)), make_task("regression")
    keys = rows.astype(np.uint64)
    data = Dataset(pl.DataFrame(), GroundTruth(y_true), keys, keys, task, np.empty(0))
    held = HeldOut(BY_NAME["mse"], data, [(rows[:1], each) for each in np.split(rows, 5)])
    given = {name: Predictions(each) for name, each in y_pred.items()}
    return Blender(given, {name: (name, "") for name in given}, held), given


def test_weights_are_near_the_inverse_variances_of_independent_errors():
    a, b, c = np.random.default_rng(0).normal(size=(3, 5000))
    weights = blender(np.zeros(5000), {"a": a, "b": 3**0.5 * b, "c": 30 * c})[0].weights()
    assert weights == {"a": 0.75, "b": 0.25}


def test_no_rows_own_target_moves_the_weights_that_predict_it():
    y_true, *y_pred = np.random.default_rng(0).normal(size=(7, 100))
    named = dict(zip("abcdef", y_pred, strict=True))
    changed = np.append(y_pred[0][:20] * 50, y_true[20:])
    before, after = (
        made.cross_fitted(given).values
        for made, given in (blender(y, named) for y in (y_true, changed))
    )
    assert (before[:20] == after[:20]).all()
    assert (before[20:] != after[20:]).any()


def test_it_wins_is_the_mean_of_its_refitted_members_and_predicts_when_loaded(cli):
    mixed().write_csv("mixed.csv")
    shown = cli("run mixed.csv --target y --model linear --model tree --model ensemble").out
    study = unseen.load("mixed.study")
    members, model = study.winner.members, study.model[-1]
    assert study.winner.id == "ensemble"
    assert {by_id(study)[name].name for name in members} == {"linear", "tree"}
    assert sum(members.values()) == pytest.approx(1)
    assert all(f"{weight:.0%} {name}" in shown for name, weight in members.items())

    train, new = (study.model[0].transform(each) for each in (study.train, study.test_inputs))
    name = next(name for name in members if name.startswith("linear"))
    again = clone(model.members_[name]).fit(train, study.train["y"].to_numpy())
    assert again.predict(new) == pytest.approx(model.members_[name].predict(new))
    mean = sum(weight * model.members_[name].predict(new) for name, weight in members.items())
    assert study.predict(study.test_inputs)["prediction"].to_numpy() == pytest.approx(mean)
    assert len(study.predict(study.test_inputs, refit=True)) == len(new)


def test_named_models_get_no_ensemble_unless_it_is_named():
    study = unseen.split(mixed(200), "y")
    assert "ensemble" not in by_id(study.select(PAIR[:2]))
    assert "ensemble" in by_id(study.select(PAIR))
    assert not study.select({"ensemble": Ridge()}).winner.members
    with pytest.raises(unseen.UnseenError, match="has no settings"):
        study.select(("ensemble", {"size": [3]}))


def test_a_single_model_wins_where_the_ensemble_adds_nothing():
    random = np.random.default_rng(0)
    table = {"x": (x := random.normal(size=400)), "y": x + random.normal(0, 0.1, 400)}
    study = unseen.split(table, "y", folds=5).select(PAIR)
    assert study.winner.name == "linear"
    assert study.candidates[0].id == study.winner.id


def test_a_model_trained_elsewhere_keeps_a_name_that_a_default_has():
    study = unseen.split(mixed(200), "y")
    study.select(predictions={"lightgbm": study.validation["y"] + 0.01})
    assert (study.winner.id, study.winner.source) == ("lightgbm", "predictions")


@pytest.mark.parametrize(
    "design",
    [{"group": "site"}, {"time": "@row"}, {"weight": "w"}, {"nested": True, "folds": 3}],
    ids=str,
)
def test_it_follows_each_design_with_own_estimators_as_members(design):
    table = mixed().with_columns(site=np.arange(500) % 40, w=1.0 + np.arange(500) % 3)
    models = [Ridge(), DecisionTreeRegressor(max_depth=4), "ensemble"]
    study = unseen.run(table, "y", model=models, out="s", feature=table.columns[:8], **design)
    assert (study.winner.id, study.winner.source) == ("ensemble", "estimator")
    assert unseen.load("s").predict(table)["prediction"].equals(study.predict(table)["prediction"])


@pytest.mark.parametrize("target", ["two", "three", ["two", "other"]], ids=str)
def test_probabilities_blend_for_each_kind_of_class(target):
    y = pl.col("y")
    table = mixed().with_columns(two=y > 3, other=y > 5, three=(y > 1).cast(int) + (y > 6))
    study = unseen.split(table, target, feature=table.columns[:8], folds=3, no_infer=True)
    study.select(PAIR, metric="brier")
    assert study.winner.id == "ensemble"
    said = study.predict(table).select(pl.selectors.starts_with("probability")).to_numpy()
    assert said == pytest.approx(study.model.predict_proba(table))


def test_many_classes_are_ranked_by_log_loss_only_where_models_are_blended():
    table = mixed(200).with_columns((pl.col("y") > 1).cast(int) + (pl.col("y") > 6))
    study = unseen.split(table, "y")
    assert [study.select(m).status()["metric"] for m in (PAIR, "tree")] == ["log_loss", "accuracy"]


def test_the_defaults_drop_what_cannot_help_and_boost_for_as_long_as_it_pays():
    random = np.random.default_rng(0)
    X = random.uniform(size=(500, 3))
    y = np.sign(np.sin(20 * X[:, 0])) * np.sign(X[:, 1] - 0.5) + random.normal(0, 0.05, 500)
    study = unseen.split(pl.DataFrame(X).with_columns(y=y), "y", folds=5).select()
    status = {each.name: each.status for each in study.candidates}
    assert (status["linear"], status["ensemble"]) == ("dropped", "ok")
    assert max(each.params.get("n_estimators", 0) for each in study.candidates) > 120
    dropped = by_id(study)["linear-1"]
    assert [each is None for each in dropped.folds] == [True] * 3 + [False] * 2
    assert dropped.validation.value == pytest.approx(0, abs=0.25)
    assert "dropped" in repr(study)


def test_a_users_grid_is_tried_on_every_fold_even_with_a_budget():
    study = unseen.split(mixed(), "y", folds=5)
    study.select(
        {"ridge": (Ridge(), {"alpha": [1, 1e9], "fit_intercept": [True, False]})}, trials=9
    )
    assert [each.status for each in study.candidates] == ["ok"] * 5


def test_trials_are_the_same_for_any_number_of_jobs_and_crowd_round_the_leader():
    space = Ridge(), {"alpha": uniform(0, 1e4)}
    study = unseen.split(mixed(), "y", folds=5)
    first, again = (
        [
            each["params"]
            for each in study.select(space, trials=40, jobs=jobs).status()["candidates"][1:]
        ]
        for jobs in (1, 2)
    )
    assert first == again
    # At random, a quarter would be so low.
    assert np.mean([each["alpha"] < 2500 for each in first[10:]]) > 0.45


@pytest.mark.slow
@pytest.mark.parametrize("budget", [{}, {"seconds": 2.5}], ids=str)
def test_on_noise_the_corrected_score_stays_at_chance(budget):
    raw, corrected = [], []
    for seed in range(12):
        random = np.random.default_rng(seed)
        table = pl.DataFrame(random.normal(size=(250, 6))).with_columns(y=np.arange(250) % 2)
        study = unseen.split(table, "y", folds=5, no_infer=True).select(**budget)
        raw.append(study.winner.validation.value)
        corrected.append(study.corrected.value)
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.022)
    assert np.mean(raw) > np.mean(corrected) + 0.02


@pytest.mark.parametrize(("name", "wins"), [("guess", "ensemble"), ("linear", "linear 0")])
def test_the_luckiest_of_many_loses_to_the_ensemble_unless_it_can_be_read(name, wins):
    random = np.random.default_rng(0)
    errors = random.normal(size=(30, 200))
    errors = errors[np.argsort((errors**2).mean(axis=1))]
    held = blender(np.zeros(200), {"any": errors[0]})[0]._held

    def judged(id, name, y_pred, **more):
        blank = CandidateResult(id, name, {}, "ok", "built-in", **more)
        fits = [Outcome(each) for each in held.by_fold(Predictions(y_pred))]
        return judged_all([blank], {id: fits}, held, None)[0]

    singles = [judged(f"{name} {at}", name, each) for at, each in enumerate(errors)]
    ensemble = judged("ensemble", "ensemble", errors[0] * 1.01, members={"a": 0.5, "b": 0.5})
    assert winner([*singles, ensemble], held).result.id == wins


def test_one_validation_group_allows_no_ensemble():
    table = mixed(300).with_columns(site=np.arange(300) % 10)
    assert "ensemble" not in by_id(unseen.split(table, "y", group="site").select(PAIR))
