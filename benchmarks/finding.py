"""How many planted faults `split` finds and handles, and how many clean tables it disturbs.

Usage: finding.py [TABLES_OF_EACH_KIND] [FIRST_SEED]
"""

import sys
from collections import Counter

import numpy as np
import planted
import planted_public

import unseen


def outcome(table):
    found = unseen.split(table, "y", sizes="80/20").status()
    news = [each for each in found["findings"] if each["status"] not in ("passed", "skipped")]
    return found["roles"], {each["code"]: each["status"] for each in news}, news


def missed(fault, seeds):
    """The rows of each table whose fault was not handled, by its seed."""
    made = {seed: fault(np.random.default_rng(seed)) for seed in seeds}
    return {
        s: len(table)
        for s, (table, is_handled) in made.items()
        if not is_handled(*outcome(table)[:2])
    }


def disturbed(clean, seed):
    """What was wrongly done to a clean table, if anything."""
    roles, found, news = outcome(clean(np.random.default_rng(seed)))
    severities = Counter(each["severity"] for each in news)
    if roles["inferred"] or roles["dropped"]:
        return "changed: " + ", ".join(code for code, status in found.items() if status == "fixed")
    return "noisy" if severities["error"] or severities["warning"] > 1 else None


def print_outcomes(title, tables, count, first):
    seeds, total = range(first, first + count), 0
    print(f"| planted in {title} | handled | missed, by the table's rows |\n|---|---|---|")
    for kind, fault in tables.FAULTS.items():
        misses = missed(fault, seeds)
        sizes = Counter("up to 200" if rows <= 200 else "more" for rows in misses.values())
        listed = ", ".join(f"{n} with {size}" for size, n in sorted(sizes.items(), reverse=True))
        print(f"| {kind} | {1 - len(misses) / count:.1%} | {listed} |", flush=True)
        total += len(misses)
    print(f"| all | {1 - total / count / len(tables.FAULTS):.1%} | |\n")
    wrongs = Counter(disturbed(tables.clean, seed) for seed in range(first, first + 5 * count))
    del wrongs[None]
    print(f"Of {5 * count:,} clean tables: {dict(wrongs) or 'none disturbed'}\n")


if __name__ == "__main__":
    count, first = (*map(int, sys.argv[1:]), *(100, 10_000)[len(sys.argv) - 1 :])
    print_outcomes("public tables", planted_public, count // 2, first)
    print_outcomes("generated tables", planted, count, first)
