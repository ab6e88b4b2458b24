"""Whole processes: the command beside the script that a user would write instead."""

import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Row, print_table, race_processes
from public_tables import FOLDER

HERE = Path(__file__).resolve().parent


def command(verb, row_count, folder, rounds=5):
    # Made in another process, because a child's peak memory starts from its parent's.
    data = folder / "table.csv"
    subprocess.run([sys.executable, HERE / "make_table.py", data, str(row_count)], check=True)
    ours = [sys.executable, "-m", "unseen", verb, data, "--target", "y"]
    theirs = [sys.executable, HERE / "peers" / f"{verb}_script.py", data]
    work = f"`unseen {verb}`, {row_count:,} rows ({data.stat().st_size / 1e6:.3g} MB)"
    return raced(work, "Polars and scikit-learn script", ours, theirs, folder, rounds)


def public(name, target, folder):
    data = FOLDER / f"{name}.csv"
    ours = [sys.executable, "-m", "unseen", "run", data, "--target", target]
    if name == "headbrain":
        peer, theirs, rounds = "`import sklearn`", [sys.executable, "-c", "import sklearn"], 9
    else:
        script = HERE / "peers" / "skrub_script.py"
        peer, theirs, rounds = "skrub script", [sys.executable, script, data, target, "2"], 3
    return raced(f"`unseen run`, {name}.csv", peer, ours, theirs, folder, rounds)


def raced(work, peer, ours, theirs, folder, rounds):
    (seconds, memory), (their_seconds, their_memory) = race_processes(
        ours, theirs, folder / "out", rounds
    )
    return Row(
        work, peer, seconds, their_seconds, f"memory {memory:,.0f} vs {their_memory:,.0f} MB"
    )


def rows():
    with tempfile.TemporaryDirectory() as folder:
        for row_count in (1_000, 300_000, 3_000_000):
            yield command("split", row_count, Path(folder))
        for row_count in (500, 5_000, 50_000):
            yield command("run", row_count, Path(folder), rounds=3)
        for name, target in {"headbrain": "last", "telco": "Churn", "ames": "SalePrice"}.items():
            yield public(name, target, Path(folder))


if __name__ == "__main__":
    print_table(rows())
