"""What the user should know about a split."""

from collections.abc import Iterator

import numpy as np

from unseen.core.arrays import Coded, Ints
from unseen.core.design import PARTS, TEST, TRAIN, UNPLACED, UNUSED
from unseen.core.errors import counted, listed
from unseen.core.finding import Finding
from unseen.core.holdout import ROW_ORDER
from unseen.core.roles import Roles
from unseen.partitioning.placing import Split, strata_of
from unseen.partitioning.records import Records
from unseen.splitting.presence import class_counts, lacking_somewhere, some_part_lacks
from unseen.splitting.reasons import tally_of_reasons
from unseen.tasks.base import Task

REUSED_ROWS = "reused-rows"


def split_findings(split: Split) -> Iterator[Finding]:
    plan = split.plan
    roles, task, design, records, parts = (
        plan.roles,
        plan.task,
        split.design,
        split.records,
        split.parts,
    )
    if unused := int((parts == UNUSED).sum()):
        yield Finding("unused-rows", "fixed", "note", tally_of_reasons(split.outcome), rows=unused)
    if design.infer:
        plan.checklist.add(
            *plan.checklist.run("copied-rows", lambda: [*_copies(split, parts)]) or ()
        )
    else:
        plan.checklist.skip("copied-rows", "--no-infer looks for none")
    if task and task.has_classes:
        yield from _rare_classes(roles, task, records, parts)
    others = [name for name in roles.stratify if name not in roles.target]
    for name, by in zip(others[::-1], strata_of(plan, records)[::-1], strict=False):
        if by.is_class and some_part_lacks(by.values, parts):
            message = (
                f'Not every part has every value of "{name}": some have too few rows or groups.'
            )
            yield Finding("rare-class", "failed", "warning", message, (name,))
    if design.balance == "all":
        message = "Every part has equal classes, so the scores describe a balanced population."
        yield Finding("balanced-population", "fixed", "note", message, roles.target)
    if roles.part:
        yield from _recorded_split(roles, records, parts)
    elif roles.holdout.is_clustered and not roles.holdout.times:
        yield from _uneven(split)


def _uneven(split: Split) -> Iterator[Finding]:
    """A unit that holds far more than a fold's share of the training rows, or a part's of all."""
    design, parts = split.design, split.parts
    in_parts = np.bincount(parts, minlength=UNUSED)[:UNUSED]
    units = split.unit.codes if isinstance(split.unit, Coded) else np.arange(len(parts))
    largest = int(np.bincount(units[parts == TRAIN]).max())
    shares, names = in_parts / in_parts.sum(), split.plan.roles.holdout.named
    off = [
        p for p, wanted in enumerate(design.sizes) if not 0.5 * wanted <= shares[p] <= 2 * wanted
    ]
    if design.folds and largest > 1.75 * in_parts[TRAIN] / design.folds:
        share = largest / in_parts[TRAIN]
        fault = f"One unit has {share:.0%} of the training rows, so the folds are uneven"
    elif off and design.balance != "all":
        wanted, got = design.sizes[off[-1]], shares[off[-1]]
        fault = (
            f"Large units give the {PARTS[off[-1]]} part {got:.0%} of the rows, not {wanted:.0%}"
        )
    else:
        return
    message = f"{fault}. Check that {listed(names)} should keep so many rows together."
    yield Finding("uneven-folds", "failed", "warning", message, names, largest)


def _copies(split: Split, parts: Ints) -> Iterator[Finding]:
    if count := split.copies.interpolated:
        evidence = f"{counted(count, 'row')} lie on lines between others, as after oversampling"
        if split.copies.are_lines_joined and not split.plan.roles.part:
            message = f"{evidence}: they stay with their sources; undo: --no-infer."
            yield Finding("interpolated-rows", "fixed", "warning", message, rows=count)
        else:
            message = (
                f"{evidence}, and are not all in the part of their sources, which flatters the "
                "scores. Give the data from before that step, and --balance train."
            )
            yield Finding("interpolated-rows", "failed", "error", message, rows=count)
    elif split.copies.sets is not None:
        copied = split.copies.sets >= 0
        repeats = int(copied.sum()) - len(np.unique(split.copies.sets[copied]))
        if astray := _rows_across_parts(split.copies.sets[copied], parts[copied]):
            message = (
                f"{counted(astray, 'row')} have a copy in another part, which flatters the scores. "
                "Remove them, or have the data split afresh."
            )
            yield Finding("copied-rows", "failed", "error", message, rows=astray)
        else:
            message = (
                f"Copies stay with their originals ({counted(repeats, 'row')}); undo: --no-infer."
            )
            yield Finding("copied-rows", "fixed", "warning", message, rows=repeats)
    if count := split.copies.across_groups:
        message = (
            f"{counted(count, 'row')} have a copy in another group. They are not kept together, "
            "since that would chain too many groups into one. If they are one record, remove them."
        )
        yield Finding("equal-rows", "failed", "warning", message, rows=count)
    if count := split.copies.unjoined:
        message = (
            f"{counted(count, 'row')} are equal or nearly so, too many to keep in one part. "
            "If they are copies of one record, remove them."
        )
        yield Finding("equal-rows", "failed", "warning", message, rows=count)


