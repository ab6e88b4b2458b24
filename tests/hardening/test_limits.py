"""Past a limit, the refusal comes within a cap on memory and on processor time."""

import gzip
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

resource = pytest.importorskip("resource", reason="the caps need a Unix system")


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "y", 1
    book.save("t")


def packed_workbook():
    with (
        zipfile.ZipFile("t", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/a.xml", "w") as file,
    ):
        for _ in range(300):
            file.write(bytes(1 << 20))


PAST = {
    "columns": lambda: Path("t").write_text(("y" + ",a" * 150_000 + "\n") * 3),
    "a cell of": lambda: Path("t").write_text(f"x,y\n1,0\n{'a' * 20_000_000},1\n2,0\n"),
    "first lines": lambda: Path("t").write_bytes(b"y" * 300_000_000),
    "different values": lambda: Path("t").write_text(
        "x,y\n" + "".join(f"1,c{n}\n" for n in range(400_000))
    ),
    "t unpacks to": lambda: Path("t").write_bytes(gzip.compress(b"1,0\n" * 2**20) * 2000),
    "unpacks to 314": packed_workbook,
    "spans": far_cell,
    "cells": lambda: Path("t").write_text("".join(f'{{"k{n}": 1}}\n' for n in range(20_000))),
}


@pytest.mark.slow
@pytest.mark.parametrize("fault", PAST)
def test_the_refusal_is_quick_and_small(fault):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    PAST[fault]()
    line = [sys.executable, "-m", "unseen", "split", "t", "--target", "y", "--json"]
    result = subprocess.run(line, capture_output=True, text=True, preexec_fn=cap)
    Path("t").unlink()
    assert result.returncode == 2, result.stderr
    assert fault in json.loads(result.stdout)["error"]["message"]
