"""Why a row is in no part. Kernels give such a row a negative code in place of its bin."""

NO_TARGET, NO_GROUP, NO_TIME, NO_PART, GAP, OTHER_PERIOD, LINKS_PARTS, SURPLUS = range(-2, -10, -1)

REASONS = {
    NO_TARGET: "no target",
    NO_GROUP: "no group",
    NO_TIME: "no time",
    NO_PART: "no part",
    GAP: "in the gap between parts",
    OTHER_PERIOD: "outside its group's period",
    LINKS_PARTS: "links two parts",
    SURPLUS: "left over by balancing",
}
