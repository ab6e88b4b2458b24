"""Whole processes: the command beside the script that a user would write instead."""

import subprocess
import sys
import tempfile
from pathlib import Path

from measure import Row, print_table, race_processes

HERE = Path(__file__).resolve().parent


def command(verb, row_count, folder, rounds=5):
    # Made in another process, because a child's peak memory starts from its parent's.
    data = folder / "table.csv"
    subprocess.run([sys.executable, HERE / "make_table.py", data, str(row_count)], check=True)
    ours = [sys.executable, "-m", "unseen", verb, data, "--target", "y"]
    theirs = [sys.executable, HERE / "peers" / f"{verb}_script.py", data]
    (seconds, memory), (their_seconds, their_memory) = race_processes(
        ours, theirs, folder / "out", rounds
    )
    work = f"`unseen {verb}`, {row_count:,} rows ({data.stat().st_size / 1e6:.3g} MB)"
    remark = f"memory {memory:,.0f} vs {their_memory:,.0f} MB"
    return Row(work, "Polars and scikit-learn script", seconds, their_seconds, remark)


def rows():
    with tempfile.TemporaryDirectory() as folder:
        for row_count in (1_000, 300_000, 3_000_000):
            yield command("split", row_count, Path(folder))
        for row_count in (500, 5_000, 50_000):
            yield command("run", row_count, Path(folder), rounds=3)


if __name__ == "__main__":
    print_table(rows())
