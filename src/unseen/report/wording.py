"""The sentences that the terminal and the report share."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from unseen.core.errors import counted, listed
from unseen.core.estimate import figure
from unseen.core.finding import Finding
from unseen.core.manifest import Manifest
from unseen.core.results import BASELINE, CandidateResult, Evaluation, Selection
from unseen.core.roles import ROW_ORDER, Roles, Task
from unseen.report.view import View

VERDICTS = {
    "underfits": "It scores poorly even on its training rows: try a richer model or more features.",
    "overfits": "It scores much better on its training rows than on others: believe the others.",
    "fits": "It scores about as well on other rows as on its training rows.",
}
MORE_DATA = {
    "would help": "More rows would help: it scores clearly worse when fitted on half of them.",
    "might help": "More rows might help: the scores are too noisy to tell.",
    "would hardly help": "More rows would hardly help: half of them already score as well.",
}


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
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")


def printable(text: str) -> str:
    """Users' text without the characters that a terminal would obey, or that XML forbids."""
    return _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def value(cell: object) -> str:
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, float):
        is_whole = (cell % 1 == 0 or abs(cell) >= 1e5) and abs(cell) < 1e15
        return f"{cell:.0f}" if is_whole else f"{cell:.5g}"
    return "empty" if cell is None else str(cell)


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, (metric,))[0]


def meaning(metric: str) -> str:
    if metric not in _METRICS:
        return ""
    name, means = _METRICS[metric]
    return f"{name[0].upper()}{name[1:]} {means}."


def title(manifest: Manifest) -> str:
    if manifest.task and manifest.data.format.folders:
        return f"Classifying {manifest.data.name}"
    targets = manifest.roles.target
    what = counted(len(targets), "label") if targets[2:] else " and ".join(targets)
    return f"Predicting {what}" if targets else f"The split of {manifest.data.name}"


def baseline(manifest: Manifest, metric: str) -> str:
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


def has_open_error(manifest: Manifest) -> bool:
    return any(each.fails_at("error") for each in manifest.all_findings)


def headline(manifest: Manifest) -> tuple[str, str, str]:
    """One sentence, in three pieces; the middle one is the score."""
    assert manifest.evaluation is not None
    metric, score = next(iter(manifest.evaluation.test.items()))
    plain, name = figure(manifest.evaluation.baseline[metric].value), outsider(manifest)
    after = f", against {plain} for a baseline that always predicts {baseline(manifest, metric)}."
    who = "the model that was trained elsewhere" if name else "the model"
    rows = new_means(manifest)
    if has_open_error(manifest):
        rows, after = "the test rows", f"{after} A check has failed, so new data may score lower."
    return f"On {rows}, {who} has", f"{metric_name(metric)} {score}", after


def untested(view: View) -> str:
    manifest = view.manifest
    if not manifest.task:
        return "The study has no target. Split the data with --target to predict one."
    step = "Evaluate the winner" if manifest.selection else "Select a model, and evaluate it"
    if view.looks:
        return f"This model has not been tested, but another was. {step} with --again REASON."
    return f"The test set is still sealed. {step} to get its score."


def tally(manifest: Manifest) -> str:
    labels = Counter(map(label, manifest.all_findings))
    faults = [counted(labels[kind], kind.lower()) for kind in ("Error", "Warning") if labels[kind]]
    faults += [f"{counted(labels['Crashed'], 'check')} that crashed"] * bool(labels["Crashed"])
    start = f"Still open: {' and '.join(faults)}." if faults else "No error or warning is open."
    rest = [
        f"{labels[kind]} {kind.lower()}"
        for kind in ("Passed", "Handled", "Skipped")
        if labels[kind]
    ]
    return start + (f" Of the checks, {', '.join(rest)}." if rest else "")


def each_at_its_best(ranked: Sequence[CandidateResult]) -> list[CandidateResult]:
    """Each model once; but of just one model, all of its settings."""
    if len({each.name for each in ranked} - {BASELINE}) < 2:
        return list(ranked)
    best = {(each.name, each.status): each.id for each in reversed(ranked)}
    return [each for each in ranked if each.id in best.values()]


def data(manifest: Manifest) -> str:
    rows, columns = sum(manifest.parts.values()), len(manifest.data.columns)
    columns += sum(each.wide - 1 for each in manifest.data.columns if each.wide)
    if manifest.data.format.folders:
        return f"{manifest.data.name}: {counted(rows, 'image')}"
    return f"{manifest.data.name}: {counted(rows, 'row')}, {counted(columns, 'column')}"


def task(task: Task) -> str:
    if task.kind == "regression":
        return "regression"
    if task.kind == "multilabel":
        return f"multi-label classification, {counted(len(task.classes), 'label')}"
    if task.positive is not None:
        return f"classification of {listed(task.classes)}; {listed([task.positive])} is positive"
    return f"classification of {listed(task.classes, 4)}"


def target(manifest: Manifest) -> str:
    if manifest.task is None:
        return "none"
    return f"{', '.join(manifest.roles.target)}: {task(manifest.task)}"


def features(manifest: Manifest) -> str:
    roles = manifest.roles
    used = set(roles.features)
    kinds = Counter[str](column.kind for column in manifest.data.columns if column.name in used)
    names = {
        "number": "numeric",
        "text": "category or text",
        "date": "date",
        "image": "image",
        "sparse": "sparse",
    }
    described = ", ".join(f"{kinds[kind]:,} {name}" for kind, name in names.items() if kinds[kind])
    if len(used) <= 3:
        described = ", ".join(roles.features) or "none"
    if image := manifest.data.image:
        described += f"; pictures by {image.embedding or 'their edges, colours and layout'}"
    return described + (f"; not {listed(roles.dropped, 3)}" if roles.dropped else "")


