"""Words for what counts as new."""

from unseen.core.errors import listed
from unseen.core.holdout import ROW_ORDER, Holdout, LaterTime, NewBlocks, NewGroups, NewPlaces
from unseen.core.shell import flag


def order(holdout: Holdout) -> str:
    if not holdout.times:
        return "shuffled"
    by_position = holdout.times == (ROW_ORDER,)
    return "in the file's order" if by_position else f"in order of {listed(holdout.times)}"


def units(holdout: Holdout) -> str:
    """Empty where each row is placed by itself."""
    if isinstance(holdout, NewBlocks):
        return f"in blocks of {holdout.length:,} rows"
    if isinstance(holdout, NewPlaces):
        sides = " by ".join(f"{side:.3g}" for side in holdout.cell)
        return f"keeping together areas of {sides} in {listed(holdout.places)}"
    if holdout.series and not holdout.grouping:
        return f"for each {listed(holdout.series)}"
    return f"keeping each {_group(holdout.grouping)} together" if holdout.grouping else ""


def new_rows(holdout: Holdout, noun: str) -> str:
    """What the test score speaks for."""
    match holdout:
        case NewGroups():
            return f"{noun} of a new {_group(holdout)}"
        case LaterTime(whole=None, ongoing=series) if series:
            return f"later {noun} of the same {listed(series)}"
        case NewPlaces():
            return f"{noun} in new areas"
        case LaterTime(whole=whole):
            return f"later {new_rows(whole, noun) if whole else noun}"
        case NewBlocks():
            return "new stretches of rows"
    return f"new {noun}"


def options(holdout: Holdout) -> str:
    """What makes it the test. Empty where only inference can."""
    if isinstance(holdout, NewBlocks) or (holdout.grouping and holdout.grouping.by_prefix):
        return ""
    flags = (flag(option, *values) for option, values in holdout.options().items())
    return " ".join(filter(None, flags)) or "--no-infer"


def _group(groups: NewGroups) -> str:
    if groups.pattern:
        return f"match of {listed([groups.pattern])}"
    return listed(groups.columns) + (" prefix" if groups.by_prefix else "")
