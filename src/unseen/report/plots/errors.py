"""Plots of predictions beside the truth."""

from collections.abc import Iterator

import numpy as np

from unseen.core.arrays import Array, Floats, Mask, dense_codes
from unseen.core.estimate import figure
from unseen.report.evidence import Answers, Evidence
from unseen.report.plots.plot import (
    SERIES,
    Axis,
    Boxes,
    Dots,
    Line,
    Mark,
    Plot,
    Words,
    at_the_edge,
    without_freaks,
)
from unseen.tasks.base import Task

_MOST_DOTS, _CELLS, _SHADES, _MOST_CLASSES, _MOST_POINTS = 1500, 44, 5, 10, 150
_DIAGONAL = Line([0, 1], [0, 1], "faint", dashed=True)


def error_plots(task: Task, evidence: Evidence) -> Iterator[tuple[str, Plot]]:
    for part, answers in {"validation": evidence.validation, "test": evidence.test}.items():
        prefix = "test_" if part == "test" else ""
        if answers and task.is_numeric:
            yield f"{prefix}predicted", _predicted(answers, part)
        if answers and task.is_coded:
            yield f"{prefix}confusion", _confusion(task, answers, part)
    if (answers := evidence.validation) and task.is_numeric:
        yield "residuals", _residuals(answers)
    elif answers and answers.y_pred.scores is not None:
        yield from _of_scores(task, answers, answers.y_pred.scores)


def _predicted(answers: Answers, part: str) -> Plot:
    actual, y_pred = answers.y_true, answers.y_pred.values
    usual = without_freaks(both := np.append(actual, y_pred))
    x, y = (Axis.over(label, usual) for label in ("actual", "predicted"))
    perfect = Line([x.low, x.high], [x.low, x.high], "faint", dashed=True)
    reading = (
        f"A perfect model's rows would lie on the line.{_binned(actual)}{at_the_edge(both, usual)}"
    )
    told = f"Half of the errors are under {figure(float(np.median(abs(y_pred - actual))))}"
    marks = [*_cloud(actual, y_pred, x, y, part), perfect]
    return Plot(f"Predicted against actual, on {part} rows", x, y, marks, reading, told, 220)


def _residuals(answers: Answers) -> Plot:
    y_pred, errors = answers.y_pred.values, answers.y_true - answers.y_pred.values
    usual = without_freaks(errors)
    x, y = (
        Axis.over("predicted", without_freaks(y_pred)),
        Axis.over("actual less predicted", np.append(usual, 0)),
    )
    level = Line([x.low, x.high], [0, 0], "faint", dashed=True)
    reading = (
        f"A bend is a pattern that the model misses; a fan, errors that grow.{_binned(y_pred)}"
    )
    reading += at_the_edge(errors, usual)
    told = f"They run from {figure(errors.min())} to {figure(errors.max())}"
    marks = [*_cloud(y_pred, errors, x, y, "validation"), level]
    return Plot("Residuals, on validation rows", x, y, marks, reading, told, 220)


def _binned(values: Array) -> str:
    return " Stronger cells hold more rows." * (len(values) > _MOST_DOTS)


def _cloud(across: Floats, up: Floats, x: Axis, y: Axis, colour: str) -> list[Mark]:
    across, up = across.clip(x.low, x.high), up.clip(y.low, y.high)
    if len(across) <= _MOST_DOTS:
        return [Dots(across, up, colour, size=5 if len(across) < 400 else 3.5, strength=0.75)]
    counts, xs, ys = np.histogram2d(across, up, _CELLS, [(x.low, x.high), (y.low, y.high)])
    shade = np.ceil(_SHADES * np.log1p(counts) / np.log1p(counts.max()))
    cells = {level: np.nonzero(shade == level) for level in range(1, _SHADES + 1)}
    return [
        Boxes(
            np.column_stack([xs[i], xs[i + 1], ys[j], ys[j + 1]]), colour, strength=level / _SHADES
        )
        for level, (i, j) in cells.items()
    ]


