"""Run every `sh` and `python` block of the manual, and every `console` block's error."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import unseen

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
    shutil.copytree(ROOT / "examples", "examples")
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


def test_the_example_table_shows_what_it_was_made_to():
    made = runpy.run_path(str(ROOT / "examples" / "make_visits.py"))["visits"]()
    for table in (made, ROOT / "examples" / "visits.csv"):
        assert unseen.split(table, "recovery").roles.dropped.keys() == {"patient", "recovery_band"}


def test_the_notebook_runs():
    notebook = nbformat.read(ROOT / "examples" / "notebook.ipynb", 4)
    shutil.copy(ROOT / "examples" / "visits.csv", ".")
    NotebookClient(notebook, kernel_name="python3", timeout=120).execute()
    shown = [
        kind
        for cell in notebook.cells
        for out in cell.get("outputs", ())
        for kind in out.get("data", ())
    ]
    assert (shown.count("text/html"), shown.count("image/svg+xml")) == (4, 2)
