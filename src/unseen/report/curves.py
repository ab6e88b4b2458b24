"""Learning and validation curves, laid out for the report's template to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

from unseen.core.estimate import figure
from unseen.core.results import Point, Selection
from unseen.report import wording

_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 284, 12, 132
_MOST_LABELS = 5


@dataclass(frozen=True)
class Curve:
    """Positions are in the drawing's units. The points are evenly spaced along the bottom."""

    along: str
    description: str
    lines: dict[str, list[tuple[float, float]]]
    bottom_labels: list[tuple[float, str]]
    side_labels: list[tuple[float, str]]


def curves_of(selection: Selection) -> list[Curve]:
    learning = selection.learning_curve
    curves = [_curve("training rows", learning.points)] if learning else []
    return curves + [_curve(*each) for each in selection.validation_curves().items()]


def _curve(along: str, points: Sequence[Point]) -> Curve:
    scores: dict[str, list[float | None]] = {
        "train": [point.train for point in points],
        "validation": [point.validation for point in points],
    }
    known = [score for line in scores.values() for score in line if score is not None]
    least, most = min(known), max(known)
    across = [
        round(_LEFT + (_RIGHT - _LEFT) * at / (len(points) - 1), 1) for at in range(len(points))
    ]

    def height(score: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (score - least) / (most - least or 1), 1)

    labels = [wording.setting(point.at)[:12] for point in points]
    told = (f"{figure(p.validation)} at {label}" for p, label in zip(points, labels, strict=True))
    return Curve(
        along,
        f"Validation score by {along}: {', '.join(told)}",
        {
            part: [(x, height(y)) for x, y in zip(across, line, strict=True) if y is not None]
            for part, line in scores.items()
        },
        list(zip(across, labels, strict=True))[:: -(-len(points) // _MOST_LABELS)],
        [(height(score), figure(score)) for score in sorted({least, (least + most) / 2, most})],
    )
