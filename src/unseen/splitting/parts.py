"""Training, validation and test parts, for any design."""

import numpy as np

from unseen.core.arrays import Ints
from unseen.core.design import PARTS, TEST, TRAIN, VALIDATION
from unseen.core.errors import UnseenError, counted
from unseen.splitting.assign import assign
from unseen.splitting.gap import Gap
from unseen.splitting.rows import Rows
from unseen.splitting.sizes import Weights
from unseen.splitting.time import by_time


def priority(weights: Weights) -> list[int]:
    """The parts that exist, in the order in which they get a rare class."""
    return [part for part in (TRAIN, TEST, VALIDATION) if weights[part]]


def split_rows(rows: Rows, weights: Weights, gap: Gap, exact: bool = False) -> Ints:
    """Each row's part, or the reason that it has none. `exact` weights count each period's rows."""
    wanted = sorted(priority(weights))
    if (units := rows.unit_count()) < len(wanted):
        raise UnseenError(
            "too-few-rows",
            f"{counted(units, 'row' if rows.unit is None else 'separate group')} cannot fill "
            f"{len(wanted)} parts. Give more data, or fewer parts.",
        )
    if rows.time is None:
        return assign(rows, weights, priority(weights))
    bins = by_time(rows, rows.time, [weights[part] for part in wanted], gap, exact)
    parts = np.where(bins == len(wanted) - 1, TEST, bins)
    for part in wanted:
        if not (parts == part).any():
            cause = "the gap" if gap else "keeping groups whole in time order"
            next_step = "a shorter --gap" if gap else "--group or --time alone"
            raise UnseenError(
                "empty-part", f"{cause} leaves no row for the {PARTS[part]} part. Give {next_step}."
            )
    return parts
