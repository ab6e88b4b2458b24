import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import unseen
from unseen.core.predictions import GroundTruth, Predictions
from unseen.scoring.metrics import BY_NAME
from unseen.scoring.thresholds import tuned
from unseen.tasks import make_task


@pytest.fixture
def rare():
    random = np.random.default_rng(0)
    is_ill = random.random(3000) < 0.06
    table = pl.DataFrame(
        {"x": random.normal(size=3000) + 1.3 * is_ill, "y": np.where(is_ill, "ill", "well")}
    )
    table.write_csv("rare.csv")
    return table


@pytest.mark.parametrize("name", ["f1", "balanced_accuracy", "accuracy"])
def test_no_threshold_beats_the_tuned_one(name):
    random = np.random.default_rng(0)
    true, weight = random.integers(0, 2, 80), random.random(80)
    odds = (0.3 * true + 0.7 * random.random(80)).round(2)
    said = Predictions(true, np.column_stack([1 - odds, odds]))
    best = tuned(
        BY_NAME[name], make_task("classification", ("0", "1"), "1"), GroundTruth(true, weight), said
    )

    def score(cut):
        return getattr(metrics, f"{name}_score")(true, odds >= cut, sample_weight=weight)

    assert score(best) == pytest.approx(max(map(score, np.unique(odds))))


def test_a_tuned_threshold_reaches_the_test_and_the_stored_model(rare, cli):
    options = "--target y --positive ill --model linear --metric f1"
    found = cli(f"run rare.csv {options} --threshold tune --json").json
    usual = cli(f"run rare.csv {options} --out usual --json").json
    assert found["threshold"] < 0.35
    assert found["test"]["f1"]["value"] > usual["test"]["f1"]["value"] + 0.1
    study = unseen.load("rare.study")
    for refit in (True, False):
        said = study.predict(rare, refit=refit)
        assert (
            (said["probability_ill"] >= found["threshold"]) == (said["prediction"] == "ill")
        ).all()
    assert list(study.model.predict(rare)) == list(said["prediction"])
    assert '"ill" from a score of' in repr(study)


def test_tuning_on_noise_does_not_lift_the_validation_score():
    scores = []
    for seed in range(15):
        random = np.random.default_rng(seed)
        table = pl.DataFrame({"x": random.normal(size=200), "y": random.permutation(200) % 2})
        study = unseen.split(table, "y", sizes="50/40/10")
        study.select(LogisticRegression(), metric="accuracy", threshold="tune")
        scores.append(study.winner.validation.value)
    assert np.mean(scores) == pytest.approx(0.5, abs=0.03)


def test_a_margin_can_be_tuned_but_is_no_probability(rare):
    study = unseen.split(rare, "y", positive="ill").select(LinearSVC(), threshold="tune")
    assert study.evaluate()["recall"].value > 0.5
    with pytest.raises(unseen.UnseenError, match="needs probabilities"):
        study.select(LinearSVC(), threshold=0.2)


def test_a_model_trained_elsewhere_keeps_its_tuned_threshold(rare):
    study = unseen.split(rare, "y", positive="ill", sizes="50/25/25")
    own = LogisticRegression().fit(study.train[["x"]], study.train["y"])
    study.select([], predictions=own.predict_proba(study.validation[["x"]]), threshold="tune")
    odds = own.predict_proba(study.test_inputs)[:, 0]
    truth = study.test_inputs.join(rare, "x", maintain_order="left")["y"] == "ill"
    expected = metrics.recall_score(truth, odds >= study.winner.threshold)
    assert study.evaluate(odds)["recall"].value == pytest.approx(expected)
    assert expected > 0.5
    assert study.evaluate(odds, threshold=0, again="all")["recall"].value == 1


def test_score_takes_a_threshold(cli):
    pl.DataFrame({"y": [0, 0, 1, 1], "p": [0.1, 0.35, 0.3, 0.9]}).write_csv("said.csv")
    found = cli("score said.csv --truth y --predicted p --threshold 0.3 --json").json["metrics"]
    assert (found["recall"]["value"], found["accuracy"]["value"]) == (1, 0.75)
    assert unseen.score([0, 1, 1], [0.1, 0.3, 0.9], "recall", threshold=0.2).value == 1
    assert "select" in cli("score said.csv --truth y --predicted p --threshold tune", status=2).err


def test_thresholds_that_make_no_sense_are_refused(rare, houses):
    with pytest.raises(unseen.UnseenError, match="two classes"):
        unseen.run(houses, "price", threshold=0.3)
    with pytest.raises(unseen.UnseenError, match="f1"):
        unseen.run(rare, "y", metric="recall", threshold="tune")
    study = unseen.split(rare, "y").select("linear")
    with pytest.raises(unseen.UnseenError, match="select"):
        study.evaluate(threshold=0.3)
    assert study.looks == 0
