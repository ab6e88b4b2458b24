"""The target: which task it sets, and its values as numbers or class codes."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Ints, Mask
from unseen.core.errors import UnseenError, listed, one_of, suggestion
from unseen.core.limits import MOST_CLASSES
from unseen.core.schema import Column
from unseen.core.task_spec import TASKS
from unseen.tables.cells import (
    as_categories,
    as_labels,
    as_text,
    distinct,
    except_for,
    folded,
    per_distinct,
    spread_sample,
    without_idle_zeros,
)
from unseen.tables.columns import strays
from unseen.tables.numbers import numbers_of
from unseen.tables.positive import SAYS_NO, SAYS_YES, class_of_a_score, event_of
from unseen.tables.spellings import distinct_spellings, numbered_apart, variants_among, variants_in
from unseen.tasks import make_task
from unseen.tasks.base import Task

NO_LABEL, UNKNOWN_LABEL = -1, -2


def infer_task(
    cells: pl.DataFrame,
    columns: Sequence[Column],
    kind: str | None,
    positive: object,
    are_names: bool = False,
) -> tuple[Task, list[str]]:
    """The task, and a note for each thing that was assumed."""
    kind = kind and one_of("task", kind, TASKS)
    if len(columns) > 1 or kind == "multilabel":
        if kind == "regression" or len(columns) == 1:
            raise UnseenError(
                "bad-target",
                "several targets make a multi-label task, and one does not. Give one --target, "
                "or one for each yes/no label.",
            )
        return make_task("multilabel", tuple(column.name for column in columns)), []
    column, notes = columns[0], []
    target = cells[column.name]
    if column.kind == "date" and kind != "classification":
        raise UnseenError(
            "bad-target", f'the target "{column.name}" holds dates. Predict a number or a class.'
        )
    if kind is None and column.kind == "number":
        numbers = numbers_of(target, column).drop_nulls()
        are_classes = _are_class_codes(numbers) or _are_versions(target, numbers)
        kind = "classification" if are_classes else "regression"
        if kind == "classification" and not _few_values(numbers, 2):
            notes.append("The target's few values are taken as classes; undo: --task regression.")
        elif kind == "regression" and _few_values(numbers, 20):
            notes.append("The target's values are taken as a scale; undo: --task classification.")
    if kind == "regression":
        return with_positive(make_task("regression"), positive), notes
    # A sample's values show that there are too many long before all are sorted.
    is_hopeless = (
        len(target) > 20 * MOST_CLASSES
        and target[: 20 * MOST_CLASSES].n_unique() > 10 * MOST_CLASSES
    )
    classes, spellings = classes_of(
        target[: 20 * MOST_CLASSES] if is_hopeless else target, are_names
    )
    too_many = len(classes) > 20 and len(classes) > target.count() // 2 and kind is None
    if too_many or len(classes) > MOST_CLASSES:
        raise UnseenError(
            "bad-target",
            f'the target "{column.name}" has {len(classes):,} different values or more, such as '
            f"{listed(classes[-2:])}: too many for classes, and not all numbers. Check --target.",
        )
    if spellings > len(classes):
        notes.append("Labels that differ only in case, or by a full stop, are one class.")
    if apart := variants_in(pl.Series(classes)):
        notes.append(f"{listed(sorted(apart[0]))} are different classes.")
    rows: list[int] = []
    if (
        len(classes) == 2
        and positive is None
        and not pl.Series(classes).str.contains("^[-0-9.]+$").any()
    ):
        codes = class_codes(target, classes)
        rows = [int(np.count_nonzero(codes == code)) for code in range(2)]
    return with_positive(make_task("classification", classes), positive, rows), notes


def _few_values(numbers: pl.Series, most: int) -> bool:
    return spread_sample(numbers).n_unique() <= most and len(distinct(numbers)) <= most


def _are_class_codes(numbers: pl.Series) -> bool:
    """Two values are classes. So are a few whole ones that repeat, unless they form a scale."""
    if not _few_values(numbers, 10):
        return False
    values = distinct(numbers).sort().to_numpy()
    if len(values) <= 2:
        return len(numbers) > 2 or set(values) <= {0, 1}
    counts_from_start = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    repeats = len(numbers) >= 3 * len(values)
    return bool(repeats and (values % 1 == 0).all() and (len(values) <= 5 or counts_from_start))


def _are_versions(cells: pl.Series, numbers: pl.Series) -> bool:
    """1.1 beside 1.10 names two things, unless 1.05 or 2.00 shows them to be decimals."""
    if not (_few_values(numbers, 20) and numbered_apart(cells)):
        return False
    return not cells.str.contains(r"\.0[0-9]").any()


def classes_of(cells: pl.Series, are_names: bool = False) -> tuple[tuple[str, ...], int]:
    """The classes in order, each in its commonest spelling, and the number of spellings."""
    counts = cells.to_frame("cell").lazy().group_by("cell").len("count").collect(engine="streaming")
    totals: dict[str, int] = {}
    # Where the cells are the names of folders, none is a word for a missing value.
    known = counts.drop_nulls()
    is_text = cells.dtype == pl.String
    apart = distinct_spellings(variants_among(known["cell"], known["count"])) if is_text else ()
    labels = as_labels(counts["cell"], apart)
    labels = labels.fill_null(as_text(counts["cell"])) if are_names else labels
    for label, count in zip(labels, counts["count"], strict=True):
        if label:
            totals[label] = totals.get(label, 0) + count
    spelled: dict[str, str] = {}
    commonest_first = pl.Series(sorted(totals, key=lambda k: (-totals[k], k)), dtype=pl.String)
    names = except_for(apart, commonest_first, folded(commonest_first))
    for name, label in zip(names, commonest_first, strict=True):
        spelled.setdefault(name, label)
    spelled = {n: label for n, label in spelled.items() if n[-1] != "." or n[:-1] not in spelled}
    classes = pl.Series([spelled[name] for name in sorted(spelled)], dtype=pl.String)
    numbers = classes.cast(pl.Float64, strict=False)
    ordered = (
        classes if numbers.null_count() else classes[np.argsort(numbers.to_numpy(), kind="stable")]
    )
    return tuple(ordered), len(totals)


def with_positive(task: Task, positive: object, rows: Sequence[int] = ()) -> Task:
    """Of two classes: the one given, or else the event. `rows` counts each class's."""
    if not task.is_coded or len(task.classes) != 2:
        if positive is not None:
            raise UnseenError(
                "bad-option", "--positive needs a target with two classes. Leave it out."
            )
        return task
    if positive is None:
        event, scored = event_of(task.classes, rows), class_of_a_score(task.classes)
        return replace(task, positive=event, scored=None if scored == event else scored)
    code = int(class_codes(pl.Series([str(positive)]), task.classes)[0])
    if code < 0:
        hint = suggestion(str(positive), task.classes)
        raise UnseenError("bad-option", f'the target has no class "{positive}". {hint}')
    return make_task(task.kind, task.classes, task.classes[code])


