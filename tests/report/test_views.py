from pathlib import Path

import numpy as np
import pytest

import unseen


@pytest.mark.parametrize(
    "name", ["<script>alert(1)</script>", "[bold]x[/]", "^a.*$", "*", "价格 \x1b[2J"]
)
def test_names_stay_text(houses, cli, name):
    houses.rename({"price": name, "town": name + "2"}).write_csv("odd.csv")
    screen = cli("run odd.csv --model linear --target", name).out
    assert name.replace("\x1b", "\\x1b") in screen
    assert "<script" not in Path("odd.study/report.html").read_text("utf-8")
    cli("predict odd.study odd.csv --out out.csv")


def test_the_report_follows_the_study(houses):
    study = unseen.split("houses.csv", "price")
    report = study.report()
    assert "still sealed" in report.read_text("utf-8")
    study.select("linear")
    assert study.winner.id in report.read_text("utf-8")
    assert str(study.evaluate()["r2"]) in report.read_text("utf-8")
    assert "http" not in report.read_text("utf-8")


def test_a_study_in_memory_reports_to_a_file(houses):
    assert "train 160" in unseen.split(houses).report("mine.html").read_text("utf-8")


def test_the_score_of_other_predictions_is_not_the_winners(houses):
    study = unseen.split(houses, "price").select("linear")
    study.evaluate(np.zeros(20))
    for text in (study.report().read_text("utf-8"), study.report(format="markdown")):
        assert "the model that was trained elsewhere has" in text


def test_a_split_that_failed_a_check_claims_nothing_of_new_data(houses):
    table = houses.with_columns(p=np.where(np.arange(200) < 150, "train", "test"))
    study = unseen.run(table, "price", part="p", group="street", model="linear")
    text = study.report(format="markdown")
    assert "On the test rows" in text and "failed these checks: group-overlap" in text
    assert "together" not in text.partition("**Split.**")[2]


def test_mistakes_among_rare_classes_are_not_on_the_diagonal():
    X = np.random.default_rng(0).normal(size=(600, 2))
    study = unseen.run(X, [f"c{n % 30}" for n in range(600)], model="tree")
    counts = np.array(study.plots["test_confusion"].marks[-1].words, int).reshape(9, 10)
    assert counts.trace() <= study.test["accuracy"].value * 120 + 1e-9


def test_one_freak_does_not_squeeze_a_plot(houses):
    prices = houses["price"].to_numpy()
    plot = unseen.split(
        houses.with_columns(price=np.r_[prices[:190], [1e9] * 2, prices[192:]]), "price"
    ).plots["target"]
    assert plot.x.high < 1500 and "far outside" in plot.reading
