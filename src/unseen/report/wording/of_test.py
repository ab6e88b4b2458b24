"""Words for the metrics, the test scores and the looks."""

from unseen.core.errors import listed
from unseen.core.estimate import figure
from unseen.core.manifest import Manifest
from unseen.core.results import Evaluation
from unseen.report.view import View
from unseen.report.wording.of_selection import fold_scores, without_suspects
from unseen.report.wording.of_split import has_open_error, new_means

_METRICS = {
    "r2": (
        "R²",
        "is the share of the target's variation that is explained: 1 is all, and 0 none",
    ),
    "rmse": (
        "RMSE",
        "is the usual size of an error, in the target's units, with large errors counting more",
    ),
    "mae": ("MAE", "is the mean size of an error, in the target's units"),
    "mse": ("MSE", "is the mean of the squared errors, so lower is better"),
    "auc": (
        "AUC",
        "is the chance that a row of a class outranks one of another: 0.5 is guessing",
    ),
    "f1": ("F1", "is high only where few are missed and few alarms are false: 1 is perfect"),
    "accuracy": ("accuracy", "is the share of rows that are predicted rightly"),
    "error_rate": ("error rate", "is the share of rows that are predicted wrongly"),
    "balanced_accuracy": (
        "balanced accuracy",
        "is the share of each class that is found, averaged over the classes",
    ),
    "precision": ("precision", "is the share of the rows predicted to be of a class that are"),
    "recall": ("recall", "is the share of a class's rows that are found"),
    "average_precision": ("average precision", "is the precision, averaged over all thresholds"),
    "log_loss": ("log loss", "is low where the true class was given a high probability"),
    "brier": ("Brier score", "is the squared error of the probabilities, so lower is better"),
}


NAIVE_FORECASTS = {
    "series mean": "the mean",
    "last value": "the last known value",
    "seasonal": "the last known value in the same season",
}


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, (metric,))[0]


def meaning(metric: str) -> str:
    if metric not in _METRICS:
        return ""
    name, means = _METRICS[metric]
    return f"{name[0].upper()}{name[1:]} {means}."


def baseline(manifest: Manifest, metric: str) -> str:
    if naive := NAIVE_FORECASTS.get(manifest.baseline_name or ""):
        return naive + (f" of each {listed(series)}" if (series := manifest.roles.series) else "")
    if metric in ("auc", "average_precision", "log_loss", "brier"):
        return "each class's share of the training rows"
    kind = manifest.task and manifest.task.kind
    by_kind = {"regression": "the mean", "multilabel": "each label's commoner answer"}
    return by_kind.get(str(kind), "the commonest class")


def outsider(manifest: Manifest) -> str | None:
    """The name of the tested model, if it was trained elsewhere and is not the winner."""
    selection, evaluation = manifest.selection, manifest.evaluation
    is_winner = selection and evaluation and evaluation.model == selection.winner
    return evaluation.model if evaluation and not is_winner else None


def as_fitted(manifest: Manifest) -> str:
    """Empty unless an upgrade has put another model in the place of the tested one."""
    upgrade = manifest.selection and manifest.selection.upgrade
    is_replaced = manifest.tested_an_earlier_model
    return f" as fitted under scikit-learn {upgrade.earlier}" if upgrade and is_replaced else ""


def headline(manifest: Manifest) -> tuple[str, str, str]:
    """One sentence, in three pieces; the middle one is the score."""
    assert manifest.evaluation is not None
    metric, score = next(iter(manifest.evaluation.test.items()))
    plain, name = figure(manifest.evaluation.baseline[metric].value), outsider(manifest)
    after = f", against {plain} for a baseline that always predicts {baseline(manifest, metric)}."
    who = "the model that was trained elsewhere" if name else "the model"
    who += as_fitted(manifest)
    rows = new_means(manifest)
    if has_open_error(manifest):
        rows, after = "the test rows", f"{after} A check has failed, so new data may score lower."
    after = f"{after} {without_suspects(manifest)}".rstrip()
    return f"On {rows}, {who} has", f"{metric_name(metric)} {score}", after


def untested(view: View) -> str:
    manifest = view.manifest
    if not manifest.task:
        return "The study has no target. Split the data with --target to predict one."
    step = "Evaluate the winner" if manifest.selection else "Select a model, and evaluate it"
    if view.looks:
        return f"This model has not been tested, but another was. {step} with --again REASON."
    return f"The test set is still sealed. {step} to get its score."


def in_time(manifest: Manifest) -> str:
    """Empty unless the test set is a later period."""
    if not manifest.roles.holdout.times:
        return ""
    selection, text = (
        manifest.selection,
        "The interval describes the test period, and is no forecast.",
    )
    if selection and any(score is not None for score in selection.walk_forward):
        text += (
            f" Walk-forward {selection.metric} before it: {fold_scores(selection.walk_forward)}."
        )
    return text


def look(view: View, evaluation: Evaluation) -> str:
    count = len(view.looks)
    if count == 1:
        return "the study's only look"
    if evaluation.look < count:
        return f"look {evaluation.look} of {count}, as it was shown then"
    return f"look {count} of {count}; the intervals are widened to hold for them all"


def earlier_looks(view: View) -> list[str]:
    return [
        f"Look {each.number}: {each.model}, {each.at[:10]}"
        + (f", against {each.rival}" if each.rival and not each.took_its_rival_later else "")
        + (f", because: {each.reason}" if each.reason else "")
        + "".join(f"; then --{later.kind} {later.value}" for later in each.added)
        for each in view.looks
    ]
