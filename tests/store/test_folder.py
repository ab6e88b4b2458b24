import errno
import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import unseen
from unseen.store import folder
from unseen.store.models import dump_model

FORMAT_1 = Path(__file__).with_name("format_1.study")


def edit_manifest(study, **changes):
    path = Path(study, "manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_study_in_format_1_opens_whole():
    study = unseen.load(shutil.copytree(FORMAT_1, "old.study"))
    stored = study.test["r2"].value
    assert (study.looks, study.winner.name, study.roles.group) == (1, "linear", ("shop",))
    assert study.evaluate()["r2"].value == pytest.approx(stored)
    assert study.looks == 1
    assert study.report().exists()
    names = ("train", "validation", "sealed/test", "unused")
    pl.concat(
        [pl.read_csv(f"old.study/{name}.csv", infer_schema=False) for name in names]
    ).write_csv("all.csv")
    train, winner = study.train, study.winner
    again = unseen.split("all.csv", out="old.study")
    assert (again.train.equals(train), again.winner) == (True, winner)


def test_a_newer_format_is_refused(houses):
    unseen.split("houses.csv")
    edit_manifest("houses.study", unseen_format=3)
    with pytest.raises(unseen.UnseenError, match="Upgrade"):
        unseen.load("houses.study")


def unreadable_once_fitted(model):
    return b"unreadable" if "read" in model.named_steps else dump_model(model)


@pytest.mark.parametrize("model", ["forest", "sklearn.linear_model:Lasso"])
def test_another_scikit_learn_refits_the_winner(houses, monkeypatch, model):
    monkeypatch.setattr("unseen.study.select.dump_model", unreadable_once_fitted)
    expected = unseen.run("houses.csv", "price", model=model).model.predict(houses)
    monkeypatch.setattr("sklearn.__version__", "99")
    assert np.array_equal(unseen.load("houses.study").model.predict(houses), expected)


def test_an_edited_part_is_refused_until_it_is_restored(houses):
    study = unseen.split("houses.csv", "price").select("linear")
    with Path("houses.study/sealed/test.csv").open("a") as file:
        file.write("h999,50,1,Ash,s1,2020-01-01,200\n")
    with pytest.raises(unseen.UnseenError, match=r"test\.csv was edited"):
        study.evaluate()
    assert unseen.split("houses.csv").evaluate()["r2"].n == 20


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("owner", "step", "fault"),
    [
        (folder, "write_file", OSError(errno.ENOSPC, "No space left on device")),
        (Path, "replace", Killed()),
    ],
)
def test_an_interrupted_change_leaves_the_earlier_or_the_later_state(
    houses, monkeypatch, owner, step, fault
):
    original = getattr(owner, step)
    for allowed in range(6):
        unseen.split(houses.head(100), "price", out=f"s{allowed}")
        calls = itertools.count()

        def failing(*arguments, calls=calls, allowed=allowed):
            if next(calls) >= allowed:
                raise fault
            return original(*arguments)

        with monkeypatch.context() as patch, pytest.raises((unseen.UnseenError, Killed)):
            patch.setattr(owner, step, failing)
            unseen.split(houses, out=f"s{allowed}")
        study = unseen.load(f"s{allowed}")
        assert len(study.train) == study.parts["train"] == (80 if step == "write_file" else 160)


@pytest.mark.slow
def test_a_stored_model_imports_a_users_code_only_on_trust(houses):
    Path("mine.py").write_text(
        "from sklearn.linear_model import Ridge\nprint('imported')\nclass Mine(Ridge): pass\n"
    )

    def command(line):
        return subprocess.run(
            [sys.executable, "-m", "unseen", *line.split()], capture_output=True, text=True
        )

    assert (
        json.loads(command("run houses.csv --target price --model mine:Mine --json").stdout)[
            "winner"
        ]
        == "Mine"
    )
    refused = command("predict houses.study houses.csv --out out.csv")
    assert (refused.returncode, "--trust" in refused.stderr, "imported" in refused.stderr) == (
        2,
        True,
        False,
    )
    assert command("predict houses.study houses.csv --out out.csv --trust").returncode == 0


def test_a_part_open_elsewhere_is_named_and_replaced_later(houses, monkeypatch):
    replace = Path.replace

    def held(path, target):
        if target.name == "train.csv":
            raise PermissionError(13, "Access is denied", str(path), None, str(target))
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", held)
        for step in (
            lambda: unseen.split("houses.csv", "price", out="s"),
            lambda: unseen.load("s"),
        ):
            with pytest.raises(
                unseen.UnseenError, match=r"train\.csv: Access is denied\. Close it"
            ):
                step()
    assert unseen.load("s").train.shape == unseen.split("houses.csv", "price").train.shape