def parts(manifest: Manifest) -> str:
    return ", ".join(f"{part} {count:,}" for part, count in manifest.parts.items() if count)


def design(manifest: Manifest) -> str:
    roles, design = manifest.roles, manifest.design
    if roles.part:
        words = [f'as recorded in "{roles.part}"']
    elif roles.time:
        words = [
            "in the file's order"
            if roles.time == ROW_ORDER
            else f"in order of {listed(roles.times)}"
        ]
    else:
        words = ["shuffled"]
    if design.gap:
        words.append(f"with a gap of {design.gap}")
    if roles.group and not roles.part:
        words.append(f"keeping each {_group(roles)} together")
    if roles.block:
        words.append(f"in blocks of {roles.block:,} rows")
    if roles.stratify:
        words.append(f"stratified by {listed(roles.stratify, 2)}")
    if design.balance == "train":
        words.append("classes made equal for fitting")
    if design.balance == "all":
        words.append("classes made equal in every part")
    if roles.weight:
        words.append(f'weighted by "{roles.weight}"')
    return ", ".join([*words, f"seed {design.seed}"])


def label(finding: Finding) -> str:
    by_status = {"fixed": "Handled", "failed": finding.severity.title()}
    return by_status.get(finding.status, finding.status.title())


def new_means(manifest: Manifest) -> str:
    roles = manifest.roles
    noun = "images" if manifest.data.format.folders else "rows"
    rows = f"{noun} of a new {_group(roles)}" if roles.group else f"new {noun}"
    if manifest.design.balance == "all":
        rows += " with equal classes"
    if roles.block:
        return "new stretches of rows from the same source"
    if roles.time:
        return f"later {rows.removeprefix('new ')}"
    return f"{rows} from the same source"


def _group(roles: Roles) -> str:
    if roles.pattern:
        return f"match of {listed([roles.pattern])}"
    return listed(roles.group) + (" prefix" if roles.by_prefix else "")


def price(manifest: Manifest) -> str:
    """Empty unless the design differs from a random split."""
    selection = manifest.selection
    if not (selection and selection.random_split and selection.corrected):
        return ""
    rows = new_means(manifest).removesuffix(" from the same source")
    claimed, honest = figure(selection.random_split.value), figure(selection.corrected.value)
    claim = f"A random split would have claimed {selection.metric} {claimed}"
    return f"{claim}; on {rows}, expect {honest}."


def chosen_on(manifest: Manifest) -> str:
    assert manifest.selection is not None
    if folds := len(manifest.selection.best.folds):
        return f"{folds} {'walk-forward ' if manifest.roles.time else ''}folds of the training rows"
    return f"the {counted(manifest.parts['validation'], 'validation row')}"


def setting(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def settings(candidate: CandidateResult, among: Sequence[CandidateResult] = ()) -> str:
    """Without the settings that its model has in every one of several candidates `among`."""
    kin = [each.params for each in among if each.name == candidate.name]
    return ", ".join(
        f"{name}={setting(value)}"
        for name, value in candidate.params.items()
        if len(kin) < 2 or any(name not in each or each[name] != value for each in kin)
    )


def against_best(candidate: CandidateResult, selection: Selection) -> str:
    if candidate.id == selection.winner or candidate.close_to_best is None:
        return ""
    return "can't tell" if candidate.close_to_best else "worse"


def expected(selection: Selection) -> str:
    """The corrected score; empty for a study that was stored without one."""
    score = selection.corrected
    if score is None:
        return ""
    how = "by nested folds" if score.method.startswith("nested") else "corrected for being chosen"
    return f"{score}, {how}"


def threshold(manifest: Manifest) -> str:
    assert manifest.selection is not None and manifest.task is not None
    cut = manifest.selection.best.threshold
    return (
        "" if cut is None else f"{listed([manifest.task.positive])} from a score of {setting(cut)}"
    )


def fold_scores(scores: Sequence[float | None], most: int = 10) -> str:
    shown = ", ".join(figure(score) for score in scores[:most])
    return shown + (", ..." if len(scores) > most else "")


def forecast(manifest: Manifest) -> str:
    """Empty once the real interval is known."""
    known = manifest.forecast
    if known is None or manifest.evaluation:
        return ""
    wider = ", or more if neighbours in time are alike" if manifest.roles.time else ""
    return f"a test {known.metric} of {known.at} would be known to about ±{known.reach:.2g}{wider}"


def in_time(manifest: Manifest) -> str:
    """Empty unless the test set is a later period."""
    if not manifest.roles.time:
        return ""
    selection, said = (
        manifest.selection,
        "The interval describes the test period, and is no forecast.",
    )
    if selection and any(score is not None for score in selection.walk_forward):
        said += (
            f" Walk-forward {selection.metric} before it: {fold_scores(selection.walk_forward)}."
        )
    return said


def look(view: View, evaluation: Evaluation) -> str:
    count = len(view.looks)
    if count == 1:
        return "the first and only look"
    if evaluation.look < count:
        return f"look {evaluation.look} of {count}, as it was shown then"
    return f"look {count} of {count}; the intervals are widened to hold for them all"


def earlier_looks(view: View) -> list[str]:
    return [
        f"Look {each.number}: {each.model}, {each.at[:10]}"
        + (f", because: {each.reason}" if each.reason else "")
        for each in view.looks
    ]
