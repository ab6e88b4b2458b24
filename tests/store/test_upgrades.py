"""Studies that commit e20055d wrote under scikit-learn 1.9.1, with write_fixtures.py."""

import json
import runpy
import shutil
from pathlib import Path

import polars as pl
import pytest
import sklearn
from polars.testing import assert_frame_equal
from sklearn.ensemble import RandomForestClassifier

import unseen

HERE = Path(__file__).parent
WINNERS = runpy.run_path(str(HERE / "write_fixtures.py"))["WINNERS"]
STILL_LOAD = ("linear", "boosting", "own_logistic")


@pytest.fixture(autouse=True)
def released(fresh_start):
    shutil.copytree(HERE / "scikit_learn_1.9.1", ".", dirs_exist_ok=True)


def contents(name):
    return {file: file.read_bytes() for file in Path(f"{name}.study").rglob("*.*")}


def predicted(name):
    then = pl.read_csv(f"{name}_predicted.csv")
    added = pl.selectors.starts_with("prediction", "probability")
    return unseen.load(f"{name}.study").predict(then.drop(added)).select(added), then.select(added)


@pytest.mark.parametrize("name", WINNERS)
def test_a_study_opens_predicts_and_grows(name, caplog):
    study = unseen.load(f"{name}.study")
    scores, test_rows = study.test, study.test_inputs
    now, then = predicted(name)
    findings = {each.code: each for each in study.findings}
    if name in STILL_LOAD:
        assert "model-refitted" not in findings
    else:
        assert findings["model-refitted"].message in caplog.messages
    if not study.view().manifest.tested_an_earlier_model:
        assert_frame_equal(now, then)
    for metric, score in study.evaluate().items():
        assert score.value == pytest.approx(scores[metric].value)
    assert (study.looks, study.report().exists()) == (1, True)
    assert len(study.predict("houses.csv", refit=True)) == 200
    grown = unseen.split("grown.csv", out=f"{name}.study")
    assert sum(grown.parts.values()) == 240
    assert_frame_equal(grown.test_inputs[: len(test_rows)], test_rows)
    assert grown.select("linear").evaluate(again="more rows")


@pytest.mark.parametrize("name", STILL_LOAD)
def test_serving_the_tested_model_writes_nothing(name, caplog):
    before = contents(name)
    assert_frame_equal(*predicted(name), rel_tol=1e-12)
    assert (contents(name), caplog.messages) == (before, [])


@pytest.fixture
def refitted_boosting():
    """Boosting still loads, but is another model when it is refitted."""
    Path("boosting.study/model.skops").write_bytes(b"of a class that is gone")
    study = unseen.load("boosting.study")
    study.report()
    return study


def test_another_model_is_named_everywhere_and_costs_no_look(refitted_boosting, cli):
    auc, versions = refitted_boosting.test["auc"], ("1.9.1", sklearn.__version__, "another model")
    for _ in range(2):
        told = cli("predict boosting.study houses.csv --out p.csv").err
        assert all(each in told for each in versions)
    shown = [cli(f"{verb} boosting.study").out for verb in ("status", "evaluate")]
    shown += [refitted_boosting.report(format="markdown")]
    for text in [*shown, Path("boosting.study/report.html").read_text("utf-8")]:
        assert all(each in text for each in (*versions, "as fitted under scikit-learn 1.9.1"))
    assert (refitted_boosting.looks, refitted_boosting.test["auc"]) == (1, auc)
    assert Path("boosting.study/model.skops").read_bytes() == b"of a class that is gone"


def test_the_refitted_model_is_tested_on_request(refitted_boosting, cli):
    before = refitted_boosting.test["log_loss"]
    after = refitted_boosting.evaluate(again="upgraded")["log_loss"]
    assert (refitted_boosting.looks, after.value != before.value) == (2, True)
    assert unseen.load("boosting.study").evaluate()["log_loss"] == after
    assert "as fitted under" not in cli("status boosting.study").out


def test_a_model_that_loads_but_predicts_otherwise_is_not_served():
    shutil.copy("own_logistic.study/model.skops", "linear.study/model.skops")
    assert_frame_equal(*predicted("linear"), abs_tol=0.002)
    assert "model-refitted" in {each.code for each in unseen.load("linear.study").findings}


@pytest.mark.parametrize("name", WINNERS)
def test_the_same_run_after_an_upgrade_costs_no_look(name):
    (target, model), before = WINNERS[name], unseen.load(f"{name}.study").status()
    after = unseen.run("houses.csv", target, model=model, out=f"{name}.study").status()
    assert [after[key] for key in ("looks", "winner", "candidates")] == [
        before[key] for key in ("looks", "winner", "candidates")
    ]
    assert not Path(f"{name}.study/fits.journal").exists()


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("own_forest", RandomForestClassifier(10, max_depth=2)),
        ("linear", ("linear", {"alpha": [300, 200, 100]})),
        ("linear", "tree"),
    ],
)
def test_another_model_after_an_upgrade_is_a_new_look(name, model):
    with pytest.raises(unseen.SealError):
        unseen.run("houses.csv", "dear", model=model, out=f"{name}.study")


def test_a_winner_that_was_never_tested_is_refitted_and_then_tested(caplog):
    for file in [*Path("tree.study/sealed").glob("look*"), Path("tree.study/ledger.jsonl")]:
        file.unlink()
    manifest = Path("tree.study/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"evaluation": None}))
    study = unseen.load("tree.study")
    assert (study.evaluate()["r2"].value > 0.5, study.looks) == (True, 1)
    assert "no test predictions to compare with" in caplog.text


def test_a_study_without_its_sealed_folder_still_predicts(caplog):
    shutil.rmtree("boosting.study/sealed")
    assert_frame_equal(*predicted("boosting"))
    assert "no test predictions to be checked against" in caplog.text


def test_a_second_upgrade_keeps_the_refitted_model(refitted_boosting, monkeypatch):
    refitted_boosting.evaluate(again="upgraded")
    before = predicted("boosting")[0].rows(), contents("boosting")
    monkeypatch.setattr("sklearn.__version__", "99")
    assert (predicted("boosting")[0].rows(), contents("boosting")) == before
