"""Plots of the split: where each row went, and what each part holds."""

from collections.abc import Iterator

import numpy as np

from unseen.core.arrays import Array, Ints
from unseen.core.design import PARTS, TRAIN, UNUSED, VALIDATION
from unseen.core.errors import listed
from unseen.core.estimate import figure
from unseen.core.holdout import ROW_ORDER, NewBlocks
from unseen.core.manifest import Manifest
from unseen.report.evidence import Evidence
from unseen.report.plots.plot import (
    Axis,
    Boxes,
    Line,
    Mark,
    Plot,
    at_the_edge,
    bars,
    without_freaks,
)
from unseen.report.wording import of_split
from unseen.tasks import task_of
from unseen.tasks.base import Task

_COLUMNS, _MOST_GROUPS, _MOST_CLASSES, _BINS = 300, 120, 12, 24
_NOWHERE = -1


def part_plots(manifest: Manifest, evidence: Evidence) -> Iterator[tuple[str, Plot]]:
    yield "split", _strips(manifest, evidence)
    if manifest.task and evidence.targets:
        task = task_of(manifest.task)
        is_number = task.is_numeric
        targets = evidence.targets
        yield "target", _spread(manifest, targets) if is_number else _shares(task, targets)


def _strips(manifest: Manifest, evidence: Evidence) -> Plot:
    """A strip for the parts, and one for each fold."""
    train, holdout = np.flatnonzero(evidence.parts == TRAIN), manifest.roles.holdout
    states = np.full((1 + len(evidence.folds), len(evidence.parts)), _NOWHERE, np.int8)
    states[0] = evidence.parts
    for strip, (fitted_on, held_out) in zip(states[1:], evidence.folds, strict=True):
        strip[fitted_on], strip[held_out] = TRAIN, VALIDATION
    marks: list[Mark] = []
    if holdout.times not in ((), (ROW_ORDER,)) and manifest.periods and evidence.time is not None:
        x, spans = _along_time(manifest, evidence.time, states[:, train])
        reading = "Each fold is fitted on the past, and scored on what comes next."
    else:
        in_file = bool(holdout.times) or isinstance(holdout, NewBlocks)
        keys = evidence.units, *(states[:0:-1] != VALIDATION), evidence.parts
        order = np.arange(len(evidence.parts)) if in_file else np.lexsort(keys)
        spans = [_runs(strip[order]) for strip in states]
        along = "rows, in the file's order" if in_file else "rows, sorted by part and fold"
        x = Axis(along, 0, 1, [(0, "1"), (1, f"{sum(manifest.parts.values()):,}")])
        reading = "Each fold scores other rows, and is fitted on the rest of the training part."
        units = np.where(evidence.parts == UNUSED, 0, evidence.units)
        starts = np.flatnonzero(np.diff(units[order])) + 1
        if holdout.is_clustered and len(starts) < _MOST_GROUPS:
            cuts = np.outer(starts / len(order), [1, 1, np.nan]).ravel()
            marks = [Line(cuts, np.tile([-0.5, len(states) - 0.5, 0], len(starts)), "paper")]
            reading = f"Each block stays whole. {reading}"
    boxes = np.array(
        [(*span, at - 0.38, at + 0.38) for at, runs in enumerate(spans) for span in runs]
    )
    by_part = (Boxes(boxes[boxes[:, 0] == part, 1:], name, name) for part, name in enumerate(PARTS))
    names = ["parts", *(f"fold {number}" for number in range(1, len(states)))]
    return Plot(
        "The parts and folds" if evidence.folds else "The parts",
        x,
        Axis.of_names("", names, downward=True),
        [*(each for each in by_part if len(each.edges)), *marks],
        reading
        if evidence.folds
        else "Models are fitted on the first part, and chosen on the next.",
        f"{of_split.parts(manifest)}; {of_split.design(manifest)}",
        24 * len(states),
    )


