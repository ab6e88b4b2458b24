"""Every writing verb, killed at random points or out of space: nothing is lost."""

import json
import multiprocessing
import os
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import unseen
from unseen.cli import exit_status

resource = pytest.importorskip("resource", reason="kills and quotas need a Unix system")

# By verb: what has been done before, and its line.
VERBS = {
    "split": ([], "split t.csv --target price --out s"),
    "grow": (["run half.csv --target price --model linear --out s"], "split t.csv --out s"),
    "select": (["split t.csv --target price --out s"], "select s --model linear --jobs 1"),
    "evaluate": (
        ["split t.csv --target price --out s", "select s --model linear", "report s"],
        "evaluate s",
    ),
    "run": ([], "run t.csv --target price --model linear --jobs 1 --out s"),
    "predict": (
        ["run t.csv --target price --model linear --out s"],
        "predict s t.csv --out p.csv --refit",
    ),
    "report": (["run t.csv --target price --model linear --out s"], "report s"),
    "images": (["split photos --out s"], "split photos --out s --resplit --seed 1"),
}
KILLS_OF_EACH = 25
CHANGES = ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.truncate")
# Polars' threads do not survive a fork, so each child comes from a server that has run nothing.
CHILDREN = multiprocessing.get_context("forkserver")
CHILDREN.set_forkserver_preload(["unseen.study.verbs", "unseen.study.select", "skops.io", "jinja2"])


def child(folder, line, kill_at, quota):
    """It is killed just before its `kill_at`th change to the folder, and says how many it made."""
    os.chdir(folder)
    made = 0

    def watch(event, arguments):
        nonlocal made
        is_read = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event in CHANGES and not is_read and (made := made + 1) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (quota, quota))
    sys.addaudithook(watch)
    status = exit_status(line.split())
    os._exit(status or 10 + min(made, 240))


def knocked(line, kill_at=0, quota=1 << 30):
    arguments = str(Path.cwd()), line, int(kill_at), quota
    code = f"import runpy; runpy.run_path({__file__!r})['child']{arguments}"
    process = CHILDREN.Process(target=exec, args=(code,))
    process.start()
    process.join()
    return process.exitcode


def outcome():
    # A ridge that is fitted alone differs from one of a family in its last digits.
    status = json.loads(
        json.dumps(unseen.load("s").status()), parse_float=lambda x: round(float(x), 6)
    )
    files = {
        f.as_posix(): f.read_bytes()
        for f in Path().rglob("*")
        if f.suffix in (".csv", ".png") and f.parts[0] != "before"
    }
    return {
        key: value for key, value in status.items() if key not in ("ledger", "notes", "findings")
    }, files


@pytest.mark.parametrize("verb", VERBS)
def test_the_study_opens_and_goes_on(houses, photos, cli, verb):
    houses.write_csv("t.csv")
    houses[:120].write_csv("half.csv")
    before, line = VERBS[verb]
    for each in before:
        cli(each)
    shutil.copytree("s", "before") if before else None

    def start_over():
        shutil.rmtree("s", ignore_errors=True)
        Path("p.csv").unlink(missing_ok=True)
        shutil.copytree("before", "s") if before else None

    changes, expected = knocked(line) - 10, outcome()
    points = np.resize(np.random.default_rng(0).permutation(changes) + 1, KILLS_OF_EACH)
    knocks = [({"kill_at": at}, {-signal.SIGKILL}) for at in points]
    for how, statuses in [*knocks, *(({"quota": size}, {2}) for size in (0, 700, 2500))]:
        start_over()
        assert knocked(line, **how) in statuses, how
        if Path("s/manifest.json").exists():
            study = unseen.load("s")
            assert len(study.train) == study.parts["train"], how
        cli(line)
        assert outcome() == expected, how
