"""Where the winner goes wrong on validation rows: by class, by slice and by example."""

import base64
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Ints
from unseen.core.errors import listed
from unseen.core.estimate import figure
from unseen.core.manifest import Manifest
from unseen.report.evidence import Answers
from unseen.report.plots.plot import shortened
from unseen.report.wording.of_values import value
from unseen.tasks.base import Task

_MOST_SLICES, _MOST_EXAMPLES, _MOST_CLASSES, _MOST_CELLS, _PICTURES = 5, 6, 20, 12, 4
_MOST_SLICED, _FEWEST_ROWS, _SHOWN_FEATURES = 100, 10, 3


@dataclass(frozen=True)
class Listing:
    """A table of words. Columns whose header starts with > hold numbers.

    A cell past the last header is a line of its own, below its row.
    """

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Gallery:
    """One cell of the confusion matrix, with the names and the data of some of its pictures."""

    actual: str
    predicted: str
    count: int
    pictures: list[tuple[str, str]]


def by_class(task: Task, answers: Answers) -> Listing:
    """Of many classes, those that are found least."""
    y_true, y_pred, count = answers.y_true, answers.y_pred.values, len(task.classes)
    if y_true.ndim == 2:
        actual, called, hits = y_true.sum(axis=0), y_pred.sum(axis=0), (y_true & y_pred).sum(axis=0)
    else:
        actual, called, hits = (
            np.bincount(each, minlength=count)
            for each in (y_true, y_pred, y_true[y_true == y_pred])
        )
    shown = np.sort(
        np.argsort(np.where(actual, hits / actual.clip(1), 2), kind="stable")[:_MOST_CLASSES]
    )

    def share(part: int, whole: int) -> str:
        return f"{part / whole:.0%}" if whole else "n/a"

    rows = [
        (
            shortened(task.classes[at], 40),
            f"{actual[at]:,}",
            share(hits[at], called[at]),
            share(hits[at], actual[at]),
        )
        for at in shown
    ]
    return Listing(
        ("Label" if y_true.ndim == 2 else "Class", ">Rows", ">Precision", ">Recall"), rows
    )


def never_predicted(task: Task, answers: Answers) -> str:
    if not task.is_coded:
        return ""
    return listed(
        (task.classes[at] for at in np.setdiff1d(answers.y_true, answers.y_pred.values)), 3
    )


def worst_slices(manifest: Manifest, task: Task, answers: Answers) -> Listing:
    """For each feature, the value or quarter whose errors most surely exceed the usual ones."""
    errors, found = task.errors(answers.y_true, answers.y_pred), []
    names = _by_importance(manifest, answers)[:_MOST_SLICED]
    usual, spread = float(errors.mean()), float(errors.std())
    for name in names if spread else ():
        codes, labels = _slices(answers.features[name])
        sizes = np.bincount(codes)
        means = np.bincount(codes, errors) / sizes.clip(1)
        is_large = (sizes >= max(_FEWEST_ROWS, len(errors) / 100)) & (means > 1.15 * usual)
        excess = np.where(is_large, (means - usual) * np.sqrt(sizes) / spread, 0)
        # Among so many slices, the worst would reach about this by chance.
        if excess[at := int(excess.argmax())] > math.sqrt(2 * math.log(4 * len(names))):
            found.append((excess[at], f"{shortened(name, 40)} {labels[at]}", sizes[at], means[at]))

    def spelled(error: float) -> str:
        return figure(error) if task.is_numeric else f"{error:.1%}"

    worst = sorted(found, reverse=True)[:_MOST_SLICES]
    rows = [(what, f"{size:,}", spelled(mean)) for _, what, size, mean in worst]
    rows += [("all rows", f"{len(errors):,}", spelled(usual))] if rows else []
    return Listing(("Slice", ">Rows", ">Mean error" if task.is_numeric else ">Wrong"), rows)


