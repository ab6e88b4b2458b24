"""Plots of stored scores: the test, the designs, the candidates and the curves."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from unseen.core.arrays import thinned
from unseen.core.estimate import Estimate, figure
from unseen.core.manifest import Manifest
from unseen.core.results import Point, Selection
from unseen.report.plots.plot import Axis, Boxes, Dots, Line, Mark, Plot, bars
from unseen.report.wording import of_designs, of_selection, of_test, of_values

_ROW, _MOST_CANDIDATES, _MOST_CURVES, _MOST_FEATURES, _MOST_TICKS = 28, 10, 5, 12, 6


def score_plots(manifest: Manifest) -> Iterator[tuple[str, Plot]]:
    selection, evaluation = manifest.selection, manifest.evaluation
    if evaluation:
        metric, score = next(iter(evaluation.test.items()))
        rival = {"the other model": evaluation.against[metric]} if evaluation.rival else {}
        scores = {"the model": score, **rival, "the baseline": evaluation.baseline[metric]}
        reading = "The dot is the test score, and the line its 95% interval."
        yield from _intervals(
            "test", "The model beside the baseline", metric, scores, reading, "test"
        )
    if selection is None:
        return
    if lines := of_designs.lines(manifest):
        scores = {each.label: each.estimate for each in lines}
        reading = "From training rows, with one model. The first is what this study tests."
        title = "The score for each meaning of new"
        yield from _intervals("price", title, selection.metric, scores, reading)
    yield from _candidates(selection)
    if selection.learning_curve:
        reading = "If the validation line still climbs at the right, more rows would help."
        points = selection.learning_curve.points
        yield (
            "learning_curve",
            _curve("Learning curve", "training rows", points, selection, reading),
        )
    for setting, tried in list(selection.validation_curves().items())[:_MOST_CURVES]:
        reading = "Where the lines draw apart, the model learns its rows by heart."
        if selection.best.members:
            reading += f" This is {selection.leading.name}, the ensemble's largest member."
        plot = _curve(f"Validation curve: {setting}", setting, tried, selection, reading)
        yield f"validation_curve_{setting}", plot
    if selection.importance:
        yield "importance", _importance(selection)


def _intervals(
    name: str,
    title: str,
    metric: str,
    scores: Mapping[str, Estimate],
    reading: str,
    colour: str = "validation",
    training: Sequence[float | None] = (),
) -> Iterator[tuple[str, Plot]]:
    """The first score stands out."""
    ends = np.array([(each.low, each.value, each.high) for each in scores.values()], float)
    if not np.isfinite(ends[:, 1]).any():
        return
    rows, fitted = np.arange(len(ends)), np.array(training, float)
    marks: list[Mark] = []
    for at, (low, value, high) in enumerate(ends):
        paint = "unused" if at and not training else colour
        marks.append(Line([low, high], [at, at], paint))
        marks.append(Dots([value], [at], paint, "validation" if training else "", 9))
    marks += [Dots(fitted, rows - 0.3, "train", "training", 6)] if training else []
    known = np.append(ends, fitted)
    x = Axis.over(of_test.metric_name(metric), known[np.isfinite(known)])
    told = "; ".join(f"{who}: {score}" for who, score in scores.items())
    y = Axis.of_names("", [*scores], downward=True)
    yield name, Plot(title, x, y, marks, reading, told, _ROW * len(ends))


def _candidates(selection: Selection) -> Iterator[tuple[str, Plot]]:
    sound = [each for each in selection.ranked() if each.status == "ok"]
    shown = of_selection.each_at_its_best(sound)[:_MOST_CANDIDATES]
    scores = {each.id: each.validation for each in shown if each.validation}
    reading = "Best first, with 95% intervals. A training score far ahead of validation overfits."
    training = [each.train for each in shown if each.validation]
    yield from _intervals(
        "candidates", "The candidates", selection.metric, scores, reading, training=training
    )


def _curve(
    title: str, along: str, points: Sequence[Point], selection: Selection, reading: str
) -> Plot:
    """The points are evenly spaced, since settings tend to grow by factors."""
    at, names = np.arange(len(points)), [of_values.setting(point.at) for point in points]
    scores = np.array([(point.train, point.validation) for point in points], float)
    marks: list[Mark] = []
    for line, colour, label in zip(
        scores.T, ("train", "validation"), ("training", "validation"), strict=True
    ):
        marks += [Line(at, line, colour, label, colour == "train"), Dots(at, line, colour, size=6)]
    x = Axis(along, -0.3, len(points) - 0.7, thinned(list(enumerate(names)), _MOST_TICKS))
    told = ", ".join(
        f"{figure(p.validation)} at {n}" for p, n in zip(points[:12], names, strict=False)
    )
    y = Axis.over(of_test.metric_name(selection.metric), scores[np.isfinite(scores)])
    return Plot(title, x, y, marks, reading, f"Validation score: {told}", 130)


def _importance(selection: Selection) -> Plot:
    shown = dict(list(selection.importance.items())[:_MOST_FEATURES])
    lengths = np.array([*shown.values()])
    return Plot(
        "The features that matter",
        Axis.over(f"{of_test.metric_name(selection.metric)} lost", np.append(lengths, 0)),
        Axis.of_names("", [*shown], downward=True),
        [Boxes(bars(lengths, np.arange(len(shown))), "train")],
        "What the score on validation rows loses when one feature is shuffled. Features that can "
        "stand in for each other all look small.",
        ", ".join(f"{name[:60]} {figure(loss)}" for name, loss in shown.items()),
        20 * len(shown),
    )
