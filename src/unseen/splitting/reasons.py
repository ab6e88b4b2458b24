"""Why a row is in no part. Kernels give such a row a negative code in place of its bin."""

import numpy as np

from unseen.core.arrays import Ints
from unseen.core.design import UNPLACED
from unseen.core.errors import counted

NO_TARGET, NO_GROUP, NO_TIME, NO_PART, GAP, OTHER_PERIOD, LINKS_PARTS, SURPLUS = range(-2, -10, -1)
NO_IMAGE = -10

REASONS = {
    NO_TARGET: "no target",
    NO_GROUP: "no group",
    NO_TIME: "no time",
    NO_PART: "no part",
    NO_IMAGE: "unreadable image",
    GAP: "in the gap between parts",
    OTHER_PERIOD: "outside its part's period",
    LINKS_PARTS: "links two parts",
    SURPLUS: "left over by balancing",
}


def tally_of_reasons(outcome: Ints) -> str:
    reasons, counts = np.unique(-outcome[outcome < UNPLACED], return_counts=True)
    why = ", ".join(
        f"{REASONS[-int(code)]}: {n:,}" for code, n in zip(reasons, counts, strict=True)
    )
    return f"{counted(int(counts.sum()), 'row')} unused ({why})."
