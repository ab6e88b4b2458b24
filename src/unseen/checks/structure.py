"""How a table's rows belong together: the likeliest group, time and place, and which decides."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from unseen.checks import evidence, panels
from unseen.checks.candidates import Candidate, Role, time_variable
from unseen.checks.evidence import Observed, Statistics
from unseen.checks.names import names_a_latitude
from unseen.checks.scorer import LIKELY, POSSIBLE, STRONG, fitted_scorer
from unseen.core.holdout import ROW_ORDER, Holdout, NewRows
from unseen.core.roles import Exclusion

_BEYOND_CHANCE, _TOWN_IN_DEGREES, _FEW_ROWS = 4, 0.2, 1000
_NO_HOLDOUT = NewRows()
_IN_RUNS, _SAME_ORDER, _LIKELY_ORDER = 0.7, 0.9, 0.55


@dataclass(frozen=True)
class Proposal:
    """Columns that may have a role, with the evidence."""

    role: Role
    columns: tuple[str, ...]
    by_prefix: bool
    probability: float
    statistics: Statistics

    @property
    def is_weak(self) -> bool:
        return self.probability < STRONG

    @property
    def is_only_a_rival(self) -> bool:
        """A few rows from one town: new ones will come from the same streets, as from the same
        brands, and a test set would hold only a handful of areas."""
        found = self.statistics
        in_degrees = self.role == "place" and names_a_latitude(self.columns[0])
        return in_degrees and found["extent"] < _TOWN_IN_DEGREES and found["rows"] < _FEW_ROWS


@dataclass(frozen=True)
class Structure:
    """`ids` says what each such column is. The first of the `proposals` should make the split.

    The `series` are the entities that go on in the time.
    """

    ids: dict[str, Exclusion] = field(default_factory=dict)
    proposals: tuple[Proposal, ...] = ()
    series: tuple[str, ...] = ()

    def of_role(self, role: Role) -> Proposal | None:
        return next((each for each in self.proposals if each.role == role), None)


@dataclass(frozen=True)
class _Scored:
    candidate: Candidate
    statistics: Statistics
    probability: float

    @property
    def is_only_an_order(self) -> bool:
        """The file's order, or a numbering of it: much besides time makes neighbours alike."""
        found = self.statistics
        if self.candidate.role != "time" or self.candidate.is_row_order:
            return self.candidate.is_row_order
        is_stated = found["is_calendar"] or found["named_time"]
        return not is_stated and bool(found["is_id"] or self.candidate.variable.is_sorted)

    @property
    def is_likely(self) -> bool:
        found = self.statistics
        if self.candidate.role == "place":
            # Any two measurements can pass for coordinates, and real ones may not matter.
            least = LIKELY if found["named_coordinates"] else STRONG
            return self.probability > least and _shows_in_space(found)
        is_dated = found.get("is_date") or (found.get("holds_stamps") and found.get("named_time"))
        if self.candidate.role == "time" and is_dated and self.candidate.variable.is_sorted:
            # New rows of a file that is kept in order of date will be later ones.
            return self.probability > POSSIBLE
        return self.probability > (_LIKELY_ORDER if self.is_only_an_order else LIKELY)


def structure_of(
    observed: Observed,
    in_order: Observed | None,
    ids: dict[str, Exclusion],
    unfit: Collection[str] = (),
    given: Holdout = _NO_HOLDOUT,
) -> Structure:
    """`in_order` are rows that are neighbours in the file. `unfit` columns can have no role."""
    measured = [
        *evidence.of_columns(observed, ids, {*unfit, *given.times, *given.groups, *given.places})
    ]
    measured += evidence.of_row_order(in_order, ids) if in_order else ()
    scored = sorted(_scored(measured), key=lambda each: -each.probability)
    group, time, place = _likeliest(scored, "group"), _time(scored), _likeliest(scored, "place")
    if time and time.is_only_an_order:
        # Rows that are listed group by group, or area by area, are like their neighbours too.
        cause = group or place or next(filter(_accounts_for_the_order, scored), None)
        time = None if cause else time
        group, place = (
            (cause, place) if cause and cause.candidate.role == "group" else (None, cause)
        )
    calendar = _shared_calendar(scored, group, observed) if group and not given.times else None
    ranked = sorted(filter(None, (group, place, calendar or time)), key=_precedence)
    if calendar and group and _changes_within(observed, group):
        ranked.sort(key=lambda each: each is not calendar)
    best = calendar or time
    times = given.times or (best.candidate.columns if best else ())
    if best and not best.is_only_an_order:
        ids = {name: kind for name, kind in ids.items() if name not in best.candidate.columns}
    series = _series(observed, times, group, {*ids, *unfit, *times})
    return Structure(ids, tuple(map(_proposal, ranked)), series)


