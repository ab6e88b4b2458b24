"""Run every `sh` and `python` block of the manual, and every `console` block's error."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(sh|python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def shell(script):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        ["sh", "-ec", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_run(page, shared):
    text, names = page.read_text("utf-8"), {}
    for table in (shared / "tables").iterdir():
        if table.name in text:
            shutil.copy(table, ".")
    for folder in (shared / "images").iterdir():
        if f" {folder.name} " in text:
            Path(folder.name).symlink_to(folder)
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            result = shell(code)
            assert result.returncode == 0, result.stderr
        elif code.startswith("$ unseen"):
            command, shown = code[2:].split("\n", 1)
            assert shell(command).stderr == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_demo():
    with pytest.raises(SystemExit) as exit:
        runpy.run_path(str(ROOT / "examples" / "demo.py"))
    assert exit.value.code == 0
    assert Path("demo/diabetes.study/report.html").is_file()
