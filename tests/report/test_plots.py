import html
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.calibration import calibration_curve

import unseen
from unseen.report.plots.errors import calibration, operating_points
from unseen.report.plots.plot import Axis, shortened, width_of


def test_the_curves_are_scikit_learns():
    random = np.random.default_rng(0)
    odds = random.random(3000).round(2)
    is_true = random.random(3000) < odds
    false, recall, precision = operating_points(is_true, odds)
    expected = metrics.roc_curve(is_true, odds, drop_intermediate=False)[:2]
    np.testing.assert_allclose([false, recall], expected)
    np.testing.assert_allclose(
        precision[1:], metrics.precision_recall_curve(is_true, odds)[0][-2::-1]
    )
    expected = calibration_curve(is_true, odds, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(calibration(is_true, odds), expected[::-1])


def test_the_confusion_matrix_is_that_of_the_test(sales):
    study = unseen.run("sales.csv", "dear", model="linear")
    said = study.predict("sales.study/sealed/test.csv")
    expected = metrics.confusion_matrix(said["dear"], said["prediction"])
    assert [*map(int, study.plots["test_confusion"].marks[-1].words)] == expected.ravel().tolist()


def test_the_test_targets_are_drawn_only_after_the_look(sales):
    study = unseen.split(sales, "dear").select("linear")
    assert {mark.label for mark in study.plots["target"].marks} == {"train", "validation"}
    assert not [name for name in study.plots if name.startswith("test")]
    study.evaluate()
    assert "test" in {mark.label for mark in study.plots["target"].marks}


def test_the_feature_that_matters_and_the_slice_that_fails_are_named():
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.normal(size=(900, 3)), ["a", "b", "c"])
    shop = random.choice(["north", "south", "east"], 900)
    noise = random.normal(size=900) * np.where(shop == "east", 2, 0.5)
    study = unseen.run(table.with_columns(shop=shop, y=2 * table["b"] + noise), "y", model="linear")
    assert next(iter(study.status()["importance"])) == "b"
    assert (
        re.search(r"The worst slices.*?<td>([^<]*)", study.report().read_text(), re.S)[1]
        == "shop is east"
    )


def test_many_rows_and_columns_make_a_small_page():
    numbers = np.random.default_rng(0).normal(size=(30_000, 3))
    study = unseen.run(numbers, "last", model="linear", folds=3)
    assert "Stronger cells" in study.plots["predicted"].reading
    assert study.report().stat().st_size < 150_000


def test_each_plot_is_a_figure(sales):
    study = unseen.run(sales.rename({"area": "a$_$<\x01"}), "dear", model="linear", time="sold")
    for name, plot in study.plots.items():
        assert ElementTree.parse(plot.save(f"{name}.svg")).getroot().tag.endswith("svg")
    assert study.plots["split"].save("split.png").read_bytes().startswith(b"\x89PNG")
    assert study.plots["confusion"].to_matplotlib().axes[0].get_xlabel() == "predicted"


@given(
    st.lists(st.floats(-1e150, 1e150, allow_subnormal=False), min_size=1),
    st.text(),
    st.integers(4, 40),
)
def test_an_axis_holds_its_values_and_a_name_fits(values, name, letters):
    axis, room = Axis.over("", values), 1e-6 * max(map(abs, values))
    assert axis.low - room <= min(values) <= max(values) <= axis.high + room
    assert 2 <= len(axis.ticks) <= 8
    assert width_of(shortened(name, letters)) <= letters


@pytest.mark.parametrize(
    "options",
    [
        "--target price --model tree",
        "--target price --model linear --group street --drop rooms --sizes 60/20/20 --seed 4",
        "--target town --model tree --trials 3 --time sold --gap 7d --metric f1 --id id",
    ],
)
def test_the_command_in_the_report_repeats_the_study(houses, cli, options):
    first = cli(f"run houses.csv --json {options}").json
    shown = re.search("<pre[^>]*>(.*?)</pre>", Path(first["report"]).read_text(), re.S)[1]
    _, *words = shlex.split(html.unescape(re.sub("<[^>]*>", "", shown)))
    assert cli("", *words, "--json", "--out", "again").json["test"] == first["test"]


def test_markdown_keeps_names_as_text(houses, cli):
    houses.rename({"price": "a|b <i> @all [x](y)"}).write_csv("odd.csv")
    score = cli("run odd.csv --target last --model linear --json").json["test"]["r2"]["value"]
    text = cli("report odd.study --format markdown").out
    assert text.startswith("### Predicting a\\|b \\<i\\> @\u2060all \\[x\\](y)\n")
    assert f"| R² | {score:.3f} |" in text
    cli("report odd.study --out comment.md")
    assert Path("comment.md").read_text("utf-8") + "\n" == text


def test_cards_keep_names_as_text(houses):
    study = unseen.run(houses.rename({"id": "<b>id", "price": "<i>"}), "<i>", model="linear")
    for shown in (study, study.audit()):
        assert "&lt;b&gt;id" in shown._repr_html_() and "<i>" not in shown._repr_html_()
    assert study.test["r2"].interval in study.test["r2"]._repr_html_()