def class_codes(cells: pl.Series, classes: Sequence[str]) -> Ints:
    """Each cell's position among the classes, NO_LABEL if it is missing, or else UNKNOWN_LABEL."""
    exact = {label: code for code, label in enumerate(classes)}
    positions = dict(
        zip(folded(pl.Series(classes, dtype=pl.String)), itertools.count(), strict=False)
    )
    positions = {f"{label}.": code for label, code in positions.items()} | positions | exact
    for word, digit in (("true", "1"), ("false", "0")):
        if len(classes) <= 2 and (word in positions) != (digit in positions):
            positions[word] = positions[digit] = positions.get(word, positions.get(digit, 0))

    def codes(some: pl.Series) -> pl.Series:
        # The classes go along, because whether NA is a label depends on its company.
        together = pl.concat([some.cast(pl.String), pl.Series(classes, dtype=pl.String)])
        labels = as_labels(together, classes).head(len(some))
        labels = labels.fill_null(as_categories(some.cast(pl.String), classes))
        labels = except_for(classes, labels, folded(labels))
        found = labels.replace_strict(positions, default=UNKNOWN_LABEL, return_dtype=pl.Int32)
        return found.set(labels.is_null(), NO_LABEL)

    return per_distinct(cells, codes).to_numpy()


def target_values(cells: pl.DataFrame, columns: Sequence[Column], task: Task) -> tuple[Array, Mask]:
    """The target as floats, class codes or 0/1 columns, and which rows have one."""
    if task.is_multilabel:
        flags = np.column_stack([yes_or_no(cells[column.name]) for column in columns])
        return flags, flags.min(axis=1) >= 0
    column = columns[0]
    target = cells[column.name]
    if task.is_coded:
        codes = class_codes(target, task.classes)
        return codes, codes >= 0
    numbers = numbers_of(target, column)
    if len(words := strays(target, numbers)):
        raise UnseenError(
            "bad-target",
            f'"{column.name}" should hold numbers, but has {listed(words.unique().sort(), 3)}. '
            "Correct or empty those cells, or give --task classification.",
        )
    return numbers.to_numpy(), numbers.is_not_null().to_numpy()


def yes_or_no(cells: pl.Series) -> Ints:
    codes = class_codes(cells, SAYS_NO[:-1] + SAYS_YES[:-1])
    if (codes == UNKNOWN_LABEL).any():
        raise UnseenError(
            "bad-target",
            f'"{cells.name}" holds {listed(cells.filter(codes == UNKNOWN_LABEL).head(1))}, but '
            "several targets must each be yes or no. Give one --target, or recode it to 0 and 1.",
        )
    return np.where(codes < 0, NO_LABEL, codes >= len(SAYS_NO) - 1).astype(np.int8)


def class_values(classes: Sequence[str]) -> Array:
    """The classes as a model should predict them: numbers or flags if they are, else text."""
    if {label.lower() for label in classes} == {"true", "false"}:
        return np.array([label.lower() == "true" for label in classes])
    text = pl.Series(classes, dtype=pl.String)
    for kind in (pl.Int64, pl.Float64):
        numbers = text.cast(kind, strict=False)
        if text.equals(without_idle_zeros(numbers.cast(pl.String))) and numbers.is_finite().all():
            return numbers.to_numpy()
    return np.array(classes, object)
