"""How often `split` chooses the right design for a real table, cross-validated by package.

Usage: design_accuracy.py

Each fifth of the corpus's packages is split by a scorer that was fitted without them: as published,
and with the rows shuffled and the columns renamed.
"""

import logging
import multiprocessing
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import fit_scorer
import numpy as np
import polars as pl
from corpus import ROW_ORDER, corpus

import unseen
from unseen.checks import scorer
from unseen.checks.candidates import time_variable
from unseen.checks.sample import Sample
from unseen.tables.columns import infer_columns
from unseen.tables.reading import read_table

FOLDS = 5
KINDS = {
    "independent rows": ("rows",),
    "groups": ("group",),
    "a time series": ("time",),
    "a panel": ("panel",),
    "places": ("space",),
    "either of several": ("either",),
    "groups, series, panels and places": ("group", "time", "panel", "space"),
    "all": ("rows", "group", "time", "panel", "space", "either"),
}


@dataclass(frozen=True)
class Outcome:
    table: str
    design: str
    chosen: str
    is_right: bool
    is_weak: bool


def outcome(labelled, is_disguised):
    with tempfile.TemporaryDirectory() as folder:
        path, cells = labelled.path, pl.read_csv(labelled.path, infer_schema=False)
        names = {n: f"c{at}" if is_disguised else n for at, n in enumerate(cells.columns)}
        if is_disguised:
            path = Path(folder, "table.csv")
            cells[np.random.default_rng(0).permutation(len(cells))].rename(names).write_csv(path)
        try:
            study = unseen.split(path, names[labelled.target], out=Path(folder, "study"))
        except unseen.UnseenError as error:
            return Outcome(labelled.path.stem, labelled.design, error.code, False, False)
        holdout, findings, table = study.roles.holdout, study.findings, read_table(path)
    groups, times = ([names.get(n, n) for n in each] for each in (labelled.groups, labelled.times))
    times = [name for name in times if not (is_disguised and name == ROW_ORDER)]
    is_weak = any(f.status == "fixed" and "weak evidence" in f.message for f in findings)
    real = {new: old for old, new in names.items()}
    columns = (real.get(name, name) for name in holdout.times or holdout.named)
    chosen = " ".join([holdout.new, *columns])
    right = is_right(holdout, labelled.design, groups, times, table)
    return Outcome(labelled.path.stem, labelled.design, chosen, right, is_weak)


def is_right(holdout, design, groups, times, table):
    """A column that is not listed is right if it makes the same groups, or the same order."""
    if not holdout.named:
        return design in ("rows", "either")
    if holdout.places:
        return design in ("space", "either") and {*holdout.places} <= {*groups}
    chosen, listed = (holdout.times[0], times) if holdout.times else (holdout.groups[0], groups)
    if design == "space" or chosen in listed:
        return design != "space"
    columns = [c for c in infer_columns(table.cells, ",") if c.name in (*holdout.named, *listed)]
    variables = Sample.of(table, columns, np.arange(len(table)), len(table)).variables
    codes = {n: v.codes for n, v in variables.items()} | {ROW_ORDER: np.arange(len(table))}
    if holdout.times[1:]:
        codes[chosen] = time_variable(variables, holdout.times).codes
    ours, others = codes[chosen], [codes[name] for name in listed if name in codes]
    if holdout.times:
        return any(np.ptp(each) and np.corrcoef(ours, each)[0, 1] > 0.99 for each in others)
    return any(
        len({*zip(ours, each, strict=True)}) == len({*ours}) == len({*each}) for each in others
    )


def outcomes_of(trees, tables):
    logging.disable()
    scorer._trees = lambda: trees
    scorer.fitted_scorer.cache_clear()
    published = [outcome(each, False) for each in tables]
    # Nothing is left of a series that only its order shows.
    shown = [each for each in tables if (each.design, each.times) != ("time", (ROW_ORDER,))]
    return published, [outcome(each, True) for each in shown]


def cross_validated(examples):
    tables, folds = [*corpus()], [[] for _ in range(FOLDS)]
    for package, _ in Counter(each.package for each in tables).most_common():
        min(folds, key=len).extend(each for each in tables if each.package == package)
    scorers = []
    for fold in folds:
        left_out = {each.package for each in fold}
        others = [each for each in examples if each.package not in left_out]
        scorers.append({role: fit_scorer.fitted_trees(others, role) for role in fit_scorer.TREES})
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        return [
            [*chain(*each)] for each in zip(*pool.map(outcomes_of, scorers, folds), strict=True)
        ]


def share_right(outcomes):
    right = sum(each.is_right for each in outcomes)
    return f"{right / max(len(outcomes), 1):.1%} ({right} of {len(outcomes)})"


def print_tables(versions):
    print("| the table | as published | shuffled and renamed |\n|---|---|---|")
    for kind, designs in KINDS.items():
        cells = (share_right([o for o in each if o.design in designs]) for each in versions)
        print(f"| {kind} | {' | '.join(cells)} |")
    for kind, is_weak in {"strong": False, "weak": True}.items():
        inferred = ([o for o in v if o.chosen != "rows" and o.is_weak == is_weak] for v in versions)
        print(f"| inferred on {kind} evidence | {' | '.join(map(share_right, inferred))} |")
    print("\n| missed as published | its label | chosen |\n|---|---|---|")
    for each in sorted(versions[0], key=lambda each: (each.design, each.table)):
        if not each.is_right:
            print(f"| {each.table} | {each.design} | {each.chosen}{' (weak)' * each.is_weak} |")


if __name__ == "__main__":
    print_tables(cross_validated(fit_scorer.all_examples()))
