import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import unseen


def failures(audit):
    return {each.code: each for each in audit.findings if each.status in ("failed", "crashed")}


@pytest.fixture
def people():
    random, who = np.random.default_rng(0), np.repeat(np.arange(60), 10)
    numbers = random.normal(size=(60, 3))[who] + random.normal(0, 0.5, (600, 3))
    return pl.DataFrame(numbers).with_columns(k=who, y=numbers[:, 0] + random.normal(0, 2, 600))


def test_a_table_is_audited_without_writing(houses, cli):
    houses.with_columns(net=pl.col("price") - pl.col("area")).write_csv("houses.csv")
    found = cli("audit houses.csv --target price --json", status=1).json["findings"]
    leak = next(each for each in found if each["code"] == "target-leak")
    assert (leak["status"], sorted(leak["columns"])) == ("failed", ["area", "net"])
    assert [*Path().iterdir()] == [Path("houses.csv")]
    cli("audit houses.csv --target price --drop net")
    cli("split houses.csv --target price")
    assert "Handled" in cli("audit houses.study").out


def test_a_sound_split_passes_the_gate(houses, cli):
    for name, part in {"a": houses.head(150), "b": houses.tail(50)}.items():
        part.drop("id").with_row_index("No").write_csv(f"{name}.csv")
    assert "Passed" in cli("audit --train a.csv --test b.csv --target price").out
    pl.read_csv("b.csv").drop("price").reverse().write_parquet("b.parquet")
    cli("audit --train a.csv --test b.parquet --target price")


def test_shared_rows_are_counted(houses):
    table = houses.drop("id")
    found = failures(unseen.audit(train=table.head(150), test=table.tail(57), target="price"))
    assert (found["copied-rows"].rows, found["copied-rows"].severity) == (7, "error")


def test_shared_ids_are_found(houses):
    test = houses.tail(55).with_columns(pl.col("area") + 1)
    assert failures(unseen.audit(train=houses.head(150), test=test))["entity"].rows == 5


def test_shared_entities_fail_and_separate_ones_pass(people):
    mixed = people.sample(fraction=1, shuffle=True, seed=0)
    audit = unseen.audit(train=mixed.head(480), test=mixed.tail(120), target="y")
    assert failures(audit)["group-overlap"].columns == ("k",)
    assert audit.fails_at("error")
    assert not unseen.audit(train=people.head(480), test=people.tail(120), target="y").fails_at(
        "warning"
    )


def test_the_future_in_training_fails(houses):
    ordered = houses.sort("sold")
    odd = np.arange(200) % 4 == 0
    assert "time-overlap" in failures(
        unseen.audit(train=ordered.filter(~odd), test=ordered.filter(odd))
    )
    assert not unseen.audit(train=ordered.head(150), test=ordered.tail(50)).fails_at("warning")


def test_shift_new_categories_and_spelling_are_reported(sales):
    test = sales.tail(80).with_columns(
        pl.col("area") + 80, pl.col("town").replace("Oak", "Yew"), pl.col("dear") + "."
    )
    found = failures(unseen.audit(train=sales.head(120), test=test, target="dear"))
    assert "area" in found["shift"].columns
    assert found["new-categories"].columns == ("town",)
    assert found["label-spelling"].rows == 80
    assert "rare-class" not in found


@pytest.mark.parametrize("words", ["", "--train houses.csv", "houses.csv --train a --test b"])
def test_what_to_audit_must_be_clear(houses, cli, words):
    assert "--train and --test" in cli(f"audit {words}", status=2).err


def test_a_part_that_lacks_a_column_is_named(houses):
    with pytest.raises(unseen.UnseenError, match='lacks "area"'):
        unseen.audit(train=houses, test=houses.drop("area"))


def test_a_study_from_before_the_checks_does_not_pass(cli):
    shutil.copytree(Path(__file__).parents[1] / "store" / "format_1.study", "old.study")
    assert "without the checks" in cli("audit old.study", status=1).out


def test_counts_that_agree_by_chance_pass_the_gate():
    for seed in range(5):
        table = pl.DataFrame(np.random.default_rng(seed).poisson(3, (3000, 8)))
        assert not unseen.audit(train=table.head(2400), test=table.tail(600)).fails_at("error")


def test_wholly_other_labels_fail(sales):
    test = sales.tail(50).with_columns(pl.col("dear").replace({"yes": "1", "no": "0"}))
    assert "label-spelling" in failures(
        unseen.audit(train=sales.head(150), test=test, target="dear")
    )


@pytest.mark.parametrize("copies", [0, 3])
def test_a_few_copies_are_found_among_many_rows(copies):
    numbers = np.random.default_rng(0).normal(size=(120_000, 8)).round(2)
    found = unseen.audit(np.vstack([numbers, numbers[:copies]]), "last").findings
    assert [each.rows for each in found if each.code == "copied-rows"] == [copies or None]
