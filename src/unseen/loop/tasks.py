"""What a worker does: fit the steps that candidates share, or finish some candidates."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from sklearn.base import clone

from unseen.core.arrays import Ints
from unseen.loop.families import Family, Member
from unseen.loop.inputs import Inputs
from unseen.loop.steps import Step, fit_step, spread_over
from unseen.loop.stopping import fit_model


class Judge[Result](Protocol):
    """What the caller adds to the loop: how a step is fitted, and what is kept of a fit."""

    def arguments(self, step: Step, estimator: Any, rows: Ints) -> dict[str, Any]:
        """The keywords with which to fit `estimator`, a copy of the step, on these rows."""

    def judged(self, model: Any, inputs: Inputs, seconds: float) -> Result:
        """`model` is the last step, and answers for the rows of `inputs` alone."""

    def failed(self, error: Exception, seconds: float) -> Result: ...


@dataclass(frozen=True)
class Done[Result]:
    candidate: int
    fold: int
    result: Result


@dataclass(frozen=True)
class Branch:
    """Families on one fold. Each candidate's share of the steps so far took `seconds`.

    A plain fit of the last step may use so many `threads`.
    """

    fold: int
    inputs: Inputs
    families: tuple[Family, ...]
    seconds: float = 0
    threads: int = 1

    @property
    def members(self) -> list[Member]:
        return [member for family in self.families for member in family.members]


def advance(branch: Branch, count: int, judge: Judge[Any]) -> tuple[Inputs, float] | None:
    """The rows after the branch's first steps, and the seconds so far; None if a step fails."""
    start, inputs = time.perf_counter(), branch.inputs
    try:
        for step in branch.families[0].steps[:count]:
            inputs = _through(step, inputs, judge)
    except Exception:
        return None
    return inputs, branch.seconds + (time.perf_counter() - start) / len(branch.members)


def finish[Result](branch: Branch, judge: Judge[Result]) -> list[Done[Result]]:
    """Fit and judge a branch of one family: by its shortcut, and plainly where that gives way."""
    (family,) = branch.families
    if family.shortcut is None or len(family.members) < 2:
        return [_plainly(member, branch, judge) for member in family.members]
    count = len(family.steps) - 1
    if advanced := advance(branch, count, judge):
        family = family.after(count)
        branch = Branch(branch.fold, advanced[0], (family,), advanced[1])
        start, models = time.perf_counter(), _by_shortcut(family, branch.inputs, judge)
        return served(branch, models, time.perf_counter() - start, judge)
    return served(branch, [None] * len(family.members), 0, judge)


def served[Result](
    branch: Branch, models: Sequence[Any], seconds: float, judge: Judge[Result]
) -> list[Done[Result]]:
    """Judge the stand-in of each member. Where there is none, fit the member itself."""
    share = branch.seconds + seconds / len(models)
    return [
        _plainly(member, branch, judge)
        if model is None
        else Done(member.position, branch.fold, judge.judged(model, branch.inputs, share))
        for member, model in zip(branch.members, models, strict=True)
    ]


def _by_shortcut(family: Family, inputs: Inputs, judge: Judge[Any]) -> Sequence[Any]:
    assert family.shortcut is not None
    models, step = [member.model for member in family.members], family.steps[-1]
    try:
        arguments = judge.arguments(step, clone(models[0]), inputs.fitting.rows)
        if arguments.keys() <= {"sample_weight"}:
            return family.shortcut.stand_ins(models, _safe(inputs, step).fitting, arguments)
    except Exception:
        # The plain fits will meet the same fault, each in its own words.
        pass
    return [None] * len(models)


def _plainly[Result](member: Member, branch: Branch, judge: Judge[Result]) -> Done[Result]:
    start, inputs, last = time.perf_counter() - branch.seconds, branch.inputs, member.steps[-1]
    try:
        for step in member.steps[:-1]:
            inputs = _through(step, inputs, judge)
        model, inputs = clone(last.estimator), _safe(inputs, last)
        fitting = inputs.fitting
        with spread_over(branch.threads):
            fit_model(model, fitting.X, fitting.y, judge.arguments(last, model, fitting.rows))
    except Exception as error:
        return Done(member.position, branch.fold, judge.failed(error, time.perf_counter() - start))
    result = judge.judged(model, inputs, time.perf_counter() - start)
    return Done(member.position, branch.fold, result)


def _through(step: Step, inputs: Inputs, judge: Judge[Any]) -> Inputs:
    estimator, inputs = clone(step.estimator), _safe(inputs, step)
    fitting, held_out, training = inputs.fitting, inputs.held_out, inputs.training
    arguments = judge.arguments(step, estimator, fitting.rows)
    # The rows fitted on are transformed again to be scored: a target encoder treats them otherwise.
    return replace(
        inputs,
        fitting=fitting.transformed(fit_step(estimator, fitting.X, fitting.y, arguments)),
        held_out=held_out.through(estimator),
        training=training and training.through(estimator),
    )


def _safe(inputs: Inputs, step: Step) -> Inputs:
    return inputs if step.is_tame else inputs.private()