def _runs(strip: Ints) -> list[tuple[float, ...]]:
    """The state, start and end of each run, at the width of a screen."""
    seen = strip[(np.arange(_COLUMNS) * 2 + 1) * len(strip) // (2 * _COLUMNS)]
    edges = np.r_[0, np.flatnonzero(np.diff(seen)) + 1, _COLUMNS]
    return list(zip(seen[edges[:-1]], edges[:-1] / _COLUMNS, edges[1:] / _COLUMNS, strict=True))


def _along_time(
    manifest: Manifest, time: Array, states: Array
) -> tuple[Axis, list[list[tuple[float, ...]]]]:
    """`time` and `states` are the training rows'."""
    is_date = time.dtype.kind == "M"
    time = (time.astype("M8[us]").astype(np.int64) if is_date else time).astype(float)
    first, last = manifest.periods[0].first, max(each.last for each in manifest.periods)
    # A period of one moment still needs a width.
    step = max((last - first) / _COLUMNS, np.diff(np.unique(time)).min(initial=last - first))
    spans: list[list[tuple[float, ...]]] = [
        [(p.part, p.first, p.last + step) for p in manifest.periods]
    ]
    for strip in states[1:]:
        times = {state: time[strip == state] for state in (TRAIN, VALIDATION)}
        spans.append([(s, each.min(), each.max() + step) for s, each in times.items() if len(each)])

    def spelled(moment: float) -> str:
        unit = "D" if last - first > 3 * 86_400e6 else "m"
        return (
            str(np.datetime64(int(moment), "us").astype(f"M8[{unit}]"))
            if is_date
            else f"{moment:.10g}"
        )

    ticks = [(first, spelled(first)), (last + step, spelled(last))]
    return Axis(", ".join(manifest.roles.holdout.times), first, last + step, ticks), spans


def _spread(manifest: Manifest, targets: dict[str, Array]) -> Plot:
    x = Axis.over(
        manifest.roles.target[0],
        usual := without_freaks(every := np.concatenate([*targets.values()])),
    )
    fewest = min(map(len, targets.values()))
    edges = np.linspace(x.low, x.high, min(_BINS, max(int(1.5 * fewest**0.5), 6)) + 1)
    shares = {
        part: np.histogram(values.clip(x.low, x.high), edges)[0] / len(values)
        for part, values in targets.items()
    }
    return Plot(
        "The target in each part",
        x,
        Axis.over("share of rows", np.append(0, [*shares.values()]), percent=True),
        [
            Line(edges.repeat(2), np.r_[0, each.repeat(2), 0], part, part, part == "validation")
            for part, each in shares.items()
        ],
        f"Alike outlines mean alike parts.{at_the_edge(every, usual)}{_sealed(targets)}",
        ", ".join(
            f"the median of {p} is {figure(float(np.median(v)))}" for p, v in targets.items()
        ),
        130,
    )


def _shares(task: Task, targets: dict[str, Array]) -> Plot:
    shares = {
        part: values.mean(axis=0)
        if values.ndim == 2
        else np.bincount(values, minlength=len(task.classes)) / len(values)
        for part, values in targets.items()
    }
    shown = np.sort(np.argsort(-shares["train"], kind="stable")[:_MOST_CLASSES])
    shown = shown[np.any([each[shown] > 0 for each in shares.values()], axis=0)]
    thickness, names = 0.8 / len(shares), [task.classes[at] for at in shown]
    marks = [
        Boxes(
            bars(
                each[shown], np.arange(len(shown)) - 0.4 + thickness * (at + 0.5), 0.85 * thickness
            ),
            part,
            part,
        )
        for at, (part, each) in enumerate(shares.items())
    ]
    told = (f"{listed([task.classes[at]])} {shares['train'][at]:.0%}" for at in shown)
    some = f" These are the {len(shown)} commonest." * (len(shown) < len(task.classes))
    return Plot(
        "The labels in each part" if task.is_multilabel else "The classes in each part",
        Axis.over("share of rows", np.append(0, [*shares.values()]), percent=True),
        Axis.of_names("", names, downward=True),
        marks,
        f"Bars of equal length mean alike parts.{some}{_sealed(targets)}",
        f"In training: {', '.join(told)}",
        len(shown) * max(22, 11 * len(shares)),
    )


def _sealed(targets: dict[str, Array]) -> str:
    return "" if "test" in targets else " The test part is left out until the look."
