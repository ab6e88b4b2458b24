"""Opening someone else's study runs none of its code, and touches nothing outside it."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import unseen


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran").absolute(),)


def edit(change):
    path = Path("houses.study/manifest.json")
    change(manifest := json.loads(path.read_text()))
    path.write_text(json.dumps(manifest))


def test_looking_at_a_study_loads_no_model(houses):
    unseen.run("houses.csv", "price", model="linear")
    script = "import sys, unseen; s = unseen.load('houses.study'); s.status(), s.report(), s.plots"
    script += "; print(sorted({'skops', 'sklearn'} & {*sys.modules}))"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
        == "[]\n"
    )


@pytest.mark.parametrize(
    "name", ["model.skops", "predictions.parquet", "fits.journal", "ledger.jsonl"]
)
def test_a_pickle_is_never_loaded(houses, name):
    unseen.run("houses.csv", "price", model="linear")
    Path("houses.study", name).write_bytes(pickle.dumps(Payload()))
    for line in ("status", "report", "evaluate", "select --model linear"):
        assert unseen.cli.exit_status([*line.split(), "houses.study"]) in (0, 2)
    assert not Path("ran").exists()


def test_a_stored_module_is_not_imported(houses, cli):
    Path("theirs.py").write_text("open('ran', 'w')")
    unseen.run("houses.csv", "price", model="linear")

    def rename(manifest):
        manifest["selection"]["versions"]["scikit-learn"] = "0"
        del manifest["files"]["model.skops"]
        Path("houses.study/model.skops").unlink()
        manifest["selection"]["asked"]["model"] = ["theirs:Model"]
        for candidate in manifest["selection"]["candidates"]:
            candidate["name"] = "theirs:Model"

    edit(rename)
    cli("predict houses.study houses.csv --out p.csv", status=2)
    cli("report houses.study")
    assert not Path("ran").exists()


@pytest.mark.parametrize("suffix", ["/../../secret.csv", "\\..\\..\\secret.csv"])
def test_no_path_in_a_manifest_leads_outside(houses, cli, suffix):
    unseen.split("houses.csv", "price")
    houses.write_csv("secret.csv")
    edit(lambda manifest: manifest["data"]["format"].update(suffix=suffix))
    cli("select houses.study --model linear", status=2)
    cli("split houses.csv --resplit", status=2)
    assert Path("secret.csv").exists()


@pytest.mark.parametrize("name", [".committed", ".staging", "sealed"])
def test_no_link_leads_outside(houses, cli, name):
    unseen.split("houses.csv", "price")
    Path("houses.study/sealed").rename("mine")
    Path("houses.study", name).symlink_to(Path("mine").absolute())
    before = Path("mine/test.csv").read_bytes()
    assert "leads outside" in cli("split houses.csv --resplit --seed 1", status=2).err
    assert Path("mine/test.csv").read_bytes() == before
