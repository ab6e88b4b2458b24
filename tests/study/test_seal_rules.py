"""Each rule of the seal, through the command line and through Python."""

import errno
import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import unseen
from unseen.cli import exit_status
from unseen.store import folder
from unseen.study.evaluate import stage as evaluate_stage

STUDY = "houses.study"


class Refused(Exception):
    def __init__(self, code, status):
        self.code, self.status = code, status


class Command:
    def __init__(self, capsys):
        self.capsys = capsys

    def __call__(self, verb, *data, **options):
        """The study's JSON after this verb. `shown` is then all that a user saw."""
        words = [verb, *(data if verb in ("run", "split") else (STUDY, *data))]
        words += [f"--{name}" + ("" if v is True else f"={v}") for name, v in options.items()]
        status = exit_status([*words, "--json"])
        found = json.loads(self.capsys.readouterr().out)
        if status:
            raise Refused(found["error"]["code"], status)
        exit_status(["status", STUDY])
        self.shown = self.capsys.readouterr().out
        return found

    @staticmethod
    def process(predictions):
        return ["-m", "unseen", "evaluate", STUDY, "--predictions", predictions]


class Python:
    def __call__(self, verb, *data, **options):
        try:
            if verb in ("run", "split"):
                getattr(unseen, verb)(*data, **options)
            else:
                getattr(unseen.load(STUDY), verb)(*data, **options)
        except unseen.UnseenError as error:
            raise Refused(error.code, 1 if isinstance(error, unseen.SealError) else 2) from error
        self.shown = repr(unseen.load(STUDY))
        return unseen.load(STUDY).status()

    @staticmethod
    def process(predictions):
        return ["-c", f"import unseen; unseen.load({STUDY!r}).evaluate({predictions!r})"]


@pytest.fixture(params=["command", "python"])
def do(request, houses, capsys):
    return Command(capsys) if request.param == "command" else Python()


def refusal(do, *words, **options):
    with pytest.raises(Refused) as raised:
        do(*words, **options)
    return raised.value.code, raised.value.status


def guesses(name, shift=0):
    inputs = pl.read_csv(f"{STUDY}/test_inputs.csv")
    inputs.select("id", prediction=3 * pl.col("area") + shift).write_csv(name)
    return name


def test_nothing_shown_before_the_test_depends_on_its_targets(do, houses):
    marked, seen = houses.with_columns(part=pl.Series(["train"] * 150 + ["test"] * 50)), []
    other = pl.when(part="test").then(pl.col("price").reverse() * 7).otherwise("price")
    for table in (marked, marked.with_columns(price=other)):
        shutil.rmtree(STUDY, ignore_errors=True)
        table.write_csv("houses.csv")
        views = [do("split", "houses.csv", target="price", part="part"), do.shown]
        views += [do("select", model="tree"), do.shown, do("report")]
        fingerprint = json.loads(Path(STUDY, "manifest.json").read_text())["data"]["fingerprint"]
        views += [Path(STUDY, "report.html").read_text().replace(fingerprint, "")]
        seen.append([*views, Path(STUDY, "test_inputs.csv").read_text()])
    assert seen[0] == seen[1]
    assert (seen[0][2]["test"], seen[0][2]["looks"]) == (None, 0)


def test_a_look_is_recorded_first_and_asking_again_is_none(do, monkeypatch):
    do("split", "houses.csv", target="price", id="id")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(evaluate_stage, "Scores", lambda *_: 1 / 0)
        do("evaluate", predictions=guesses("a.csv"))
    assert (do("status")["looks"], do("status")["test"]) == (1, None)
    first = do("evaluate", predictions="a.csv")
    assert do("evaluate", predictions="a.csv") == first
    assert first["looks"] == 1


def test_other_predictions_need_a_reason_and_are_marked_for_good(do):
    do("split", "houses.csv", target="price", id="id")
    first = do("evaluate", predictions=guesses("a.csv"))["test"]["mae"]
    assert refusal(do, "evaluate", predictions=guesses("b.csv", 0.01)) == ("test-set-sealed", 1)
    found = do("evaluate", predictions="b.csv", again="a reviewer asked")
    assert found["test"]["mae"]["low"] < first["low"] < first["high"] < found["test"]["mae"]["high"]
    assert [each["model"] for each in found["ledger"]] == ["a", "b"]
    do("report")
    for text in (do.shown, Path(STUDY, "report.html").read_text()):
        assert all(part in text for part in ("look 2 of 2", "Look 1: a", "a reviewer asked"))
    assert do("evaluate", predictions="a.csv")["test"]["mae"] == first
    assert "look 1 of 2, as it was shown then" in do.shown


def test_a_refused_run_keeps_its_validation_results(do):
    do("run", "houses.csv", target="price", model="linear")
    assert refusal(do, "run", "houses.csv", model="tree") == ("test-set-sealed", 1)
    found = do("status")
    assert (found["winner"][:4], found["test"], found["looks"]) == ("tree", None, 1)


