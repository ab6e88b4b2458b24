from pathlib import Path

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
