"""A metric function gets what it needs, and its value is the one that it gives by hand."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import unseen

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=300)
CHANCE = 1 / (1 + np.exp(1 - 1.5 * X))
Y = (RANDOM.random(300) < CHANCE).astype(int)


def cost(y_true, y_pred):
    return np.mean(5 * y_true * (1 - y_pred) + (1 - y_true) * y_pred)


@pytest.mark.parametrize(
    ("function", "wants_labels"),
    [
        (lambda a, b: metrics.roc_auc_score(a, b), False),
        (lambda a, b: metrics.average_precision_score(a, b), False),
        (lambda a, b: np.mean((a - b) ** 2), False),
        (lambda a, b: -np.mean(a * np.log(b) + (1 - a) * np.log(1 - b)), False),
        (lambda a, b: np.mean((b > 0.3) == a), False),
        (lambda a, y_proba: np.mean(abs(a - y_proba)), False),
        (metrics.d2_log_loss_score, False),
        (metrics.matthews_corrcoef, True),
        (partial(metrics.fbeta_score, beta=2), True),
        (lambda a, b: np.mean(a == b), True),
        (lambda a, b: np.mean(b * (1 - a) + ((b == 0) & (a == 1))), True),
        (cost, True),
    ],
)
def test_a_function_gets_labels_or_probabilities(function, wants_labels):
    found = unseen.score(Y, CHANCE, function)
    assert found.value == pytest.approx(function(Y, (CHANCE > 0.5) * 1 if wants_labels else CHANCE))
    assert ("predicted labels" if wants_labels else 'of "1"') in found.note


def test_a_function_gets_the_class_that_it_names_or_else_the_greater():
    y = np.where(Y, "fraud", "legit")
    for function in (
        lambda a, b: metrics.roc_auc_score(a, b),
        lambda a, b: metrics.roc_auc_score(a == "fraud", b),
    ):
        found = unseen.score(y, CHANCE, function, positive="fraud")
        assert found.value == pytest.approx(metrics.roc_auc_score(Y, CHANCE))


def test_a_function_of_many_classes_gets_a_column_for_each():
    chances, y = RANDOM.dirichlet([1, 1, 1], 90), np.array(["b", "C", "a"] * 30)
    found = unseen.score(y, chances, metrics.d2_log_loss_score)
    assert found.value == pytest.approx(metrics.d2_log_loss_score(y, chances))


@pytest.mark.parametrize(
    ("scorer", "sign"),
    [
        (metrics.make_scorer(metrics.d2_log_loss_score, response_method="predict_proba"), 1),
        (metrics.make_scorer(metrics.fbeta_score, beta=2), 1),
        (metrics.make_scorer(cost, greater_is_better=False), -1),
        (metrics.get_scorer("neg_log_loss"), -1),
    ],
)
def test_a_scorer_gives_its_own_value_with_the_plain_sign(scorer, sign):
    table = pl.DataFrame({"x": X, "y": Y})
    study = unseen.split(table, "y").select([LogisticRegression(), GaussianNB()], metric=scorer)
    inputs, y_true = study.test_inputs, table.join(study.test_inputs, "x")["y"]
    assert next(iter(study.evaluate().values())).value == pytest.approx(
        sign * scorer(study.model, inputs, y_true.to_numpy())
    )
    scores = [sign * each.validation.value for each in study.candidates]
    assert scores == sorted(scores, reverse=True)


def test_a_selection_by_a_function_is_that_by_its_name_and_says_what_it_got():
    study = unseen.split(pl.DataFrame({"x": X, "y": Y}), "y")
    by_name = {
        each.id: each.validation.value for each in study.select("tree", metric="auc").candidates
    }
    study.select("tree", metric=lambda a, b: metrics.roc_auc_score(a, b))
    assert {each.id: each.validation.value for each in study.candidates} == pytest.approx(by_name)
    assert "it was given the probability" in repr(study)


def test_a_scorer_keeps_its_own_positive_label():
    y_true, y_pred = Y + 1, (CHANCE > 0.5) + 1
    found = unseen.score(y_true, y_pred, metrics.make_scorer(metrics.recall_score))
    assert found.value == pytest.approx(metrics.recall_score(y_true, y_pred))
