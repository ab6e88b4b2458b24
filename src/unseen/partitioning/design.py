"""The sizes, folds and seed: those given, or else the existing study's, or the defaults."""

from dataclasses import replace
from typing import Any

import numpy as np

from unseen.core.arrays import Array, Ints
from unseen.core.design import DEFAULT_FOLDS, UNUSED, Design
from unseen.core.errors import UnseenError
from unseen.core.roles import Roles
from unseen.partitioning.plan import Plan
from unseen.partitioning.spec import Request, SplitSpec
from unseen.splitting.sizes import Sizes, parse_sizes

THREE_PARTS, TWO_PARTS = "80/10/10", "80/20"
# With fewer rows than this, a tenth of them is too noisy to choose by, and folds are cheap.
SMALL_DATA = 20_000
# Past either, models are fitted on a sample.
_MOST_ROWS, _MOST_CELLS = 10_000_000, 50_000_000


def resolve_design(plan: Plan, rows: int, recorded: Ints | None, times: Array | None) -> Design:
    """For so many usable rows. `recorded` are their parts, where the data has its own."""
    request, spec = plan.request, plan.request.spec
    stored = _stored_design(plan)
    asked: dict[str, Any] = {
        "folds": spec.folds,
        "seed": spec.seed,
        "gap": spec.gap,
        "balance": spec.balance,
    }
    asked = {option: value for option, value in asked.items() if value is not None}
    for option, value in asked.items():
        request.agree(option, value, getattr(stored, option, None))
    if spec.no_infer:
        asked["infer"] = False
        request.agree("no_infer", True, stored and not stored.infer)

    given = spec.sizes if recorded is None else _recorded_sizes(spec, recorded)
    sizes = given or parse_sizes(stored.spelled if stored else _default_sizes(request, rows))
    if sizes.horizon and times is None and not given:
        # The study has been given a design without time.
        sizes = given = parse_sizes(_default_sizes(request, rows))
    gap = spec.gap or (stored and stored.gap)
    weights = sizes.weights(rows, bool(request.binding), times, gap)
    if stored and request.binding and spec.sizes:
        is_same = weights == parse_sizes(stored.spelled).weights(rows, True, times, gap)
        request.agree("sizes", stored.spelled if is_same else sizes.spelled, stored.spelled)
    train, validation, test = (weight / sum(weights) for weight in weights)
    if spec.folds is None and (given or not stored):
        kept = stored.folds if stored and request.binding else None
        asked["folds"] = kept or (None if validation else DEFAULT_FOLDS)
    if sample := spec.sample or (None if stored else _default_sample(rows, plan.roles)):
        asked["sample"] = sample
    if not request.binding:
        asked["naive_baseline"] = True
    design = stored or Design((train, validation, test), sizes.spelled)
    return replace(design, sizes=(train, validation, test), spelled=sizes.spelled, **asked)


def _stored_design(plan: Plan) -> Design | None:
    """Without what no longer suits the roles."""
    is_coded, inherited = plan.task and plan.task.is_coded, plan.request.inherited
    if plan.request.spec.balance and not is_coded:
        raise UnseenError("bad-option", "--balance needs one target with classes. Leave it out.")
    if not inherited:
        return None
    gap = inherited.design.gap if plan.roles.holdout.times else None
    return replace(
        inherited.design, gap=gap, balance=inherited.design.balance if is_coded else None
    )


def _recorded_sizes(spec: SplitSpec, recorded: Ints) -> Sizes:
    if spec.sizes or spec.gap:
        raise UnseenError("bad-option", "--part settles the parts. Leave --sizes and --gap out.")
    train, validation, test = np.bincount(recorded, minlength=UNUSED)
    return parse_sizes(f"{max(train, 1)}:{validation}:{max(test, 1)}")


def _default_sizes(request: Request, rows: int) -> str:
    is_for_models = request.check_task or request.is_audit
    return TWO_PARTS if request.spec.folds or (is_for_models and rows < SMALL_DATA) else THREE_PARTS


def _default_sample(rows: int, roles: Roles) -> int | None:
    if rows <= _MOST_ROWS and rows * len(roles.features) <= _MOST_CELLS:
        return None
    return min(max(_MOST_CELLS // 2 // max(len(roles.features), 1), SMALL_DATA), _MOST_ROWS // 10)
