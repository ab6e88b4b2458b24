"""A scikit-learn whose private names have changed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import unseen
from unseen.core import sklearn_private

SOURCE = Path(unseen.__file__).parent
WITHOUT_PRIVATE_NAMES = """
import unseen
from unseen.cli import exit_status
from unseen.core.sklearn_private import NAMES
NAMES.update(dict.fromkeys(NAMES, "utils:_gone"))
print(exit_status(["split", "houses.csv", "--target", "price"]))
print(len([*unseen.Folds(3).split(range(9))]), exit_status(["select", "houses.study"]))
"""


@pytest.mark.parametrize("name", sklearn_private.NAMES)
def test_a_name_that_is_gone_gives_one_error(name, monkeypatch):
    assert callable(getattr(sklearn_private, name))
    monkeypatch.setitem(sklearn_private.NAMES, name, sklearn_private.NAMES[name] + "_gone")
    with pytest.raises(unseen.UnseenError, match=r"_gone, which unseen needs.*Upgrade unseen"):
        getattr(sklearn_private, name)


def test_a_split_needs_none_of_them(houses):
    ran = subprocess.run(
        [sys.executable, "-c", WITHOUT_PRIVATE_NAMES], capture_output=True, text=True
    )
    assert ran.stdout.splitlines()[-2:] == ["0", "3 2"]
    assert re.fullmatch(r"error: scikit-learn \S+ has no _gone.*\n", ran.stderr)


def test_no_other_module_imports_one():
    private = re.compile(r"from sklearn\S*(\._\w+ import| import [^\n]*\b_\w)")
    assert [file for file in SOURCE.rglob("*.py") if private.search(file.read_text("utf-8"))] == []
