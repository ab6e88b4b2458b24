"""Run the benchmarks, and write their tables into the pages: publish.py [NAME ...].

The output of NAME.py goes between `<!-- NAME -->` and `<!-- end -->`, in benchmarks/README.md or
docs/benchmarks.md. The latter's headline ratios are then copied from the former's tables.
"""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
FULL, SUMMARY = HERE / "README.md", HERE.parent / "docs" / "benchmarks.md"
PAGES = FULL, SUMMARY

# The summary's words for the work and the peer, and the start of that row in the full tables.
HEADLINES = [
    (
        "stratified three-way split of 10,000,000 rows",
        "`train_test_split` twice",
        "three stratified parts of 10,000,000 rows",
    ),
    (
        "stratified folds of 20,000 groups",
        "`StratifiedGroupKFold`",
        "5 stratified folds of 200,000 rows",
    ),
    ("stratified folds of 40 groups", "`StratifiedGroupKFold`", "5 stratified folds of 4,000 rows"),
    (
        "`SearchCV`, 30 ridge alphas",
        "`GridSearchCV`, 2 jobs",
        "scaler and ridge, 30 alphas, 10 folds, 50,000 by 50 | `n_jobs=2`",
    ),
    (
        "`SearchCV`, 10 values of boosting rounds",
        "`GridSearchCV`, 2 jobs",
        "10 values of boosting rounds, 5,000 by 20 | `n_jobs=2`",
    ),
    (
        "`SearchCV`, 6 SVC candidates",
        "`GridSearchCV`, 2 jobs",
        "6 settings of SVC, 4,000 by 20 | `n_jobs=2`",
    ),
    ("AUC and its interval, 100,000 rows", "`scipy.stats.bootstrap`", "AUC of 100,000 rows"),
    (
        "4 regression metrics and their intervals, 1,000,000 rows",
        "scikit-learn, without intervals",
        "all 4 metrics of numbers, 1,000,000 rows",
    ),
    ("`unseen run`, mixed columns (telco.csv)", "a skrub script", "`unseen run`, telco.csv"),
    (
        "`unseen run`, 50,000 mostly numeric rows",
        "a scikit-learn script",
        "`unseen run`, 50,000 rows",
    ),
    ("`unseen split`, 3,000,000 rows", "a scikit-learn script", "`unseen split`, 3,000,000 rows"),
    ("`unseen predict`, 200,000 rows", "a scikit-learn script", "`predict`, 200,000 rows"),
    ("`unseen.split` in Python, 500 rows", "a split without checks", "`split`, 500 rows"),
    (
        "stratified split of 20,000,000 rows on Spark",
        "`randomSplit`, not stratified",
        "three stratified parts of 20,000,000 rows by 11, written out | `randomSplit`",
    ),
]


def publish(name, output):
    between = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in PAGES:
        text = between.sub(
            lambda found: f"{found[1]}{output.strip()}\n\n{found[2]}", page.read_text("utf-8")
        )
        page.write_text(text, "utf-8")


def headlines():
    """The summary's table. Where several rows start alike, the first is meant."""
    rows = FULL.read_text("utf-8").splitlines()
    table = ["| work | alternative | time of `unseen` | ratio |", "|---|---|---|---|"]
    for work, peer, start in HEADLINES:
        row = next((row for row in rows if row.startswith(f"| {start}")), None)
        if row is None:
            sys.exit(f'no row of {FULL} starts with "{start}". Update HEADLINES.')
        _, _, _, seconds, _, ratio, *_ = map(str.strip, row.split("|"))
        table.append(f"| {work} | {peer} | {seconds} | {ratio} |")
    return "\n".join(table)


if __name__ == "__main__":
    text = "".join(page.read_text("utf-8") for page in PAGES)
    names = re.findall(r"<!-- (?!end|headlines)(\w+) -->", text)
    if unknown := {*sys.argv[1:]} - {*names}:
        sys.exit(f"no benchmark {unknown.pop()}. Choose from {', '.join(names)}.")
    for name in sys.argv[1:] or names:
        print(f"Running {name}.py", flush=True)
        command = [sys.executable, HERE / f"{name}.py"]
        publish(
            name,
            subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout,
        )
        publish("headlines", headlines())
