"""How many of the corpus's leaks `split` drops, and how often it accuses an honest column.

Usage: leak_accuracy.py

The corpus lists only columns that restate the target alone. An accusation of any other counts as
false, unless confirmed_leaks.tsv has it. That file is model-labelled, from each table's
documentation.
"""

import csv
import logging
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from corpus import corpus

import unseen

ERRORS = ("target-leak", "too-good", "outcome-time", "interpolated-rows")
WARNINGS = ("strong-feature", "outcome-time")


def findings_of(labelled):
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        try:
            study = unseen.split(labelled.path, labelled.target, out=Path(folder, "study"))
        except unseen.UnseenError:
            return (), ()
        return study.roles.withheld, study.findings


def confirmed():
    with Path(__file__).with_name("confirmed_leaks.tsv").open() as file:
        lines = csv.DictReader(file, delimiter="\t")
        return {line["table"]: {*line["columns"].split("|")} for line in lines}


if __name__ == "__main__":
    tables, known = [*corpus()], confirmed()
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        outcomes = [*pool.map(findings_of, tables)]
    missed, false, accused, warned = [], {}, 0, 0
    for each, (withheld, findings) in zip(tables, outcomes, strict=True):
        name = each.path.stem
        missed += [f"`{column}` of {name}" for column in each.leaks if column not in withheld]
        errors = [f for f in findings if f.code in ERRORS and f.severity == "error"]
        unlisted = {c for f in errors for c in f.columns or [f.code]} - {*each.leaks}
        accused += bool(unlisted)
        if wrong := unlisted - known.get(name, set()):
            false[name] = sorted(wrong)
        warned += any(f.code in WARNINGS and f.severity == "warning" for f in findings)
    listed = sum(len(each.leaks) for each in tables)
    rows = {
        "listed leaks that are dropped": (listed - len(missed), listed),
        "tables with an accusation that the corpus does not list": (accused, len(tables)),
        "tables where the documentation does not confirm one": (len(false), len(tables)),
        "tables with a warning of a strong feature or a follow-up time": (warned, len(tables)),
    }
    print("| | share |\n|---|---|")
    for subject, (count, total) in rows.items():
        print(f"| {subject} | {count / total:.1%} ({count} of {total}) |")
    print(f"\nMissed: {', '.join(missed)}.\n")
    print("Unconfirmed:", "; ".join(f"`{'`, `'.join(c)}` of {n}" for n, c in false.items()) + ".")