def worst_examples(manifest: Manifest, task: Task, answers: Answers) -> Listing:
    """One of each group at most."""
    names, features = _by_importance(manifest, answers)[:_SHOWN_FEATURES], answers.features
    order = _worst_first(task, answers)
    order = order[np.sort(np.unique(answers.units[order], return_index=True)[1])[:_MOST_EXAMPLES]]
    rows = [
        (
            shortened(value(answers.names[at]), 40),
            _target(task, answers.y_true[at]),
            _target(task, answers.y_pred.values[at]) + _sureness(answers, at),
            "; ".join(
                f"{shortened(name, 40)}: {shortened(value(features[name][at]), 90)}"
                for name in names
            ),
        )
        for at in order[task.errors(answers.y_true, answers.y_pred)[order] > 0].tolist()
    ]
    align = ">" * (task.is_numeric)
    headers = shortened(answers.names.name, 20), f"{align}Actual", f"{align}Predicted"
    return Listing(headers, [row if names else row[:-1] for row in rows])


def galleries(task: Task, answers: Answers) -> Iterator[Gallery]:
    """The commonest mistakes, and then each class done right; the surest pictures of each."""
    if answers.thumbnails is None or not task.is_coded:
        return
    order, count = _worst_first(task, answers), len(task.classes)
    cell = (answers.y_true * count + answers.y_pred.values)[order]
    cells, sizes = np.unique(cell, return_counts=True)
    is_right = cells // count == cells % count
    ranked = np.argsort(-sizes, kind="stable")
    wrong = ranked[~is_right[ranked]][: _MOST_CELLS * 2 // 3]
    for at in [*wrong, *ranked[is_right[ranked]]][:_MOST_CELLS]:
        rows = order[cell == cells[at]][:: -1 if is_right[at] else 1][:_PICTURES].tolist()
        pictures = [
            (str(answers.names[row])[-80:], base64.b64encode(answers.thumbnails[row]).decode())
            for row in rows
        ]
        actual, predicted = (shortened(task.classes[code], 40) for code in divmod(cells[at], count))
        yield Gallery(actual, predicted, int(sizes[at]), pictures)


def _worst_first(task: Task, answers: Answers) -> Ints:
    scores, y_true, errors = (
        answers.y_pred.scores,
        answers.y_true,
        task.errors(answers.y_true, answers.y_pred),
    )
    if scores is None or y_true.ndim == 2:
        return np.argsort(-errors, kind="stable")
    return np.lexsort((scores[np.arange(len(y_true)), y_true], -errors))


def _by_importance(manifest: Manifest, answers: Answers) -> list[str]:
    names = answers.features.columns
    ranked = [*(manifest.selection.importance if manifest.selection else ()), *manifest.strongest]
    return [name for name in dict.fromkeys([*ranked, *names]) if name in answers.features]


def _slices(column: pl.Series) -> tuple[Ints, list[str]]:
    """A code for each row, and the words for each code. The last is for missing values."""
    known = column.drop_nulls().sort()
    if column.dtype == pl.String or known.n_unique() <= 8:
        codes = column.rank("dense").to_numpy()
        labels = [
            f"is {shortened(value(each), 40)}" for each in known.unique(maintain_order=True)[:1000]
        ]
        codes = np.where(
            codes <= len(labels), codes - 1, len(labels) + column.is_not_null().to_numpy()
        )
        return codes.astype(np.intp), [*labels, "is empty", "is rare"]
    cuts = known.gather([len(known) * at // 4 for at in (1, 2, 3)]).unique(maintain_order=True)
    ends = [value(each) for each in cuts]
    labels = [
        f"up to {ends[0]}",
        *(f"over {a}, up to {b}" for a, b in pairwise(ends)),
        f"over {ends[-1]}",
    ]
    codes = np.searchsorted(cuts.to_numpy(), column.to_numpy())
    return np.where(column.is_null().to_numpy(), len(labels), codes), [*labels, "is empty"]


def _target(task: Task, coded: Array) -> str:
    if task.is_numeric:
        return value(float(coded))
    codes = np.flatnonzero(coded) if task.is_multilabel else [int(coded)]
    return shortened(", ".join(task.classes[code] for code in codes), 80) or "none"


def _sureness(answers: Answers, row: int) -> str:
    y_pred = answers.y_pred
    if y_pred.scores is None or not y_pred.are_probabilities or y_pred.values.ndim == 2:
        return ""
    return f" ({y_pred.scores[row, y_pred.values[row]]:.0%})"
