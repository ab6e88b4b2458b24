import logging
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from sklearn.linear_model import Ridge

import unseen
from unseen.loop import workers

# Notes each fit that it finishes, and after as many as STOP_AFTER says, signals its process.
NOTED = """
import os, pathlib
from sklearn.linear_model import Ridge

class Noted(Ridge):
    def fit(self, X, y):
        log = pathlib.Path("fits.log")
        earlier = log.read_text().splitlines() if log.exists() else []
        if str(len(earlier)) == os.environ.get("STOP_AFTER"):
            os.kill(os.getpid(), int(os.environ["SIGNAL"]))
        log.write_text("\\n".join([*earlier, f"{self.alpha} {len(y)} {y.sum()}"]))
        return super().fit(X, y)

light, middle, heavy = Noted(1), Noted(100), Noted(10_000)
"""
MODELS = [f"--model=noted:{name}" for name in ("light", "middle", "heavy")]
FITS = []


class Stopping(Ridge):
    after = None

    def fit(self, X, y):
        if len(FITS) == Stopping.after:
            raise KeyboardInterrupt
        FITS.append((self.alpha, y.sum()))
        return super().fit(X, y)


@pytest.fixture
def stop_after(monkeypatch):
    FITS.clear()
    return lambda count: monkeypatch.setattr(Stopping, "after", count)


def run(out, **environment):
    command = [sys.executable, "-m", "unseen", "run", "houses.csv", "--target=price", *MODELS]
    return subprocess.run(
        [*command, f"--out={out}"], env=os.environ | environment, capture_output=True, text=True
    )


def outcome(path):
    status = unseen.load(path).status()
    status["findings"] = [each for each in status["findings"] if each["code"] != "other-looks"]
    return {k: v for k, v in status.items() if k not in ("study", "report", "ledger")}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize(("signal", "status"), [("9", -9), ("2", 130)])
def test_a_search_killed_halfway_resumes_to_the_same_result(houses, signal, status):
    Path("noted.py").write_text(NOTED)
    assert run("whole").returncode == 0
    every_fit = sorted(Path("fits.log").read_text().splitlines())
    Path("fits.log").unlink()

    stopped = run("halves", STOP_AFTER="8", SIGNAL=signal)
    assert stopped.returncode == status
    assert "Traceback" not in stopped.stderr
    assert ("run the same again" in stopped.stderr) == (status == 130)
    assert unseen.load("halves").winner is None
    with Path("halves/fits.journal").open("ab") as journal:
        journal.write(b"\x90\x01" + bytes(40))
    assert "Going on from" in run("halves", STOP_AFTER="17", SIGNAL=signal).stderr
    assert run("halves").returncode == 0
    assert sorted(Path("fits.log").read_text().splitlines()) == every_fit
    assert outcome("halves") == outcome("whole")
    assert not Path("halves/fits.journal").exists()


def test_a_notebook_cell_that_was_interrupted_goes_on(houses, stop_after):
    models = (Stopping(), {"alpha": [1, 10, 100]})
    stop_after(7)
    with pytest.raises(KeyboardInterrupt):
        unseen.run(houses, "price", model=models)
    stop_after(None)
    unseen.run(houses, "price", model=models)
    assert len(set(FITS)) == len(FITS) == 15 + 9 + 1 + 1


@pytest.mark.parametrize("change", [{"drop": "town"}, {"seed": 1}, {"weight": "area"}])
def test_fits_are_not_reused_for_another_question(houses, stop_after, change):
    def scores(**options):
        study = unseen.split(houses, "price", folds=3, **options)
        return study.select({"ridge": Ridge(), "last": Stopping(1e9)}).winner.folds

    expected = scores(**change)
    stop_after(len(FITS) + 2)
    with pytest.raises(KeyboardInterrupt):
        scores()
    stop_after(None)
    assert scores(**change) == expected


@pytest.mark.slow
def test_worker_processes_give_the_same_results(houses, monkeypatch, capfd):
    class Talkative(Ridge):
        def fit(self, X, y):
            print("fitting in", os.getpid())
            return super().fit(X, y)

    def select(jobs):
        models = ["tree", "linear", (Talkative(), {"alpha": [1, 10]})]
        return unseen.split(houses, "price", folds=3).select(models, jobs=jobs).status()

    alone = select(1)
    monkeypatch.setattr(workers, "_SECONDS_TO_JUDGE_BY", 0)
    monkeypatch.setattr(workers, "_SECONDS_TO_START_PROCESSES", -1)
    monkeypatch.setattr("unseen.search.spec.cpu_count", lambda: 2)
    capfd.readouterr()
    assert select(2) == alone
    printed = capfd.readouterr()
    assert "fitting in" in printed.err
    assert set(printed.out.splitlines()) <= {f"fitting in {os.getpid()}"}


def test_progress_gives_the_time_left(houses, monkeypatch, caplog):
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])

    class TakesAMinute(Ridge):
        def fit(self, X, y):
            now[0] += 60
            return super().fit(X, y)

    with caplog.at_level(logging.INFO, "unseen"):
        unseen.split(houses, "price", folds=10).select(TakesAMinute(), jobs=1)
    assert "Selecting: 10 of 20 fits done, about 5 min left" in caplog.messages
