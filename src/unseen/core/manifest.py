"""Everything that a study knows, apart from its rows, its model and its ledger."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from unseen.core.design import PARTS, Design, Period
from unseen.core.finding import Finding
from unseen.core.holdout import ROW_ORDER, Holdout
from unseen.core.results import CLASS_SHARES, MEAN, Evaluation, Forecast, Selection
from unseen.core.roles import Roles
from unseen.core.schema import Column, Reading, TableFormat
from unseen.core.task_spec import TaskSpec

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Data:
    """The input. `former_columns` are its earlier shapes, under which some rows are remembered.

    `source` is the name of its file, if it had one, and `reading` the options that it was read
    with. With `links`, the parts link to its images.
    """

    name: str
    fingerprint: str
    format: TableFormat
    columns: tuple[Column, ...]
    key_version: int
    former_columns: tuple[tuple[Column, ...], ...] = ()
    source: str | None = None
    reading: Reading = field(default_factory=Reading)
    links: bool = False

    @property
    def image(self) -> Column | None:
        return next((column for column in self.columns if column.kind == "image"), None)

    def named(self, names: Sequence[str]) -> list[Column]:
        by_name = {column.name: column for column in self.columns}
        return [by_name[name] for name in names]


@dataclass(frozen=True)
class Manifest:
    """`notes` say what was assumed; `files` holds a digest of each part and model.

    `strongest` are the features that explain most of the target alone, with their shares.
    It `has_inherited_parts` if a fresh split of its data would give other ones.
    `rivals` are the other meanings of new that the table supports.
    """

    unseen_format: int
    data: Data
    task: TaskSpec | None
    roles: Roles
    design: Design
    parts: dict[str, int]
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    periods: tuple[Period, ...] = ()
    files: dict[str, str] = field(default_factory=dict)
    selection: Selection | None = None
    evaluation: Evaluation | None = None
    forecast: Forecast | None = None
    strongest: dict[str, float] = field(default_factory=dict)
    has_inherited_parts: bool = False
    rivals: tuple[Holdout, ...] = ()

    @property
    def fitted_rows(self) -> int:
        """About how many of the training rows the models see."""
        return min(self.design.sample or self.parts["train"], self.parts["train"])

    @property
    def numbered_series(self) -> tuple[str, ...]:
        """The features that name a series by a number, which measures nothing."""
        series = self.data.named([n for n in self.roles.series if n in self.roles.features])
        return tuple(each.name for each in series if each.kind == "number")

    @property
    def baseline_name(self) -> str | None:
        """That of the latest stage, or None before any has scored one."""
        if not (self.task and (stage := self.evaluation or self.selection)):
            return None
        return stage.baseline_name or (CLASS_SHARES if self.task.classes else MEAN)

    @property
    def was_checked(self) -> bool:
        """The first studies were split before there were checks."""
        return any(each.code == "target-leak" for each in self.findings)

    @property
    def all_findings(self) -> tuple[Finding, ...]:
        return self.findings + self.model_findings

    @property
    def model_findings(self) -> tuple[Finding, ...]:
        evaluation, upgrade = self.evaluation, self.selection and self.selection.upgrade
        refitted = (upgrade.finding(evaluation.look if evaluation else None),) if upgrade else ()
        of_stages = (stage.findings for stage in (self.selection, evaluation) if stage)
        return sum(of_stages, refitted)

    @property
    def tested_an_earlier_model(self) -> bool:
        evaluation, upgrade = self.evaluation, self.selection and self.selection.upgrade
        return bool(evaluation and upgrade and upgrade.replaced_model_of(evaluation.look))

    def checked(self) -> Manifest:
        """For one that was read from a file, whose fields may each be sound and yet not agree."""
        roles, selection, evaluation = self.roles, self.selection, self.evaluation
        named = {*roles.target, *roles.features, *roles.stratify}
        named |= {name for each in (roles.holdout, *self.rivals) for name in each.named}
        named |= {name for name in (roles.id, roles.weight, roles.part) if name}
        tested = evaluation.test.keys() if evaluation else None
        agreements = {
            "parts": self.parts.keys() == {*PARTS}
            and min(self.parts["train"], self.parts["test"]) > 0,
            "roles": named <= {ROW_ORDER, *(column.name for column in self.data.columns)},
            "task": bool(self.task) == bool(roles.target) >= bool(selection or evaluation),
            "positive": not self.task
            or {self.task.positive, self.task.scored} <= {None, *self.task.classes},
            "winner": not selection or selection.winner in (c.id for c in selection.candidates),
            "scores": not evaluation or (bool(tested) and tested == evaluation.baseline.keys()),
        }
        for subject in (subject for subject, holds in agreements.items() if not holds):
            raise ValueError(f'"{subject}" does not agree with the rest')
        return self
