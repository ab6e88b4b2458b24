"""Run every `sh` and `python` block of the manual, and every `console` block's error."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import unseen
from tests.conftest import need

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(sh|python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LINKING = [*PAGES, ROOT / "CHANGELOG.md", *sorted((ROOT / "benchmarks").glob("*.md"))]
TORCH = re.compile(r"^(import|from) torch\b", re.MULTILINE)
SPARK = re.compile(r"pyspark|--engine spark|--master")


def shell(script):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        ["sh", "-ec", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )


def code_of(page):
    return "".join(code for _, code in BLOCK.findall(page.read_text("utf-8")))


def case(page):
    """A page that uses Spark runs beside Spark's other tests, and shares their session."""
    marks = [pytest.mark.xdist_group("spark")] if SPARK.search(code_of(page)) else []
    return pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", [case(page) for page in PAGES if code_of(page)])
def test_examples_run(page, shared, request):
    if TORCH.search(code_of(page)):
        need(find_spec("torch"), "PyTorch")
    if SPARK.search(code_of(page)):
        need(find_spec("pyspark"), "PySpark")
        request.getfixturevalue("spark")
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


def anchors_of(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", LINKING, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_pages_and_headings(page):
    broken = []
    for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text("utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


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