def _rare_classes(roles: Roles, task: Task, records: Records, parts: Ints) -> Iterator[Finding]:
    counts = class_counts(records.y_true, parts)
    lacking = lacking_somewhere(counts)
    if lacking.any():
        names = [task.classes[code] for code in np.flatnonzero(lacking)]
        cause = (
            "this design"
            if not roles.stratify
            else "too few rows or groups; training had them first"
        )
        message = (
            f"Not every part has {listed(names)} ({cause}). Gather more rows of a rare class, or "
            "merge it with another."
        )
        yield Finding(
            "rare-class", "failed", "warning", message, roles.target, int(counts[:, lacking].sum())
        )


def _recorded_split(roles: Roles, records: Records, parts: Ints) -> Iterator[Finding]:
    remedy = "Have the data split afresh."
    for name, group in zip(roles.holdout.linking, records.groups.values(), strict=True):
        if astray := _rows_across_parts(group.codes, parts):
            shared = "area" if roles.holdout.places else f'"{name}"'
            message = f"{counted(astray, 'row')} share their {shared} with another part. {remedy}"
            yield Finding("group-overlap", "failed", "error", message, (name,), astray)
    if records.time is not None:
        for part in range(1, TEST + 1):
            later, earlier = records.time[parts == part], records.time[parts < part]
            if len(later) and (late := int((earlier >= later.min()).sum())):
                message = (
                    f"{counted(late, 'row')} should be before the {PARTS[part]} part. {remedy}"
                )
                columns = tuple({*roles.holdout.times[:1]} - {ROW_ORDER})
                is_a_tie = "time" in roles.inferred and earlier.max() == later.min()
                yield Finding(
                    "time-overlap",
                    "failed",
                    "warning" if is_a_tie else "error",
                    message,
                    columns,
                    late,
                )


def _rows_across_parts(codes: Ints, parts: Ints) -> int:
    codes, parts = codes[parts != UNUSED], parts[parts != UNUSED]
    seen_in = np.zeros((int(codes.max(initial=0)) + 1, UNUSED), bool)
    seen_in[codes, parts] = True
    return int((seen_in.sum(axis=1) > 1)[codes].sum())


def reused_rows(before: Ints, parts: Ints) -> Iterator[Finding]:
    """After a fresh split of a study that has been worked on."""
    fitted_on = int(((before >= 0) & (before < TEST) & (parts == TEST)).sum())
    tested_on = int(((before == TEST) & (parts < TEST)).sum())
    if fitted_on or tested_on:
        now, earlier = counted(fitted_on, "test row"), counted(tested_on, "earlier test row")
        moves = {
            f"{now} served to fit or choose before this split": fitted_on,
            f"{earlier} now serve to fit or choose": tested_on,
        }
        moved = ", and ".join(each for each, count in moves.items() if count)
        message = f"{moved}. What you learned then may flatter the new score."
        yield Finding(REUSED_ROWS, "failed", "warning", message, rows=fitted_on)


def growth_notes(roles: Roles, split: Split, earlier: dict[str, int]) -> Iterator[str]:
    placed = (split.before == UNPLACED) & (split.homes >= 0)
    gone = sum(earlier.values()) - earlier["unused"] - int((split.before >= 0).sum())
    if placed.any():
        counts = np.bincount(split.parts[placed], minlength=UNUSED + 1)
        where = ", ".join(f"{n:,} to {part}" for part, n in zip(PARTS, counts, strict=True) if n)
        yield f"Known rows keep their parts. New rows: {where}."
    if gone > 0:
        edits = " Without --id, a row with many edits counts as new."
        edits *= bool(placed.any() and not roles.key)
        yield f"The data lacks {counted(gone, 'row')} that the study had.{edits}"
    if roles.holdout.times and placed.any():
        yield "New rows join the period that they fall in; --resplit moves the periods forward."