def _scored(measured: Sequence[tuple[Candidate, Statistics]]) -> list[_Scored]:
    scored = []
    for role in dict.fromkeys(candidate.role for candidate, _ in measured):
        some = [each for each in measured if each[0].role == role]
        probabilities = fitted_scorer(role).probabilities([each[1] for each in some])
        scored += [_Scored(*each, float(p)) for each, p in zip(some, probabilities, strict=True)]
    return scored


def _shows_in_space(found: Statistics) -> bool:
    """Whether near rows are alike beyond chance, in the target or in the other columns."""
    in_others = -np.log(found["mean_near_to_far_ratio"]) * np.sqrt(found["values"])
    signs = found["target_serial_significance"], found["target_roughness_significance"], in_others
    return any(each > _BEYOND_CHANCE for each in signs)


def _likeliest(scored: Sequence[_Scored], role: Role) -> _Scored | None:
    return next((s for s in scored if s.candidate.role == role and s.is_likely), None)


def _precedence(each: _Scored) -> tuple[bool, float]:
    """An entity that is all but certain is held out, also if the rows have a time."""
    return each.candidate.role != "group" or each.probability < STRONG, -each.probability


def _time(scored: Sequence[_Scored]) -> _Scored | None:
    if not (best := _likeliest(scored, "time")):
        return None
    if best.is_only_an_order:
        # A time that the file is sorted by says the same, and also which end is the latest.
        sorted_times = (
            each
            for each in scored
            if each.candidate.role == "time"
            and not each.candidate.is_row_order
            and each.candidate.variable.is_sorted
            and (each.statistics["is_calendar"] or each.statistics["named_time"])
            and (each.statistics["is_date"] or each.probability > POSSIBLE / 2)
        )
        if found := next(sorted_times, None):
            best = replace(found, probability=best.probability)
    return _finest(scored, best)


def _finest(scored: Sequence[_Scored], time: _Scored) -> _Scored:
    """A date, in place of the year that it falls in."""
    if time.candidate.is_row_order:
        return time
    own = time.candidate.variable
    dates = [
        each
        for each in scored
        if each.statistics.get("is_date")
        and each.statistics["share_missing"] <= time.statistics["share_missing"]
        and (own.kind != "date" or len(each.candidate.variable.counts) > 2 * len(own.counts))
        and abs(np.nanmean(np.append(each.candidate.variable.ranks * own.ranks, 0))) > _SAME_ORDER
    ]
    return replace(dates[0], probability=time.probability) if dates else time


def _accounts_for_the_order(each: _Scored) -> bool:
    statistics = each.statistics
    is_group = each.candidate.role == "group" and statistics["in_runs"] > _IN_RUNS
    return each.probability > POSSIBLE and bool(is_group or statistics.get("named_coordinates"))


def _shared_calendar(
    scored: Sequence[_Scored], group: _Scored, observed: Observed
) -> _Scored | None:
    entities = group.candidate.variable.codes
    for each in scored:
        is_calendar = each.candidate.role == "time" and each.statistics.get("is_calendar")
        if is_calendar and panels.go_on_together(
            entities, each.candidate.variable, observed.sample
        ):
            finest = _finest(scored, each)
            return replace(finest, probability=max(each.probability, group.probability))
    return None


def _changes_within(observed: Observed, group: _Scored) -> bool:
    entities = group.candidate.variable.codes
    return observed.target is None or not panels.hardly_changes(observed.target, entities)


def _series(
    observed: Observed, times: tuple[str, ...], group: _Scored | None, unfit: Collection[str]
) -> tuple[str, ...]:
    sample = observed.sample
    if times in ((), (ROW_ORDER,)) or not {*times} <= sample.variables.keys():
        return ()
    time = time_variable(sample.variables, times)
    keys = panels.series_columns(sample, time, unfit)
    if not group or group.candidate.by_prefix:
        return keys
    if keys[1:]:
        return tuple(sorted(keys, key=lambda name: name not in group.candidate.columns))
    goes_on = panels.go_on_together(group.candidate.variable.codes, time, sample)
    return group.candidate.columns if goes_on and _changes_within(observed, group) else keys


def _proposal(scored: _Scored) -> Proposal:
    each = scored.candidate
    return Proposal(each.role, each.columns, each.by_prefix, scored.probability, scored.statistics)