def _confusion(task: Task, answers: Answers, part: str) -> Plot:
    sizes = np.bincount(answers.y_true, minlength=len(task.classes))
    fits = len(sizes) <= _MOST_CLASSES
    shown = np.sort(np.argsort(-sizes, kind="stable")[: _MOST_CLASSES - (not fits)])
    names = [task.classes[at] for at in shown] + ["others"] * (not fits)
    place, side = np.full(len(sizes), len(shown)), len(names)
    place[shown] = np.arange(len(shown))
    counts = np.bincount(
        place[answers.y_true] * side + place[answers.y_pred.values], minlength=side**2
    )
    # The others get no row, in which mistakes among them would look right.
    counts = counts[: len(shown) * side]
    actual, y_pred = divmod(np.arange(len(counts)), side)
    shares = counts / np.bincount(actual, counts).clip(1)[actual]
    marks: list[Mark] = [
        Boxes(
            np.array([[b - 0.48, b + 0.48, a - 0.47, a + 0.47]]),
            part if a == b else "rose",
            strength=0.07 + 0.55 * share,
        )
        for a, b, share in zip(actual, y_pred, shares, strict=True)
    ]
    words = [
        f"{n:,}" if n < 10 ** (3 if side > 5 else 6) else f"{n / 1000:.0f}k"
        for n in counts.tolist()
    ]
    numbered = side > 4 and max(map(len, names)) > 3
    across = [str(at + 1) for at in range(len(shown))] + ["…"] * (not fits)
    down = [f"{number}. {name}" for number, name in zip(across, names, strict=True)]
    told = (
        f"{names[a][:30]} as {names[b][:30]}: {n:,}"
        for a, b, n in zip(actual, y_pred, counts, strict=True)
        if n
    )
    return Plot(
        f"Confusion matrix, on {part} rows"
        + f" of the {len(shown)} commonest classes" * (not fits),
        Axis.of_names("predicted", across if numbered else names),
        Axis.of_names("actual", (down if numbered else names)[: len(shown)], downward=True),
        [*marks, Words(y_pred, actual, words)],
        "The diagonal is right; each other cell is a kind of mistake, shaded by its share.",
        "; ".join(told),
        min(55 * side, 240),
    )


def _of_scores(task: Task, answers: Answers, scores: Floats) -> Iterator[tuple[str, Plot]]:
    y_true, positive = answers.y_true, task.positive_code
    is_true = y_true > 0 if y_true.ndim == 2 else y_true[:, None] == np.arange(scores.shape[1])
    if len(task.classes) > len(SERIES):
        cases = {"all classes pooled": (is_true.ravel(), scores.ravel())}
    else:
        codes = range(len(task.classes)) if positive is None else [positive]
        cases = {task.classes[at]: (is_true[:, at], scores[:, at]) for at in codes}
    curves = {
        name: operating_points(*case) for name, case in cases.items() if 0 < case[0].mean() < 1
    }
    if not curves:
        return
    roc = {name: (false, recall) for name, (false, recall, _) in curves.items()}
    reading = "Each point is one threshold. The grey line is guessing; the top left is perfect."
    yield "roc", _square("ROC curve", "false positive rate", "recall", roc, _DIAGONAL, reading)
    found = {name: (recall[1:], precision[1:]) for name, (_, recall, precision) in curves.items()}
    guess = np.mean([precision[-1] for _, precision in found.values()])
    level = Line([0, 1], [guess, guess], "faint", dashed=True)
    reading = "Finding more of a class costs more false alarms. The grey line is guessing."
    yield (
        "precision_recall",
        _square("Precision and recall", "recall", "precision", found, level, reading),
    )
    if answers.y_pred.are_probabilities:
        if task.is_coded and positive is None:
            cases = {"the predicted class": (y_true == scores.argmax(axis=1), scores.max(axis=1))}
        met = {name: calibration(*case) for name, case in cases.items()}
        reading = "On the line, of the rows that are given 70%, 70% come true."
        yield (
            "calibration",
            _square(
                "Calibration",
                "predicted probability",
                "share that came true",
                met,
                _DIAGONAL,
                reading,
            ),
        )


def operating_points(is_true: Mask, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """The false positive rate, recall and precision, from the highest threshold to the lowest."""
    codes, sizes = dense_codes(scores)
    hits, called = (
        np.append(0, each[::-1].cumsum()) for each in (np.bincount(codes, is_true), sizes)
    )
    return (called - hits) / (called[-1] - hits[-1]), hits / hits[-1], hits / called.clip(1)


def calibration(is_true: Mask, probabilities: Floats) -> tuple[Floats, Floats]:
    """The mean probability and the share that came true, in bins of about equally many rows."""
    edges = np.quantile(
        probabilities, np.linspace(0, 1, min(max(len(probabilities) // 30, 3), 10) + 1)
    )
    codes, sizes = dense_codes(np.searchsorted(edges[1:-1], probabilities))
    return np.bincount(codes, probabilities) / sizes, np.bincount(codes, is_true) / sizes


def _square(
    title: str,
    across: str,
    up: str,
    curves: dict[str, tuple[Floats, Floats]],
    guide: Line,
    reading: str,
) -> Plot:
    marks: list[Mark] = [guide]
    told = []
    colours = SERIES if len(curves) > 1 else ("validation",)
    for at, (name, (x, y)) in enumerate(curves.items()):
        way = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
        kept = np.unique(way.searchsorted(np.linspace(0, way[-1], _MOST_POINTS)))
        marks.append(Line(x[kept], y[kept], colours[at], name, dashed=at >= 3))
        marks += [Dots(x, y, colours[at], size=5)] if len(x) <= 10 else []
        middle = kept[len(kept) // 2]
        told.append(f"for {name[:60]}, {up} is {y[middle]:.0%} at a {across} of {x[middle]:.0%}")
    sides = (Axis.over(label, [0, 1], percent=True) for label in (across, up))
    return Plot(title, next(sides), next(sides), marks, reading, "; ".join(told))
