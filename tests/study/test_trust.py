"""Intervals, calibration, promised thresholds and drift."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss, precision_score, recall_score
from sklearn.tree import DecisionTreeClassifier

import unseen


def numbers(rows, seed=0, people=None):
    """The noise grows with `wild`. A person adds an effect that no feature shows."""
    random = np.random.default_rng(seed)
    x, wild = random.normal(size=rows), random.uniform(0.2, 3, rows)
    person = random.integers(0, people or rows, rows)
    effect = random.normal(size=people)[person] * 2 if people else 0
    table = {"x": x, "wild": wild, "kind": random.choice(["flat", "house", "barn"], rows)}
    y = 5 * x + (table["kind"] == "barn") * 4 + wild * random.normal(size=rows) + effect
    return pl.DataFrame(
        table | {"y": y} | ({"person": person, "age": person * 7 % 61} if people else {})
    )


def labels(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 3))
    is_yes = 2 * X[:, 0] + X[:, 1] + random.logistic(size=rows) > 1
    return pl.DataFrame(X).with_columns(y=np.where(is_yes, "yes", "no"))


@pytest.mark.parametrize("people", [None, 150])
def test_intervals_hold_their_share_and_are_wider_where_the_noise_is(people):
    group = "person" if people else None
    study = unseen.split(numbers(2000, 0, people), "y", group=group, folds=5).select("linear")
    said = study.predict(numbers(6000, 1, people and 3000), interval=0.9)
    said = said.with_columns(
        holds=pl.col("y").is_between("prediction_low", "prediction_high"),
        width=pl.col("prediction_high") - pl.col("prediction_low"),
    )
    assert said["holds"].mean() == pytest.approx(0.9, abs=0.03)
    calm, wild = said.filter(pl.col("wild") < 0.8), said.filter(pl.col("wild") > 2.4)
    assert wild["width"].mean() > (1.1 if people else 2) * calm["width"].mean()
    assert wild["holds"].mean() > 0.83


def test_an_interval_is_the_same_in_any_batch_and_replaces_its_own_file(houses, sales, cli):
    cli("run houses.csv --target price --model linear")
    houses.head(1).write_csv("one.csv")
    for name in ("houses", "houses", "one"):
        cli(f"predict houses.study {name}.csv --interval 80% --out {name}-said.csv")
    many, one = (pl.read_csv(f"{name}-said.csv")["prediction_low"][0] for name in ("houses", "one"))
    assert many == pytest.approx(one)
    assert (
        "such as 0.9" in cli("predict houses.study one.csv --interval 90 --out x.csv", status=2).err
    )
    assert (
        "too few" in cli("predict houses.study one.csv --interval 0.999 --out x.csv", status=2).err
    )
    with pytest.raises(unseen.UnseenError, match="numeric target"):
        unseen.run(sales, "dear", model="tree").predict(sales, interval=0.9)


@pytest.mark.parametrize("threshold", [None, 0.3])
def test_an_overconfident_winner_is_calibrated_and_keeps_its_order(threshold):
    study = unseen.split(labels(1500), "y", folds=5, out="s")
    study.select(("tree", {"max_depth": [12]}), threshold=threshold)
    model, new = unseen.load("s").model, labels(3000, 1)
    raw = model[-1].predict_proba(model[:-1].transform(new))[:, 1]
    said = study.predict(new)
    calibrated = said["probability_yes"].to_numpy()
    assert log_loss(new["y"], calibrated) < 0.7 * log_loss(new["y"], raw)
    assert (
        np.unique(raw, return_inverse=True)[1] == np.unique(calibrated, return_inverse=True)[1]
    ).all()
    assert model[:].predict_proba(new)[:, 1] == pytest.approx(calibrated)
    assert ((said["prediction"] == "yes") == (calibrated >= (threshold or 0.5))).all()
    assert (model.predict(new) == said["prediction"].to_numpy()).all()
    assert threshold or type(model[-1]) is DecisionTreeClassifier


def test_a_true_model_and_a_users_own_are_left_as_they_are():
    study = unseen.split(labels(1500), "y", folds=5)
    assert study.select("linear").winner.calibration is None
    assert study.select(DecisionTreeClassifier()).winner.calibration is None


@pytest.mark.parametrize(
    ("rule", "metric", "least", "other"),
    [
        ("precision>=0.85", precision_score, 0.85, recall_score),
        ("recall>=0.8", recall_score, 0.8, precision_score),
    ],
    ids=["precision", "recall"],
)
@pytest.mark.parametrize("positive", ["yes", "no"])
def test_a_promised_threshold_holds_on_new_rows_and_is_not_timid(
    rule, metric, least, other, positive
):
    new, kept = labels(20_000, 99), []
    for seed in range(3):
        study = unseen.split(labels(1500, seed), "y", sizes="45/45/10", positive=positive)
        said = study.select(("linear", {"alpha": [1]}), threshold=rule).predict(new)["prediction"]
        kept.append(metric(new["y"] == positive, said == positive))
    assert least < np.median(kept) < least + 0.09


def test_a_rule_is_about_the_positive_class_where_a_threshold_is_of_the_other():
    renamed = pl.col("y").replace({"yes": "fraud", "no": "not fraud"})
    study = unseen.split(labels(3000).with_columns(renamed), "y", sizes="40/40/20")
    assert study.status()["probability_of"] != study.status()["positive"]
    assert study.select("linear", threshold="recall>=0.9").evaluate()["recall"].high > 0.9
    assert study.test["precision"].value > 0.5


def test_a_promise_out_of_reach_is_refused_with_one_that_is_not():
    study = unseen.split(labels(400), "y", folds=3)
    with pytest.raises(unseen.UnseenError, match="support is precision>=") as refusal:
        study.select("linear", threshold="precision>=0.999")
    offered = refusal.value.message.split("support is ")[1].split(",")[0]
    assert study.select("linear", threshold=offered).winner.threshold > 0.5


@pytest.fixture
def stored():
    return unseen.split(numbers(1500), "y", out="s").select("linear")


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (pl.lit(None).alias("x"), "is missing in 100%"),
        (pl.col("wild") * 10.76, "outside the training range"),
        (pl.col("x") + 1, "is at most"),
        (pl.col("kind").replace("barn", "Scheune"), '"Scheune"'),
    ],
    ids=["empty", "unit", "shift", "spelling"],
)
def test_predict_names_the_column_that_drifted(stored, cli, change, told):
    numbers(200, 1).with_columns(change).write_csv("new.csv")
    assert told in cli("predict s new.csv --out a.csv").err
    (found,) = cli("predict s new.csv --out a.csv --json --fail-on warning", status=1).json[
        "findings"
    ]
    assert (found["code"], found["columns"]) == ("drift", [change.meta.output_name()])
    assert len(pl.read_csv("a.csv")) == 200


def test_the_column_that_matters_most_comes_first_also_without_a_stored_profile(stored):
    Path("s/profile.json").unlink()
    study = unseen.load("s")
    study.predict(numbers(200, 1).with_columns(wild=None, x=None))
    assert study.drift[0].columns == ("x", "wild")
    study.predict(numbers(200, 1).with_columns(pl.col("kind").str.to_uppercase()))
    assert study.drift == ()


@pytest.mark.parametrize("rows", [1, 8, 100, 20_000])
def test_rows_like_the_training_rows_seldom_raise_an_alarm(stored, rows):
    alarms = 0
    for seed in range(1, 41 if rows < 1000 else 4):
        stored.predict(numbers(rows, seed))
        alarms += bool(stored.drift)
    assert alarms <= 1


def test_one_new_persons_rows_and_later_times_are_no_drift():
    table = numbers(1500, 0, 50)
    study = unseen.split(table, "y", group="person").select("linear")
    study.predict(numbers(30, 1).with_columns(age=3))
    assert study.drift == ()
    study = unseen.split(table.with_row_index("day"), "y", time="day").select("linear")
    study.predict(table.with_row_index("day", 5000))
    assert study.drift == ()


def test_audit_makes_the_same_check_on_test_rows_with_no_target():
    def found(test):
        audit = unseen.audit(train=numbers(1000), test=test.drop("y"), target="y")
        return next(each for each in audit.findings if each.code == "drift")

    assert found(numbers(300, 1)).status == "passed"
    assert found(numbers(300, 1).with_columns(pl.col("wild") * 10.76)).columns == ("wild",)


def test_in_time_a_season_is_no_drift_but_another_unit_is():
    def weather(days):
        noise = np.random.default_rng(days[0]).normal(0, 2, (2, len(days)))
        degrees = 12 + 14 * np.sin(days / 365 * 2 * np.pi) + noise[0]
        return pl.DataFrame({"day": days, "degrees": degrees, "y": degrees + noise[1]})

    study = unseen.split(weather(np.arange(1500)), "y", time="day").select("linear")
    for start in range(1500, 1860, 60):
        study.predict(weather(np.arange(start, start + 60)))
        assert study.drift == ()
    for changed in (pl.col("degrees") * 1.8 + 32, pl.col("degrees") / 10):
        study.predict(weather(np.arange(1500, 1800)).with_columns(changed))
        assert study.drift[0].columns == ("degrees",)


def test_a_huge_feature_and_an_empty_target_column_are_no_fault(stored):
    said = stored.predict(numbers(5, 1).with_columns(wild=1e39), interval=0.9)
    assert said["prediction_high"].is_finite().all()
    audit = unseen.audit(train=numbers(500), test=numbers(200, 1).with_columns(y=None), target="y")
    assert not audit.fails_at("warning")
