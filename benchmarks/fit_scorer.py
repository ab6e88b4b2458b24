"""Fit the scorer that infers groups, time and places, and write src/unseen/checks/scorer.json.

Usage: fit_scorer.py

It learns from the corpus, the public tables and generated ones, each also shuffled, renamed, sorted
and resampled. design_accuracy.py measures it.
"""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace

import lightgbm
import lookalikes
import numpy as np
from corpus import ROW_ORDER, Labelled, corpus
from public_tables import DESIGNS, FOLDER

from unseen.checks import evidence, scorer
from unseen.checks.evidence import Observed
from unseen.checks.id_columns import identifiers
from unseen.checks.names import coordinate_strength
from unseen.checks.sample import Sample, Variable
from unseen.tables.columns import infer_columns
from unseen.tables.reading import read_table

GENERATED, PUBLIC = "generated", "public"
GENERATED_OF_EACH_KIND, MOST_ROWS = 60, 10_000
TREES = {"group": 200, "time": 200, "place": 80}
# The corpus has few tables of places, so their trees may use only a few statistics.
OF_PLACES = (
    *("named_coordinates", "axes_correlation", "axes_spread_ratio", "rows", "target_trend"),
    *("target_near_to_far_ratio", "axis_target_near_to_far_ratio", "target_serial_significance"),
    *("mean_near_to_far_ratio", "axis_mean_near_to_far_ratio", "residual_serial_significance"),
)
# By the changes that are made to a table, how much that version counts.
VERSIONS = {
    (): 2,
    ("shuffled", "renamed"): 1.5,
    ("renamed",): 0.7,
    ("shuffled",): 0.7,
    ("resampled", "some columns"): 0.7,
    ("resampled", "some columns", "shuffled", "renamed"): 0.7,
    ("no target",): 0.4,
    ("no target", "shuffled", "renamed"): 0.3,
    ("sorted", "resampled"): 0.7,
    ("other target", "some columns"): 0.7,
    ("other target", "resampled", "renamed"): 0.5,
}
# A name or an order can only add evidence.
NEVER_AGAINST = (
    *("named_id", "named_unit", "named_numbered_being", "named_time", "named_coordinates"),
    *("in_runs", "sortedness", "share_of_next_values", "is_date", "is_calendar"),
)


@dataclass(frozen=True)
class Example:
    """`is_right` is None where either answer would do."""

    package: str
    role: str
    statistics: dict
    is_right: bool | None
    weight: float


def examples_of(labelled, source=None, versions=VERSIONS, seed=0):
    table, random = (
        read_table(source if labelled.path is None else labelled.path),
        np.random.default_rng(seed),
    )
    columns = [each for each in infer_columns(table.cells, table.format.separator) if each.is_plain]
    whole = Sample.of(table, columns, np.arange(len(table)), len(table))
    labelled = replace(labelled, target=table.find(labelled.target))
    examples = []
    for changes, weight in versions.items():
        variables, total, target = changed(whole.variables, labelled, changes, random)
        names = {n: f"c{at}" if "renamed" in changes else n for at, n in enumerate(variables)}
        real = {new: old for old, new in names.items()} | {ROW_ORDER: ROW_ORDER}
        some = np.sort(random.permutation(total)[:MOST_ROWS])
        observed, run = (
            observe(variables, names, target, rows, total)
            for rows in (some, np.arange(total)[:MOST_ROWS])
        )
        ids, listed = identifiers(observed.sample), {*labelled.groups, *labelled.times}
        truth = {n: observed.sample.variables[names[n]] for n in listed & names.keys()}
        for candidate, statistics in (
            *evidence.of_columns(observed, ids),
            *evidence.of_row_order(run, ids),
        ):
            is_right = verdict(
                candidate, [real[n] for n in candidate.columns], labelled, changes, truth
            )
            examples.append(Example(labelled.package, candidate.role, statistics, is_right, weight))
    return examples


def changed(variables, labelled, changes, random):
    """The columns, the number of rows, and the target's name."""
    target, roles = labelled.target, {*labelled.groups, *labelled.times}
    rows = np.arange(len(variables[target].values))
    plain = [
        n for n, v in variables.items() if n not in roles and len(v.counts) > 1 and n != target
    ]
    if "resampled" in changes:
        kept = int(max(min(len(rows), 8000) * random.uniform(0.2, 0.9), min(len(rows), 50)))
        start = random.integers(len(rows) - kept + 1)
        is_run = labelled.design != "rows" and labelled.design != "either"
        rows = rows[start : start + kept] if is_run else np.sort(random.permutation(rows)[:kept])
    if "shuffled" in changes or "sorted" in changes:
        rows = random.permutation(rows)
    if "sorted" in changes:
        for key in random.choice([target, *plain], random.integers(1, 3)):
            rows = rows[np.argsort(variables[key].codes[rows], kind="stable")]
    if "other target" in changes:
        target = str(random.choice([n for n in plain if variables[n].kind == "number"] or [target]))
    share = random.uniform(0.2, 0.9) if "some columns" in changes else 1
    gone = {n for n in plain if random.random() > share and n != target}
    kept = {
        n: replace(v, values=v.values.gather(rows)) for n, v in variables.items() if n not in gone
    }
    return kept, len(rows), None if "no target" in changes else target


