"""Format 1 opens as format 2, and a run reads no file twice."""

import json
import shutil
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import msgspec
import pytest

import unseen
from unseen.core.holdout import LaterTime, NewBlocks, NewGroups, NewRows
from unseen.core.manifest import Manifest
from unseen.partitioning import stored
from unseen.store import folder
from unseen.store.migrations import migrated

RELEASED = Path(__file__).with_name("scikit_learn_1.9.1")


def released_manifest():
    return json.loads((RELEASED / "linear.study/manifest.json").read_text())


def contents(study):
    return {file: file.read_bytes() for file in Path(study).rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("roles", "holdout"),
    [
        ({}, NewRows()),
        ({"group": ["a"], "by_prefix": ["a"]}, NewGroups(("a",), ("a",))),
        ({"group": ["a"], "pattern": "^p"}, NewGroups(("a",), pattern="^p")),
        ({"time": "year", "time_parts": ["month"]}, LaterTime(("year", "month"))),
        ({"time": "t", "group": ["a"]}, LaterTime(("t",), NewGroups(("a",)))),
        ({"block": 20}, NewBlocks(20)),
    ],
)
def test_the_roles_become_a_holdout_and_are_shown_as_before(roles, holdout):
    old = released_manifest()
    old["roles"] |= roles | {"dropped": {"a": "the group", "b": "restates the target"}}
    new = msgspec.convert(migrated(old), Manifest).roles
    assert (new.holdout, new.withheld[-1]) == (holdout, "b")
    shown = msgspec.json.decode(msgspec.json.encode({k: getattr(new, k) for k in old["roles"]}))
    assert shown == old["roles"]


def test_sentences_and_loose_options_become_fields():
    old = released_manifest()
    old["data"]["told"] = {"separator": "tab", "header": "none", "date_order": "mdy", "link": True}
    old["notes"] = ["Known rows keep their parts. New rows: 3 to train."]
    old["selection"]["asked"] = {"metric": None, "model": ["linear"], "trials": 4}
    old["selection"]["corrected"]["note"] = "the interval is unreliable: heavy tails"
    new = msgspec.convert(migrated(old), Manifest)
    reading, asked = new.data.reading, new.selection.asked
    assert (reading.separator, reading.header, reading.date_order) == ("\t", 0, "mdy")
    assert (asked.has_own_metric, asked.model, asked.trials) == (True, ("linear",), 4)
    assert new.data.links and new.has_inherited_parts
    assert not new.selection.corrected.is_reliable and new.selection.best.validation.is_reliable


def test_reading_an_old_study_changes_nothing_and_shows_what_it_stored():
    before, old = contents(shutil.copytree(RELEASED / "linear.study", "s")), released_manifest()
    study = unseen.load("s")
    status = study.status()
    assert len(study.predict(study.train)) == old["parts"]["train"]
    assert study.report(format="markdown")
    assert contents("s") == before
    assert status["roles"] == old["roles"] | {"revealing": [], "series": [], "place": []}
    assert (status["design"], status["forecast"]) == (old["design"], old["forecast"])
    assert status["test"] == old["evaluation"]["test"]


def test_a_stored_model_names_our_classes_without_their_modules(houses):
    unseen.split("houses.csv", "price").select("linear")
    schema = ZipFile("houses.study/model.skops").read("schema.json").decode()
    assert '"__module__": "unseen"' in schema and '"unseen.' not in schema
    assert len(unseen.load("houses.study").model.predict(houses)) == len(houses)


def test_a_run_reads_each_part_once_and_digests_nothing_again(houses, monkeypatch):
    calls, read_part = Counter(), stored.read_part

    def counted(source, name, *others):
        calls[name] += 1
        return read_part(source, name, *others)

    monkeypatch.setattr(stored, "read_part", counted)
    monkeypatch.setattr(folder, "digest_now", lambda path: calls.update(["digest"]))
    unseen.run("houses.csv", "price", model="linear", sizes="60/20/20")
    assert calls == {"train.csv": 1, "validation.csv": 1, "sealed/test.csv": 1}


def test_columns_that_are_named_like_an_estimates_fields_are_left_alone():
    old = released_manifest() | {"strongest": {"value": 0.5, "level": 0.3, "method": 0.2, "n": 0.1}}
    assert msgspec.convert(migrated(old), Manifest).strongest == old["strongest"]


def test_a_part_that_is_edited_under_the_lock_is_still_refused(houses):
    unseen.split("houses.csv", "price")
    with (store := folder.FolderStore(Path("houses.study"))).locked():
        with store.source("train.csv").open("a") as file:
            file.write("h999,50,1,Ash,s1,2020-01-01,200\n")
        with pytest.raises(unseen.UnseenError, match="was edited"):
            store.source("train.csv")


def test_the_oldest_study_has_every_key_of_the_json(houses):
    old = unseen.load(RELEASED.with_name("format_1.study")).status()
    new = unseen.run(houses, "price", model="linear").status()
    for pick in (
        lambda s: s,
        lambda s: s["roles"],
        lambda s: s["design"],
        lambda s: s["candidates"][0],
    ):
        assert pick(old).keys() == pick(new).keys()
