"""Each candidate's statistics: all that the scorer knows of a table."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from unseen.checks.candidates import Candidate, candidates_in, row_order
from unseen.checks.dependence import Witnesses, dependence
from unseen.checks.sample import Sample, Variable
from unseen.checks.shape import crossing, layout, naming, shape
from unseen.core.arrays import Ints

type Statistics = dict[str, float]

_FEWEST_ROWS_IN_ORDER, _MOST_PARTNERS = 30, 60
_NEAR, _ALL, _FEW_CLASSES, _ROUGH, _GRID = 0.2, 0.9, 10, 0.2, 0.5
_WITHIN_RUNS = (
    *("target_near_to_far_ratio", "target_serial_significance", "residual_serial_significance"),
    *("mean_near_to_far_ratio", "least_near_to_far_ratio", "share_of_columns_serial"),
)


@dataclass(frozen=True)
class Observed:
    """Some rows of a table: the columns that may get a role, and the target if it may be read."""

    sample: Sample
    target: Variable | None = None


def of_columns(
    observed: Observed, ids: Collection[str], unfit: Collection[str] = ()
) -> Iterator[tuple[Candidate, Statistics]]:
    sample, target = observed.sample, observed.target
    if not (candidates := candidates_in(sample, ids, unfit)):
        return
    witnesses = Witnesses.of(sample, target, ids)
    partners = sample.compared(ids)[:_MOST_PARTNERS]
    partners += [each.variable for each in candidates if each.columns[1:] and each.role == "time"]
    table, measured = _of_table(observed, witnesses), dict[int, Statistics]()
    for each in candidates:
        variable = each.variable
        # A column of whole numbers stands both as a group and as a time.
        if id(variable) not in measured:
            found = dependence(each, witnesses)
            measured[id(variable)] = found and (
                found | shape(variable, sample) | layout(variable) | crossing(variable, partners)
            )
        if not (found := measured[id(variable)]):
            continue
        found = found | table | naming(each) | _nesting(each, candidates)
        found |= {"by_prefix": each.by_prefix, "is_id": each.columns[0] in ids}
        if not _restates(each, target, found, witnesses):
            yield each, found | _beside_its_axes(each, observed, witnesses)


def of_row_order(
    observed: Observed, ids: Collection[str]
) -> Iterator[tuple[Candidate, Statistics]]:
    """The rows must be neighbours in the file."""
    sample, target = observed.sample, observed.target
    if len(sample) < _FEWEST_ROWS_IN_ORDER or (target is not None and target.is_sorted):
        return
    candidate, witnesses = row_order(sample), Witnesses.of(sample, target, ids)
    if not (found := dependence(candidate, witnesses)):
        return
    keys = [each for each in witnesses.variables if each.is_sorted]
    runs, run_columns = _runs(witnesses)
    within = dependence(candidate, witnesses.within(runs))
    found |= {f"{name}_within_runs": within[name] for name in _WITHIN_RUNS}
    found |= _of_table(observed, witnesses) | {
        "is_row_order": 1,
        "sorted_columns": len(keys),
        "values_of_sorted_column": max((len(v.counts) / len(sample) for v in keys), default=0),
        "columns_in_runs": run_columns,
        "runs": runs[-1] + 1,
    }
    yield candidate, found


def _runs(witnesses: Witnesses) -> tuple[Ints, int]:
    """Each row's run of equal categories, and how many columns have such runs."""
    changes = [np.diff(each.codes[witnesses.rows], prepend=-2) != 0 for each in witnesses.variables]
    by_chance = [1 - ((v.counts / v.counts.sum()) ** 2).sum() for v in witnesses.variables]
    long = [c for c, chance in zip(changes, by_chance, strict=True) if c.mean() < chance / 4]
    starts = np.any([np.arange(len(witnesses.rows)) == 0, *long], axis=0)
    return starts.cumsum() - 1, len(long)


def _of_table(observed: Observed, witnesses: Witnesses) -> Statistics:
    """Surveys are made of categories and whole numbers, and series of measurements."""
    variables, count = witnesses.variables, max(len(witnesses.variables), 1)
    return {
        "rows": observed.sample.total,
        "share_of_columns_discrete": sum(len(v.counts) < 10 for v in variables) / count,
        "share_of_columns_text": sum(v.kind == "text" for v in variables) / count,
        "target_values": len(observed.target.counts) if observed.target else np.nan,
    }


def _nesting(candidate: Candidate, candidates: list[Candidate]) -> Statistics:
    """How it stands among the table's other candidates for its role."""
    values = len(candidate.variable.counts)
    rivals = [len(each.variable.counts) for each in candidates if each.role == candidate.role]
    return {"rivals": len(rivals), "rivals_with_more_values": sum(n > values for n in rivals)}


def _restates(
    candidate: Candidate, target: Variable | None, found: Statistics, witnesses: Witnesses
) -> bool:
    """Whether it is the target recoded or cut into bands, or numbers a file sorted by that."""
    variable = candidate.variable
    if target is None or variable.is_calendar:
        return False
    if candidate.role != "group":
        return found["target_neighbour_distance"] < _NEAR and _rises_with(variable, target)
    if len(variable.counts) > len(target.counts) or found["target_intraclass_correlation"] < _ALL:
        return False
    # Each value's place along the target. Bands and codes of the target then rise with it.
    means = np.bincount(variable.codes + 1, np.nan_to_num(target.ranks))[1:] / variable.counts
    along = Variable(variable.name, "number", pl.Series(np.append(means, np.nan)[variable.codes]))
    if not _rises_with(along, target):
        return False
    if len(target.counts) < _FEW_CLASSES:
        return True
    # Each entity may have a target of its own. Then something besides the target must show it.
    beyond_the_target = dependence(replace(candidate, variable=along), witnesses)
    is_named = found["named_id"] or found["named_numbered_being"] or found["named_unit"] > 1
    is_shown = beyond_the_target.get("most_roughness", 0) > _ROUGH or found["grid_excess"] > _GRID
    return not (is_named or is_shown)


def _rises_with(variable: Variable, target: Variable) -> bool:
    """Or falls, without exception."""
    known = (variable.codes | target.codes) >= 0
    own, y = variable.codes[known], target.codes[known]
    return any((np.diff(own[np.lexsort((own, each))]) >= 0).all() for each in (y, -y))


def _beside_its_axes(candidate: Candidate, observed: Observed, witnesses: Witnesses) -> Statistics:
    """Coordinates together explain far more than either does alone, and are hardly correlated."""
    if candidate.role != "place":
        return {}
    one, other = (observed.sample.variables[name] for name in candidate.columns)
    alone = [dependence(Candidate("place", candidate.columns, v), witnesses) for v in (one, other)]
    found = {"axes_correlation": abs(float(np.nan_to_num(one.ranks) @ np.nan_to_num(other.ranks)))}
    found["axes_correlation"] /= len(one.codes)
    found["extent"] = max(float(np.ptp(v.known)) for v in (one, other))
    # An area is measured alike both ways.
    spreads = sorted(float(v.known.std()) for v in (one, other))
    found["axes_spread_ratio"] = spreads[0] / (spreads[1] or 1)
    return found | {
        f"axis_{name}": min(each.get(name, np.nan) for each in alone)
        for name in ("target_near_to_far_ratio", "mean_near_to_far_ratio")
    }