def test_no_resplit_clears_the_ledger_and_reused_rows_are_counted(do):
    def tested():
        return set(pl.read_csv(f"{STUDY}/test_inputs.csv")["id"])

    do("run", "houses.csv", target="price", model="linear")
    before = tested()
    for seed in (1, 2):
        assert do("split", "houses.csv", seed=seed, resplit=True)["looks"] == 1
    assert refusal(do, "run", "houses.csv", model="linear")[1] == 1
    found = {
        each["code"]: each["message"] for each in do("evaluate", again="new split")["findings"]
    }
    counts = len(tested() & before), len(tested() - before), len(before - tested())
    assert "scored {} and trained on {}; {} that".format(*counts) in found["rows-seen-before"]


def test_new_data_does_not_clear_the_ledger(do, houses):
    houses.head(150).write_csv("houses.csv")
    tested = do("run", "houses.csv", target="price", model="linear")["parts"]["test"]
    houses.write_csv("houses.csv")
    assert refusal(do, "run", "houses.csv", model="linear")[1] == 1
    found = {each["code"]: each["rows"] for each in do("evaluate", again="more rows")["findings"]}
    assert found["rows-seen-before"] == tested


def test_a_cell_run_again_with_another_seed_counts_reused_rows(houses):
    first = unseen.run(houses, "price", model="linear")
    second = unseen.run(houses, "price", model="linear", seed=1, again="another seed")
    moved = len(set(second.test_inputs["id"]) - set(first.test_inputs["id"]))
    assert f"trained on {moved};" in second.findings[-1].message


def test_predictions_join_by_id_or_position_and_bad_ones_spend_no_look(do):
    do("split", "houses.csv", target="price", id="id")
    good = pl.read_csv(guesses("good.csv"))
    for bad in (
        good[1:],
        good[1:].drop("id"),
        good.vstack(good[:1]),
        good.vstack(good[:1].with_columns(id=pl.lit("x"))),
    ):
        bad.write_csv("bad.csv")
        assert refusal(do, "evaluate", predictions="bad.csv") == ("bad-predictions", 2)
    assert do("status")["looks"] == 0
    good.reverse().write_csv("by_id.csv")
    good.drop("id").write_csv("by_position.csv")
    by_id = do("evaluate", predictions="by_id.csv")
    assert do("evaluate", predictions="by_position.csv")["test"] == by_id["test"]


def test_an_unknown_label_spends_no_look(do):
    do("split", "houses.csv", target="town")
    Path("said.csv").write_text("prediction\n" + "Ash\n" * 19 + "Yew\n")
    assert refusal(do, "evaluate", predictions="said.csv") == ("bad-predictions", 2)
    assert do("status")["looks"] == 0


@pytest.mark.parametrize("name", ["train.csv", "validation.csv", "sealed/test.csv"])
def test_an_edited_part_is_detected(do, name):
    do("split", "houses.csv", target="price")
    do("select", model="linear")
    part = Path(STUDY, name)
    part.write_text(part.read_text().replace("Ash", "Elm", 1))
    assert refusal(do, "evaluate") == ("edited-study", 2)
    assert do("status")["looks"] == 0


def test_a_refit_on_all_rows_is_never_scored_on_them(do):
    tested = do("run", "houses.csv", target="price", model="linear")["test"]
    do("predict", "houses.csv", out="all.csv", refit=True)
    assert do("evaluate")["test"] == tested
    tested_ids = pl.read_csv(f"{STUDY}/test_inputs.csv").select("id")
    pl.read_csv("all.csv").join(tested_ids, "id").select("id", "prediction").write_csv("p.csv")
    assert refusal(do, "evaluate", predictions="p.csv", again="x") == ("refit-on-test", 2)


@pytest.mark.slow
def test_two_processes_cannot_both_take_the_first_look(do):
    do("split", "houses.csv", target="price", id="id")
    lines = [do.process(guesses(f"{shift}.csv", shift)) for shift in (0, 9)]
    processes = [subprocess.Popen([sys.executable, *line]) for line in lines]
    assert sorted(process.wait() for process in processes) == [0, 1]
    assert do("status")["looks"] == 1


class Killed(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.parametrize(
    ("owner", "step", "fault"),
    [(folder, "write_file", OSError(errno.ENOSPC, "No space left")), (Path, "replace", Killed())],
)
def test_a_look_cut_short_at_any_point_leaves_a_sound_study(do, monkeypatch, owner, step, fault):
    original, states = getattr(owner, step), set()
    for allowed in itertools.count():
        shutil.rmtree(STUDY, ignore_errors=True)
        do("split", "houses.csv", target="price", id="id")
        calls = itertools.count()

        def failing(*arguments, calls=calls, allowed=allowed):
            if next(calls) >= allowed:
                raise fault
            return original(*arguments)

        try:
            with monkeypatch.context() as patch:
                patch.setattr(owner, step, failing)
                do("evaluate", predictions=guesses("a.csv"))
            break
        except Refused, Killed:
            found = do("status")
            states.add((found["looks"], bool(found["test"])))
            assert do("evaluate", predictions="a.csv")["looks"] == 1
    assert len(states) == 2
    assert (0, True) not in states
