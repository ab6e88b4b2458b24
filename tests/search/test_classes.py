"""Which class is the event, and what balancing does to probabilities."""

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import unseen
from unseen.tables.positive import event_of

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=2000)
CHANCE = 1 / (1 + np.exp(3 - X))
Y = RANDOM.random(2000) < CHANCE
TABLE = pl.DataFrame({"x": X, "y": np.where(Y, "bad", "good")})


@pytest.mark.parametrize(
    ("classes", "rows", "event"),
    [
        (("no", "yes"), (10, 90), "yes"),
        (("fraud", "not fraud"), (50, 50), "fraud"),
        (("Non-smoker", "Smoker"), (10, 90), "Smoker"),
        (("bad", "good"), (10, 90), "bad"),
        (("bad", "good"), (30, 70), "good"),
        (("0", "1"), (10, 90), "1"),
        (("1", "2"), (10, 90), "2"),
    ],
)
def test_the_positive_class_is_the_event(classes, rows, event):
    assert event_of(classes, rows) == event


def test_a_lone_probability_and_a_threshold_are_of_the_last_class_unless_positive_is_given():
    study = unseen.split(TABLE, "y").select("linear", threshold=0.9)
    assert (study.status()["positive"], study.status()["probability_of"]) == ("bad", "good")
    found = study.predict(study.test_inputs)
    assert (found["prediction"] == "good").equals(found["probability_good"] >= 0.9)
    y_true = TABLE.join(study.test_inputs, "x")["y"] == "good"
    auc = study.evaluate(found["probability_good"].to_numpy())["auc"]
    assert auc.value == pytest.approx(roc_auc_score(y_true, found["probability_good"]))
    given = unseen.split(TABLE, "y", positive="bad").status()
    assert given["positive"] == given["probability_of"] == "bad"


def test_score_never_goes_by_rarity():
    assert unseen.score(TABLE["y"], 1 - CHANCE, "auc").value == pytest.approx(
        roc_auc_score(Y, CHANCE)
    )
    assert unseen.score(TABLE["y"], ["good"] * 2000, "recall").value == 1


@pytest.mark.parametrize("model", [LogisticRegression(), RandomForestClassifier(10)])
def test_probabilities_after_balancing_describe_the_population(model):
    study = unseen.run(TABLE, "y", model=model, balance="train", metric="brier", out="s")
    fresh = pl.DataFrame({"x": np.random.default_rng(1).normal(size=2000)})
    found, share = unseen.load("s").predict(fresh), Y.mean()
    assert found["probability_bad"].mean() == pytest.approx(share, rel=0.2)
    assert study.baseline["brier"].value == pytest.approx(share * (1 - share), rel=0.05)
    (baseline,) = (each for each in study.candidates if each.id == "baseline")
    assert baseline.validation.value == pytest.approx(share * (1 - share), rel=0.05)
    balanced = study.model[-1].estimator.predict(study.model[:-1].transform(fresh))
    assert found["prediction"].to_list() == balanced.tolist()
    refitted = study.predict(fresh, refit=True)["probability_bad"]
    assert refitted.mean() == pytest.approx(share, rel=0.2)
