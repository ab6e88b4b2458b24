"""Time two ways of doing the same work, in the same run."""

import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from statistics import median


@dataclass
class Row:
    work: str
    peer: str
    ours: float
    theirs: float
    remark: str = ""

    def __str__(self):
        times = " | ".join(
            f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"
            for seconds in (self.ours, self.theirs)
        )
        ratio = f"{self.theirs / self.ours:.{1 if self.theirs > 2 * self.ours else 2}f}x"
        return f"| {self.work} | {self.peer} | {times} | {ratio} | {self.remark} |"


def print_table(rows):
    print("| work | peer | unseen | peer's time | ratio | also |\n|---|---|---|---|---|---|")
    for row in rows:
        print(row, flush=True)


def race(ours, theirs, rounds=5):
    """The median seconds of two functions, called in turn after one call each to warm up."""
    seconds = [], []
    for _ in range(rounds + 1):
        for function, taken in zip((ours, theirs), seconds, strict=True):
            start = time.perf_counter()
            function()
            taken.append(time.perf_counter() - start)
    return median(seconds[0][1:]), median(seconds[1][1:])


def process(command, folder):
    """The seconds and peak megabytes of a command."""
    start = time.perf_counter()
    running = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(running.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def race_processes(ours, theirs, folder, rounds=5):
    """The median seconds and peak megabytes of two commands, each run in an empty folder."""
    results = [], []
    for _ in range(rounds):
        for command, measured in zip((ours, theirs), results, strict=True):
            folder.mkdir()
            measured.append(process(command, folder))
            shutil.rmtree(folder)
    return [[median(column) for column in zip(*each, strict=True)] for each in results]
