"""Words for what counts as new."""

from unseen.core.errors import listed
from unseen.core.holdout import ROW_ORDER, Holdout, LaterTime, NewBlocks, NewGroups


def order(holdout: Holdout) -> str:
    if not holdout.times:
        return "shuffled"
    by_position = holdout.times == (ROW_ORDER,)
    return "in the file's order" if by_position else f"in order of {listed(holdout.times)}"


def units(holdout: Holdout) -> str:
    """Empty where each row is placed by itself."""
    if isinstance(holdout, NewBlocks):
        return f"in blocks of {holdout.length:,} rows"
    return f"keeping each {_group(holdout.grouping)} together" if holdout.grouping else ""


def new_rows(holdout: Holdout, noun: str) -> str:
    """What the test score speaks for."""
    match holdout:
        case NewGroups():
            return f"{noun} of a new {_group(holdout)}"
        case LaterTime(whole=whole):
            return f"later {new_rows(whole, noun) if whole else noun}"
        case NewBlocks():
            return "new stretches of rows"
    return f"new {noun}"


def _group(groups: NewGroups) -> str:
    if groups.pattern:
        return f"match of {listed([groups.pattern])}"
    return listed(groups.columns) + (" prefix" if groups.by_prefix else "")
