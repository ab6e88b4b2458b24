"""The target: which task it sets, and its values as numbers or class codes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from unseen.core.arrays import Array, Ints, Mask
from unseen.core.errors import UnseenError, listed, one_of, suggestion
from unseen.core.limits import MOST_CLASSES
from unseen.core.roles import TASKS, Task
from unseen.core.schema import Column
from unseen.tables.cells import (
    as_categories,
    as_labels,
    as_numbers,
    as_text,
    distinct,
    folded,
    per_distinct,
    spread_sample,
)
from unseen.tables.columns import strays

NO_LABEL, UNKNOWN_LABEL = -1, -2
_YES = ("1", "true", "yes", "y", "t", "positive", "pos", "+")
_NO = ("0", "-1", "false", "no", "n", "f", "negative", "neg", "-")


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
        return Task("multilabel", tuple(column.name for column in columns)), []
    column, notes = columns[0], []
    target = cells[column.name]
    if column.kind == "date" and kind != "classification":
        raise UnseenError(
            "bad-target", f'the target "{column.name}" holds dates. Predict a number or a class.'
        )
    if kind is None and column.kind == "number":
        numbers = as_numbers(target, column.decimal).drop_nulls()
        kind = "classification" if _are_class_codes(numbers) else "regression"
        if kind == "classification" and not _few_values(numbers, 2):
            notes.append("The target's few values are taken as classes; undo: --task regression.")
        elif kind == "regression" and _few_values(numbers, 20):
            notes.append("The target's values are taken as a scale; undo: --task classification.")
    if kind == "regression":
        return with_positive(Task("regression"), positive), notes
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
    return with_positive(Task("classification", classes), positive), notes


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


def classes_of(cells: pl.Series, are_names: bool = False) -> tuple[tuple[str, ...], int]:
    """The classes in order, each in its commonest spelling, and the number of spellings."""
    counts = cells.to_frame("cell").lazy().group_by("cell").len("count").collect(engine="streaming")
    totals: dict[str, int] = {}
    # Where the cells are the names of folders, none is a word for a gap.
    labels = as_labels(counts["cell"])
    labels = labels.fill_null(as_text(counts["cell"])) if are_names else labels
    for label, count in zip(labels, counts["count"], strict=True):
        if label:
            totals[label] = totals.get(label, 0) + count
    spelled: dict[str, str] = {}
    commonest_first = pl.Series(sorted(totals, key=lambda k: (-totals[k], k)), dtype=pl.String)
    for name, label in zip(folded(commonest_first), commonest_first, strict=True):
        spelled.setdefault(name, label)
    spelled = {n: label for n, label in spelled.items() if n[-1] != "." or n[:-1] not in spelled}
    classes = pl.Series([spelled[name] for name in sorted(spelled)], dtype=pl.String)
    numbers = classes.cast(pl.Float64, strict=False)
    ordered = classes if numbers.null_count() else classes[np.argsort(numbers, kind="stable")]
    return tuple(ordered), len(totals)


def with_positive(task: Task, positive: object) -> Task:
    """Of two classes: the one given, else the one that says yes or not no, else the last."""
    if task.kind != "classification" or len(task.classes) != 2:
        if positive is not None:
            raise UnseenError(
                "bad-option", "--positive needs a target with two classes. Leave it out."
            )
        return task
    if positive is None:
        first, second = (label.lower().strip("'") for label in task.classes)
        # The last as scikit-learn sorts them, capitals first.
        is_last = (
            first.isalpha()
            and second not in _YES
            and first not in _NO
            and task.classes[0] > task.classes[1]
        )
        code = 0 if (first in _YES and not second.isdecimal()) or second in _NO or is_last else 1
    else:
        code = int(class_codes(pl.Series([str(positive)]), task.classes)[0])
        if code < 0:
            hint = suggestion(str(positive), task.classes)
            raise UnseenError("bad-option", f'the target has no class "{positive}". {hint}')
    return Task(task.kind, task.classes, task.classes[code])


def class_codes(cells: pl.Series, classes: Sequence[str]) -> Ints:
    """Each cell's position among the classes, NO_LABEL for a gap, or else UNKNOWN_LABEL."""
    positions = {
        label: code for code, label in enumerate(folded(pl.Series(classes, dtype=pl.String)))
    }
    positions = {f"{label}.": code for label, code in positions.items()} | positions
    for word, digit in (("true", "1"), ("false", "0")):
        if len(classes) <= 2 and (word in positions) != (digit in positions):
            positions[word] = positions[digit] = positions.get(word, positions.get(digit, 0))

    def codes(some: pl.Series) -> pl.Series:
        # The classes go along, because whether NA is a label depends on its company.
        together = pl.concat([some.cast(pl.String), pl.Series(classes, dtype=pl.String)])
        labels = as_labels(together).head(len(some))
        labels = folded(labels.fill_null(as_categories(some.cast(pl.String), classes)))
        found = labels.replace_strict(positions, default=UNKNOWN_LABEL, return_dtype=pl.Int32)
        return found.set(labels.is_null(), NO_LABEL)

    return per_distinct(cells, codes).to_numpy()


def target_values(cells: pl.DataFrame, columns: Sequence[Column], task: Task) -> tuple[Array, Mask]:
    """The target as floats, class codes or 0/1 columns, and which rows have one."""
    if task.kind == "multilabel":
        flags = np.column_stack([yes_or_no(cells[column.name]) for column in columns])
        return flags, flags.min(axis=1) >= 0
    column = columns[0]
    target = cells[column.name]
    if task.kind == "classification":
        codes = class_codes(target, task.classes)
        return codes, codes >= 0
    numbers = as_numbers(target, column.decimal)
    if len(words := strays(target, numbers)):
        raise UnseenError(
            "bad-target",
            f'"{column.name}" should hold numbers, but has {listed(words.unique().sort(), 3)}. '
            "Correct or empty those cells, or give --task classification.",
        )
    return numbers.to_numpy(), numbers.is_not_null().to_numpy()


def yes_or_no(cells: pl.Series) -> Ints:
    codes = class_codes(cells, _NO[:-1] + _YES[:-1])
    if (codes == UNKNOWN_LABEL).any():
        raise UnseenError(
            "bad-target",
            f'"{cells.name}" holds {listed(cells.filter(codes == UNKNOWN_LABEL).head(1))}, but '
            "several targets must each be yes or no. Give one --target, or recode it to 0 and 1.",
        )
    return np.where(codes < 0, NO_LABEL, codes >= len(_NO) - 1).astype(np.int8)


def class_values(classes: Sequence[str]) -> Array:
    """The classes as a model should predict them: whole numbers or flags if they are, else text."""
    if {label.lower() for label in classes} == {"true", "false"}:
        return np.array([label.lower() == "true" for label in classes])
    text = pl.Series(classes, dtype=pl.String)
    whole = text.cast(pl.Int64, strict=False)
    return whole.to_numpy() if text.equals(whole.cast(pl.String)) else np.array(classes, object)
