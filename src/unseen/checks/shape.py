"""What a candidate's own values, their order in the file and its name say about it."""

import math
from collections.abc import Sequence

import numpy as np

from unseen.checks import names
from unseen.checks.candidates import Candidate
from unseen.checks.id_columns import holds_labels
from unseen.checks.sample import Sample, Variable
from unseen.core.arrays import Floats

_MOST_PARTNERS = 4
_YEAR = 365.25 * 86_400e6


def shape(variable: Variable, sample: Sample) -> dict[str, float]:
    counts, rows = variable.counts, int(variable.counts.sum())
    mean, variance = rows / len(counts), float(counts.var())
    roots = np.sqrt(counts)
    found = {
        "rows": sample.total,
        "is_whole_table": len(sample) == sample.total,
        "values": len(counts),
        "rows_per_value": 1 + (mean - 1) * sample.total / len(sample),
        "largest_share": counts.max() / rows,
        "share_of_single_rows": np.count_nonzero(counts == 1) / rows,
        "share_with_usual_count": np.bincount(counts).max() / len(counts),
        "count_variation": math.sqrt(variance) / mean,
        # About 1 where rows fall into categories at random, and 0 in a planned layout.
        "count_dispersion": variance / mean,
        # A quantity's counts follow a smooth curve, and a label's do not.
        "count_autocorrelation": _correlation(roots[1:], roots[:-1]),
        "count_trend": _correlation(roots, np.arange(len(counts), dtype=float)),
        "share_missing": 1 - rows / len(sample),
        "is_text": variable.kind == "text",
        "is_date": variable.kind == "date",
        "holds_years": variable.holds_years,
        "holds_stamps": variable.holds_stamps,
        "is_calendar": variable.is_calendar,
        "holds_labels": holds_labels(variable),
    }
    if variable.kind == "text":
        return found
    distinct = variable.distinct
    steps = np.sort(np.diff(distinct))
    usual, span = steps[len(steps) // 2], distinct[-1] - distinct[0]
    found |= {
        "share_of_even_steps": np.count_nonzero(abs(steps / usual - 1) < 0.11) / len(steps),
        "density": usual * len(steps) / span,
        "skewness": (variable.known.mean() - distinct[0]) / span,
    }
    if variable.kind == "date":
        return found | {"years_spanned": span / _YEAR}
    return found | {"least_value": distinct[0], "greatest_value": distinct[-1], "step": usual}


def layout(variable: Variable) -> dict[str, float]:
    """How its values lie in the file. All are near 0 in a shuffled one."""
    steps = np.diff(variable.codes[variable.codes >= 0])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    values = len(variable.counts)
    return {
        "in_runs": (values - 1) / (rises + falls) * (1 - values / (len(steps) + 1)) ** 0.25,
        "is_ascending": falls < 0.02 * (rises + falls),
        "sortedness": abs(rises - falls) / (rises + falls),
        "share_of_next_values": np.count_nonzero(abs(steps) == 1) / (rises + falls) - 2 / values,
    }


def crossing(variable: Variable, others: Sequence[Variable]) -> dict[str, float]:
    """How nearly it forms a full grid with another column, as entities do with periods."""
    rows, values = len(variable.codes), len(variable.counts)
    partners = [each for each in others if each.name != variable.name]
    partners = [each for each in partners if 0.2 < values * len(each.counts) / rows < 12]
    partners.sort(key=lambda each: abs(math.log(values * len(each.counts) / rows)))
    calendars = [each for each in partners if each.is_calendar][:2]
    found = dict.fromkeys(("key_share", "grid_fill", "grid_excess", "calendar_grid_excess"), 0.0)
    for each in (*partners[:_MOST_PARTNERS], *calendars):
        pairs, cells = distinct_pairs(variable, each), values * len(each.counts)
        # Rows that fell into the cells at random would leave some empty, and share others.
        by_chance = cells * -math.expm1(-rows / cells)
        excess = (pairs - by_chance) / (min(rows, cells) - by_chance + math.sqrt(by_chance))
        if excess > found["grid_excess"]:
            found |= {"key_share": pairs / rows, "grid_fill": pairs / cells, "grid_excess": excess}
        if each.is_calendar:
            found["calendar_grid_excess"] = max(excess, found["calendar_grid_excess"])
    return found


def distinct_pairs(one: Variable, other: Variable) -> int:
    cells = np.sort((one.codes * len(other.counts) + other.codes)[(one.codes | other.codes) >= 0])
    return int(np.count_nonzero(np.diff(cells, prepend=-1)))


def naming(candidate: Candidate) -> dict[str, float]:
    name = candidate.columns[0]
    if candidate.role == "place":
        return {"named_coordinates": names.coordinate_strength(*candidate.columns)}
    if candidate.role == "time":
        return {"named_time": names.names_a_time(name) + names.names_an_event(name)}
    return {
        "named_id": names.names_an_id(name),
        "named_unit": names.names_a_unit(name) + names.names_a_being(name),
        "named_numbered_being": names.numbers_a_being(name),
        "named_category": names.names_a_kind(name) or names.names_a_cycle(name),
    }


def _correlation(one: Floats, other: Floats) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(one @ other / (math.sqrt((one @ one) * (other @ other)) + 1e-9))