def observe(variables, names, target, rows, total):
    some = {n: Variable(names[n], v.kind, v.values.gather(rows)) for n, v in variables.items()}
    y = some.pop(target, None)
    return Observed(Sample({each.name: each for each in some.values()}, rows, total), y)


def verdict(candidate, columns, labelled, changes, truth):
    is_mixed = "shuffled" in changes or "sorted" in changes
    design = labelled.design
    if candidate.is_row_order:
        if is_mixed:
            return False if design == "rows" or "shuffled" in changes else None
        if design == "time":
            in_order = any(each.is_sorted for each in truth.values())
            return True if ROW_ORDER in labelled.times or in_order else None
        return (
            False
            if design == "rows" or (design == "either" and ROW_ORDER not in labelled.times)
            else None
        )
    if candidate.role == "place":
        if {*columns} <= {*labelled.groups}:
            return True if design == "space" else None
        # Labels give one design, so they leave out true coordinates beside a group or a time.
        return None if design != "rows" and coordinate_strength(*columns) == 2 else False
    listed = labelled.groups if candidate.role == "group" else labelled.times
    if columns[0] in listed:
        return None if design in ("either", "space") else True
    # A second spelling of a listed column, or one that follows the file's order, is no mistake.
    for each in (truth[name] for name in listed if name in truth):
        agreement = np.nanmean(np.append(each.ranks * candidate.variable.ranks, 0))
        if candidate.role == "time" and abs(agreement) > 0.97:
            return None
        pairs = len({*zip(each.codes.tolist(), candidate.variable.codes.tolist(), strict=True)})
        if candidate.role == "group" and pairs <= 1.1 * min(
            len(each.counts), len(candidate.variable.counts)
        ):
            return None
    return None if ROW_ORDER in listed and candidate.variable.is_sorted else False


def generated_examples(seed):
    random = np.random.default_rng(1_000_000 + seed)
    kind = lookalikes.KINDS[seed % len(lookalikes.KINDS)]
    table, design, groups, times = kind(random)
    labelled = Labelled(GENERATED, None, design, "y", tuple(groups), tuple(times))
    versions = {(): 0.8, ("shuffled", "renamed"): 0.3, ("no target",): 0.25, ("sorted",): 0.15}
    return examples_of(
        labelled,
        table,
        {(): 1.5, ("no target",): 0.7} if kind in lookalikes.STATED else versions,
        seed,
    )


def real_examples(numbered):
    return examples_of(numbered[1], seed=numbered[0])


def all_examples():
    public = [Labelled(PUBLIC, FOLDER / f"{name}.csv", *label) for name, label in DESIGNS.items()]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        found = [
            *pool.map(real_examples, enumerate([*corpus(), *public])),
            *pool.map(generated_examples, range(GENERATED_OF_EACH_KIND * len(lookalikes.KINDS))),
        ]
    return [each for some in found for each in some if each.is_right is not None]


def fitted_trees(examples, role):
    examples = [each for each in examples if each.role == role]
    # These two serve the wording and the reading of dates.
    known = {name for each in examples for name in each.statistics} - {
        "is_whole_table",
        "is_ascending",
    }
    statistics = OF_PLACES if role == "place" else sorted(known)
    data = lightgbm.Dataset(
        scorer.as_matrix([each.statistics for each in examples], statistics),
        np.array([each.is_right for each in examples]),
        weight=[each.weight for each in examples],
    )
    settings = {
        "objective": "binary",
        "max_depth": scorer.DEPTH,
        "num_leaves": 2**scorer.DEPTH,
        "learning_rate": 0.1,
        "feature_fraction_bynode": 0.5 if role == "place" else 0.08,
        "min_data_in_leaf": 30,
        "lambda_l2": 20,
        "max_bin": 63,
        "monotone_constraints": [int(name in NEVER_AGAINST) for name in statistics],
        "use_missing": False,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }

    def node(tree):
        if "leaf_value" in tree:
            return round(float(tree["leaf_value"]), 4)
        sides = node(tree["left_child"]), node(tree["right_child"])
        return [statistics[tree["split_feature"]], float(f"{tree['threshold']:.4g}"), *sides]

    trees = lightgbm.train(settings, data, TREES[role]).dump_model()["tree_info"]
    return [node(each["tree_structure"]) for each in trees]


def write_scorer(examples):
    lines = {role: ",\n".join(map(json.dumps, fitted_trees(examples, role))) for role in TREES}
    roles = ",\n".join(f'"{role}": [\n{trees}\n]' for role, trees in lines.items())
    scorer.FILE.write_text(f"{{\n{roles}\n}}\n")


if __name__ == "__main__":
    write_scorer(all_examples())
