"""What selection and a look at the test set leave behind."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from unseen.core.calibration import Calibration
from unseen.core.decision import Requirement, Slicing
from unseen.core.estimate import Estimate
from unseen.core.finding import Finding
from unseen.core.holdout import Holdout
from unseen.core.upgrade import Upgrade

BASELINE, ENSEMBLE = "baseline", "ensemble"
MEAN, CLASS_SHARES = "mean", "class shares"
_STATUSES = "ok", "dropped", "failed"


@dataclass(frozen=True)
class CandidateResult:
    """One model with one choice of settings. `source` says where the model came from.

    `difference` is its validation score less the winner's. `complexity` is 0 for the simplest.
    `class_factors` undo in its probabilities what balancing did to the classes' shares.
    An ensemble's `members` are the ids of other candidates, with their weights.
    """

    id: str
    name: str
    params: dict[str, Any]
    status: Literal["ok", "dropped", "failed"]
    source: Literal["built-in", "estimator", "predictions"]
    train: float | None = None
    validation: Estimate | None = None
    folds: tuple[float | None, ...] = ()
    verdict: Literal["underfits", "overfits", "fits"] | None = None
    reason: str | None = None
    difference: Estimate | None = None
    close_to_best: bool | None = None
    threshold: float | None = None
    complexity: int = 0
    class_factors: tuple[float, ...] = ()
    members: dict[str, float] = field(default_factory=dict)
    calibration: Calibration | None = None


@dataclass(frozen=True)
class Point:
    """The scores at a number of training rows, or at a value of a setting."""

    at: Any
    train: float | None
    validation: float


@dataclass(frozen=True)
class LearningCurve:
    points: tuple[Point, ...]
    more_data: Literal["would help", "might help", "would hardly help"]


@dataclass(frozen=True)
class DesignScore:
    """A score on training rows under one meaning of new, by the `model` that it names."""

    holdout: Holdout
    chosen: bool
    estimate: Estimate
    model: str

    @property
    def new(self) -> str:
        return self.holdout.new

    @property
    def columns(self) -> tuple[str, ...]:
        return self.holdout.named


@dataclass(frozen=True)
class ScoreWithout:
    """The validation score of a `model` that is not given the columns that are too good."""

    columns: tuple[str, ...]
    estimate: Estimate
    model: str


@dataclass(frozen=True)
class SearchOptions:
    """The options of `select` that can change its result, as far as a command line can say them."""

    model: tuple[str, ...] = ()
    metric: str | None = None
    trials: int | None = None
    seconds: float | None = None
    nested: bool = False
    threshold: float | str | None = None
    has_own_metric: bool = False


@dataclass(frozen=True)
class Selection:
    """`digest` identifies the winner's validation predictions.

    `corrected` is the winner's validation score, less what it owes to having been chosen.
    In a time design, `walk_forward` has the winner's score in each period, when fitted
    on those before it.
    `random_split` is what ignoring groups, time and copies would have claimed. `importance` is
    the score that shuffling a feature costs, and `asked` has the options that were given.
    `metric_given` says what a metric function was called with.
    """

    metric: str
    higher_is_better: bool
    candidates: tuple[CandidateResult, ...]
    winner: str
    digest: str
    versions: dict[str, str]
    corrected: Estimate | None = None
    learning_curve: LearningCurve | None = None
    walk_forward: tuple[float | None, ...] = ()
    random_split: Estimate | None = None
    importance: dict[str, float] = field(default_factory=dict)
    asked: SearchOptions = field(default_factory=SearchOptions)
    upgrade: Upgrade | None = None
    metric_given: str | None = None
    findings: tuple[Finding, ...] = ()
    designs: tuple[DesignScore, ...] = ()
    baseline_name: str | None = None
    without_suspects: ScoreWithout | None = None

    @property
    def best(self) -> CandidateResult:
        return next(candidate for candidate in self.candidates if candidate.id == self.winner)

    def ranked(self) -> list[CandidateResult]:
        """Best first, failures last. Of equal scores, the simpler model leads."""
        order = ranked(self.candidates, self.higher_is_better)
        # An ensemble may lead by too little to win, and calibration may cost a little accuracy.
        ahead = [each for each in order[: order.index(self.best)] if each.id == BASELINE]
        first = [*ahead, self.best]
        return first + [each for each in order if all(each is not other for other in first)]

    @property
    def leading(self) -> CandidateResult:
        """The winner, or the member that weighs most in it. The curves are those of this one."""
        name = next(iter(self.best.members), self.winner)
        return next(candidate for candidate in self.candidates if candidate.id == name)

    def validation_curves(self) -> dict[str, list[Point]]:
        """For each setting of the leading model: at each value tried, the best candidate there."""
        kin = [each for each in self.ranked() if each.name == self.leading.name and not each.reason]
        curves = {}
        for setting in self.leading.params:
            by_value = {
                repr(each.params[setting]): Point(
                    each.params[setting], each.train, float(each.validation or 0)
                )
                for each in reversed(kin)
                if setting in each.params
            }
            if len(by_value) > 1:
                curves[setting] = sorted(by_value.values(), key=_along_the_axis)
        return curves


def _along_the_axis(point: Point) -> tuple[float, str]:
    return point.at if isinstance(point.at, int | float) else math.inf, str(point.at)


def ranked(results: tuple[CandidateResult, ...], higher_is_better: bool) -> list[CandidateResult]:
    def loss(result: CandidateResult) -> float:
        if result.status == "failed" or result.validation is None:
            return float("inf")
        # Rounded, so that noise in the last digits breaks no tie.
        return float(f"{float(result.validation):.12g}") * (-1 if higher_is_better else 1)

    return sorted(
        results, key=lambda each: (_STATUSES.index(each.status), loss(each), each.complexity)
    )


@dataclass(frozen=True)
class Addition:
    """An option that was first given when the look's scores were known."""

    at: str
    kind: Literal["against", "by", "require"]
    value: str


@dataclass(frozen=True)
class Look:
    """One line of the ledger. `digest` identifies the test rows and the predictions for them.

    `by` and `require` were asked for with the look, and the `added` ones later.
    """

    number: int
    at: str
    model: str
    digest: str
    rows: int
    reason: str | None = None
    rival: str | None = None
    rival_digest: str | None = None
    by: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    added: tuple[Addition, ...] = ()

    @property
    def took_its_rival_later(self) -> bool:
        return any(each.kind == "against" for each in self.added)


@dataclass(frozen=True)
class Evaluation:
    """The scores that a look showed. `difference` is the model's less the baseline's.

    `against` has the scores of the `rival`, and `against_difference` the model's less those.
    `failed_earlier` are rules that this look did not meet, and that were then no longer asked.
    """

    look: int
    model: str
    test: dict[str, Estimate]
    baseline: dict[str, Estimate]
    findings: tuple[Finding, ...] = ()
    difference: dict[str, Estimate] = field(default_factory=dict)
    baseline_name: str | None = None
    rival: str | None = None
    against: dict[str, Estimate] = field(default_factory=dict)
    against_difference: dict[str, Estimate] = field(default_factory=dict)
    lower_is_better: tuple[str, ...] = ()
    slicings: tuple[Slicing, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    failed_earlier: tuple[Requirement, ...] = ()


@dataclass(frozen=True)
class Forecast:
    """A test score of `at` will have an interval of about `half_width` to either side."""

    metric: str
    at: float
    half_width: float
