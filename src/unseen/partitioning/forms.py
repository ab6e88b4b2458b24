"""The forms that a table has had in this process, so that editing it draws no new test set."""

import contextlib
from dataclasses import dataclass, field, replace

import numpy as np

from unseen.core.arrays import Hashes, Ints, positions_of
from unseen.core.design import UNPLACED
from unseen.core.errors import UnseenError
from unseen.core.manifest import Manifest
from unseen.partitioning.dividing import Division, Plan, divide
from unseen.tables.pairing import Content, paired_rows

_MOST_FORMS, _MOST_BYTES = 12, 1 << 28
# A table is another's form if they share this much of the smaller. It takes over the parts if they
# share this much of the larger; in time more, since many new rows should move the cuts.
_SAME_ROWS, _SAME_PARTS, _SAME_PERIODS = 0.6, 2 / 3, 0.95

type Subject = tuple[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Form:
    """`origins` are the keys that its rows had in the first form. All forms share their `looks`.

    `design` is None for a stored study, which neither takes parts nor passes them on.
    """

    subject: Subject
    design: object
    content: Content
    keys: Hashes
    origins: Hashes
    parts: Ints
    draws: Hashes
    carried: int = 0
    looks: list[tuple[Subject, Hashes]] = field(default_factory=list)


_FORMS: list[Form] = []


def subject_of(manifest: Manifest) -> Subject:
    return manifest.data.fingerprint, manifest.roles.target


def form_of(manifest: Manifest) -> Form | None:
    return next((each for each in _FORMS if each.subject == subject_of(manifest)), None)


def divide_as_before(plan: Plan, is_stored: bool, afresh: bool) -> tuple[Division, int]:
    """Divide a table from Python; and count the rows that took their part from an earlier form."""
    identity, roles, columns = plan.identity, plan.roles, plan.pairing
    design = plan.design.sizes, plan.design.seed, plan.design.gap, plan.design.balance == "all"
    units = (
        roles.group,
        roles.times,
        roles.block,
        {*roles.stratify} - {*roles.target},
        bool(roles.stratify),
        plan.design.infer,
    )
    form = Form(
        (identity.fingerprint, roles.target),
        None if is_stored or roles.part else (design, units),
        Content(
            plan.table.frame([each.name for each in columns]),
            columns,
            bool(roles.target),
            _labels(plan),
        ),
        identity.key,
        identity.key,
        plan.records.status,
        identity.draw,
    )
    division = None
    if found := _earlier(form):
        earlier, rows = found
        is_known = rows >= 0
        origins = np.where(is_known, earlier.origins[rows], identity.key)
        form = replace(form, origins=origins, looks=earlier.looks)
        share = is_known.sum() / max(len(rows), len(earlier.keys))
        # The same table would be given the same parts anyway.
        is_needed = earlier.subject != form.subject or earlier.carried
        fits = form.design is not None and form.design == earlier.design and not afresh
        if fits and is_needed and share >= (_SAME_PERIODS if roles.time else _SAME_PARTS):
            division, carried = _carried(plan, earlier, rows)
            form = replace(form, carried=carried)
    division = division or divide(plan)
    _remember(replace(form, parts=division.homes, draws=division.draw))
    return division, form.carried


def _labels(plan: Plan) -> Hashes | None:
    """An id or a pandas index stays with its row through most steps of a notebook."""
    if plan.roles.key:
        return plan.identity.key
    index = getattr(getattr(plan.table, "native", None), "index", None)
    is_whole = getattr(getattr(index, "dtype", None), "kind", "") in ("i", "u")
    return np.array(index, np.int64).view(np.uint64) if is_whole else None


def _earlier(form: Form) -> tuple[Form, Ints] | None:
    """The form that is most like it, and for each row its position there or -1."""
    kin = [each for each in _FORMS if each.content.has_target == form.content.has_target]
    for each in sorted(kin, key=lambda f: (f.design != form.design, f.subject != form.subject)):
        if each.subject == form.subject:
            is_unmoved = np.array_equal(each.keys, form.keys)
            return each, np.arange(len(form.keys)) if is_unmoved else positions_of(
                form.keys, each.keys
            )
        rows = paired_rows(each.content, form.content)
        if (rows >= 0).sum() >= _SAME_ROWS * min(len(rows), len(each.keys)):
            return each, rows
    return None


def _carried(plan: Plan, earlier: Form, rows: Ints) -> tuple[Division | None, int]:
    parts = np.where(rows >= 0, earlier.parts[rows].clip(min=UNPLACED), UNPLACED)
    # With their draws, the rows keep their folds too.
    draws = np.where(rows >= 0, earlier.draws[rows], plan.identity.draw)
    with contextlib.suppress(UnseenError):
        division = divide(replace(plan, identity=replace(plan.identity, draw=draws), carried=parts))
        return division, int(((parts >= 0) & (division.homes == parts)).sum())
    return None, 0


def _remember(form: Form) -> None:
    """The latest first. It always stays, and the others while they take little memory."""
    others = [f for f in _FORMS if (f.subject, f.design) != (form.subject, form.design)]
    sizes = np.cumsum([2 * f.content.cells.estimated_size() + 25 * len(f.keys) for f in others])
    _FORMS[:] = [form, *others[: sizes.searchsorted(_MOST_BYTES)]][:_MOST_FORMS]
