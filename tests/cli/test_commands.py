import subprocess
import sys
from pathlib import Path

import pytest

KEYS = {"schema", "study", "task", "roles", "design", "parts", "findings", "metric"}
KEYS |= {"candidates", "winner", "test", "baseline", "looks", "report"}


def test_each_stage_prints_the_same_shape(houses, cli):
    split = cli("split houses.csv --target price --group street --id id --json").json
    assert split.keys() >= KEYS
    assert (split["study"], split["task"], split["looks"]) == ("houses.study", "regression", 0)
    assert split["roles"]["dropped"].keys() == {"id", "street"}
    assert [split[key] for key in ("candidates", "winner", "test", "report")] == [
        [],
        None,
        None,
        None,
    ]

    selected = cli("select houses.study --model linear --metric mae --json").json
    assert (selected.keys(), selected["test"]) == (split.keys(), None)
    models = selected["candidates"][1:]
    assert selected["winner"] == min(models, key=lambda each: each["validation"]["value"])["id"]

    tested = cli("evaluate houses.study --json").json
    assert tested["test"].keys() == tested["baseline"].keys() == {"mae", "mse", "rmse", "r2"}
    assert tested["test"]["mae"].keys() >= {"value", "low", "high", "level", "method", "n"}
    assert "groups" in tested["test"]["mae"]["method"]
    assert cli("status houses.study --json").json == tested
    assert Path(cli("report houses.study --json").json["report"]).is_file()


def test_run_fits_one_screen(sales, cli):
    lines = cli("run sales.csv --target dear").out.splitlines()
    assert len(lines) <= 34
    assert max(map(len, lines)) <= 100
    starts = {line.split()[0].partition("-")[0] for line in lines if line}
    assert starts >= {
        "Read",
        "Parts",
        "baseline",
        "linear",
        "tree",
        "lightgbm",
        "ensemble",
        "auc",
        "Report",
    }


def test_score_reads_what_predict_writes(sales, cli):
    tested = cli("run sales.csv --target dear --model linear --json").json["test"]
    cli("predict sales.study sales.study/sealed/test.csv --out p.csv")
    scored = cli("score p.csv --truth dear --predicted prediction --json").json["metrics"]
    for name, estimate in tested.items():
        assert scored[name] == pytest.approx(estimate)
    for option, over in (("--group street", "groups"), ("--time sold", "time")):
        found = cli(f"score p.csv --truth dear --predicted probability_yes {option} --json").json
        assert found["metrics"]["auc"]["value"] == pytest.approx(tested["auc"]["value"])
        assert over in found["metrics"]["auc"]["method"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run house.csv --target price", 'no file house.csv. Did you mean "houses.csv"?'),
        ("run houses.csv --target prise", 'no column "prise" in houses.csv. Did you mean "price"?'),
        ("run empty.csv --target y", "empty.csv is empty"),
        ("run header.csv --target y", "header.csv has 0 rows"),
        ("run one.csv --target y", "one.csv has 1 row,"),
        ("run constant.csv --target y", "nothing to predict"),
        ("run houses.csv --target price --out mine", "mine holds something that is not a study"),
        ("run houses.csv --target price --out one.csv", "one.csv holds something"),
        ("run houses.csv", "--target COLUMN"),
        ("run houses.csv --target price --model forrest", 'Did you mean "forest"?'),
        ("run houses.csv --target price --model no.such:Thing", "cannot import no.such:Thing"),
        ("run houses.csv --target price --metric auc", "auc does not suit regression"),
        ("run houses.csv --target price --sizes 70/10/10", "add up to 90"),
        ("run houses.csv --target price --folds 1", "from 2 up"),
        ("run houses.csv --target price --folds 500", "at most --folds 160"),
        ("run houses.csv --target price --id town", "--group"),
        ("run houses.csv --target price --time town", "neither dates nor numbers"),
        ("run houses.csv --target price --weight rooms", "weight of 0 or more"),
        ("run houses.csv --target price --balance all", "classes"),
        ("run houses.csv --target price --feature price", "both a feature and the target"),
        ("run houses.csv --targt price", "--target"),
        ("run mine --target y", "holds no images"),
        ("status nowhere", "no study at nowhere"),
        ("select mine", "no study at mine"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(houses, cli, line, message):
    Path("mine").mkdir()
    files = {"empty.csv": "", "header.csv": "x,y\n", "one.csv": "x,y\n1,2\n", "mine/train.csv": "a"}
    for name, content in (files | {"constant.csv": "x,y\n1,5\n2,5\n3,5\n"}).items():
        Path(name).write_text(content)

    def everything():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before, result = everything(), cli(line, status=2)
    assert (result.out, result.err.count("\n")) == ("", 1)
    assert result.err.startswith("error: ")
    assert message in result.err
    assert cli(line, "--json", status=2).json["error"].keys() == {"code", "message"}
    assert everything() == before


@pytest.mark.parametrize(
    "line", ["evaluate houses.study", "predict houses.study houses.csv --out p.csv"]
)
def test_a_stage_out_of_turn_names_the_next_step(houses, cli, line):
    cli("split houses.csv --target price")
    assert "select" in cli(line, status=2).err


@pytest.mark.parametrize(
    ("line", "heavy"),
    [("--help", "numpy"), ("status houses.study", "numpy"), ("split houses.csv", "sklearn")],
)
def test_light_commands_skip_heavy_imports(houses, cli, line, heavy):
    cli("split houses.csv --target price")
    command = [sys.executable, "-X", "importtime", "-m", "unseen", *line.split()]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "unseen.cli" in imports
    assert heavy not in imports


@pytest.mark.parametrize(
    ("content", "predicted", "metric", "value"),
    [
        ("y,dog,cat\ndog,0.9,0.1\ncat,0.2,0.8\n", "dog --predicted cat", "accuracy", 1),
        ("y;p\n1,250;1,300\n3,5;3,400\n", "p --predicted p", "mae", 0.075),
        ("y,p,probability_rain\n1.5,1,.1\n2,2,.2\n3.5,3,.3\n", "p", "mae", 1 / 3),
    ],
)
def test_score_reads_the_columns_as_they_are_meant(cli, content, predicted, metric, value):
    Path("p.csv").write_text(content)
    found = cli(f"score p.csv --json --truth y --predicted {predicted}").json
    assert found["metrics"][metric]["value"] == pytest.approx(value)
