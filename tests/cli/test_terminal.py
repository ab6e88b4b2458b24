import logging
import os
import subprocess
import sys
import time

import pytest

from unseen.cli.commands import unseen
from unseen.core import progress


def command(*words, **environment):
    line = [sys.executable, "-m", "unseen", *words]
    return subprocess.run(line, capture_output=True, text=True, env=os.environ | environment).stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ev", "plain,evaluate"),
        ("run houses.csv --target pr", "plain,price"),
        ("run houses.csv --metric bal", "plain,balanced_accuracy"),
        ("select s --model for", "plain,forest"),
        ("run ho", "file,ho"),
    ],
)
def test_the_shell_completes(houses, typed, offered):
    asked = {"COMP_WORDS": f"unseen {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert command(_UNSEEN_COMPLETE="bash_complete", **asked).split() == [offered]


@pytest.mark.parametrize("verb", ["", *unseen.commands])
def test_every_help_has_an_example(cli, verb):
    assert f"Example: unseen {verb}" in cli(f"{verb} --help").out


@pytest.mark.parametrize(
    ("environment", "is_styled"),
    [({}, False), ({"FORCE_COLOR": "1"}, True), ({"FORCE_COLOR": "1", "NO_COLOR": "1"}, False)],
)
def test_a_pipe_and_no_color_get_plain_text(houses, environment, is_styled):
    assert ("\x1b" in command("split", "houses.csv", TERM="xterm", **environment)) == is_styled


def test_only_a_long_wait_is_announced(monkeypatch, caplog):
    caplog.set_level(logging.INFO, "unseen")
    with progress.waiting("Quick"):
        pass
    monkeypatch.setattr(progress, "_SILENT_SECONDS", 0.01)
    with progress.waiting("Slow"):
        time.sleep(0.3)
    assert caplog.messages == ["Slow ..."]


def test_the_next_step_after_a_look_is_one_that_the_seal_allows(cli, houses):
    cli("run houses.csv --target price --model linear")
    assert (
        "unseen evaluate houses.study --again REASON" in cli("select houses.study --model tree").out
    )
