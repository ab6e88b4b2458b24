"""A map from a model's probabilities to truer ones."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    """Each class's odds become (p + floor) ** slope * exp(shift), for its probability p.

    The slope is positive, so the map is strictly increasing. Only two classes have `shifts`.
    """

    floor: float
    slope: float
    shifts: tuple[float, ...] = ()
