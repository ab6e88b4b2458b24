"""The sizes, folds and seed: those given, or else the existing study's, or the defaults."""

from dataclasses import replace
from typing import Any

from unseen.core.design import DEFAULT_FOLDS, Design
from unseen.core.errors import UnseenError, one_of, whole_number
from unseen.core.roles import (
    Roles,
    Task,
)
from unseen.partitioning.options import Request
from unseen.splitting.gap import spell_gap
from unseen.splitting.sizes import parse_sizes

THREE_PARTS, TWO_PARTS = "80/10/10", "80/20"
# With fewer rows than this, a tenth of them is too noisy to choose by, and folds are cheap.
SMALL_DATA = 20_000
# Past either, models are fitted on a sample.
_MOST_ROWS, _MOST_CELLS, _LEAST_SAMPLE = 10_000_000, 50_000_000, 50


def resolve_design(
    request: Request, roles: Roles, task: Task | None, rows: int, by_size: bool
) -> Design:
    """The design given, and for the rest the existing study's or the default."""
    given = request.given
    stored = request.inherited.design if request.inherited else None
    has_classes = task is not None and task.kind == "classification"
    if "balance" in given and not has_classes:
        raise UnseenError("bad-option", "--balance needs one target with classes. Leave it out.")
    if stored:
        gap, balance = stored.gap if roles.time else None, stored.balance if has_classes else None
        stored = replace(stored, gap=gap, balance=balance)
    asked: dict[str, Any] = {}
    if "folds" in given:
        asked["folds"] = whole_number("--folds", given["folds"], 2)
    if "seed" in given:
        asked["seed"] = whole_number("--seed", given["seed"], 0)
    if "gap" in given:
        asked["gap"] = spell_gap(given["gap"])
    if "balance" in given:
        asked["balance"] = one_of("balance", given["balance"], ("train", "all"))
    for option, value in asked.items():
        request.agree(option, value, getattr(stored, option, None))
    if given.get("no_infer"):
        asked["infer"] = False
        request.agree("no_infer", True, stored and not stored.infer)

    two_parts = "folds" in given or (by_size and rows < SMALL_DATA)
    spelled = given.get(
        "sizes", stored.spelled if stored else TWO_PARTS if two_parts else THREE_PARTS
    )
    sizes = parse_sizes(spelled)
    weights = sizes.weights(rows, growing=bool(request.binding))
    if stored and request.binding:
        same = weights == parse_sizes(stored.spelled).weights(rows, growing=True)
        request.agree("sizes", stored.spelled if same else sizes.spelled, stored.spelled)
    train, validation, test = (weight / sum(weights) for weight in weights)
    if "folds" not in given and not request.binding and (not stored or "sizes" in given):
        asked["folds"] = None if validation else DEFAULT_FOLDS
    if "sample" in given:
        asked["sample"] = whole_number("--sample", given["sample"], _LEAST_SAMPLE)
    elif not stored and (rows > _MOST_ROWS or rows * len(roles.features) > _MOST_CELLS):
        asked["sample"] = min(
            max(_MOST_CELLS // 2 // max(len(roles.features), 1), SMALL_DATA), _MOST_ROWS // 10
        )
    if not request.binding:
        asked["checked"] = asked["near_copies"] = True
    design = stored or Design((train, validation, test), sizes.spelled)
    return replace(design, sizes=(train, validation, test), spelled=sizes.spelled, **asked)
