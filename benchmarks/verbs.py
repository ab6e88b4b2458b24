"""Each verb at three sizes, and on awkward shapes, beside the script that a user would write."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import Row, print_table, process

HERE = Path(__file__).resolve().parent
SHAPES = {
    "columns": "1,000 rows by 5,000 columns",
    "classes": "1,000 classes in 20,000 rows",
    "group": "one group with half of 200,000 rows",
    "equal": "200,000 equal rows",
    "text": "2,000 texts of 2,000 words",
}


def raced(work, words, peer, folder, rounds=3):
    ours = [sys.executable, "-m", "unseen", *words.split()]
    theirs = [sys.executable, *peer]
    seconds = [], []
    for _ in range(rounds):
        shutil.rmtree(folder / "new", ignore_errors=True)
        for command, taken in zip((ours, theirs), seconds, strict=True):
            taken.append(process(command, folder)[0])
    name = "`import numpy`" if "-c" in peer else "a script"
    return Row(work, name, *map(median, seconds))


def script(verb):
    return [
        HERE / "peers" / ("split_script.py" if verb == "split" else "verb_script.py"),
        *[verb] * (verb != "split"),
        "t.csv",
    ]


def make(folder, *words):
    subprocess.run([sys.executable, HERE / "make_table.py", folder / "t.csv", *words], check=True)


def by_size(folder, rows):
    make(folder, str(rows))
    shutil.rmtree(folder / "t.study", ignore_errors=True)
    process(
        [sys.executable, "-m", "unseen", "split", "t.csv", "--target", "y", "--folds", "5"], folder
    )
    for words, peer in {
        "select t.study --model linear": "fit",
        "evaluate t.study": "evaluate",
        "predict t.study t.csv --out said.csv": "predict",
        "report t.study": "report",
        "audit t.csv --target y": "audit",
        "score t.csv --truth x0 --predicted x1": "score",
    }.items():
        yield raced(f"`{words.split()[0]}`, {rows:,} rows", words, script(peer), folder)


def by_shape(folder, shape):
    make(folder, shape)
    options = "t.csv --target y --out new" + " --group city" * (shape == "group")
    yield raced(f"`split`, {SHAPES[shape]}", f"split {options}", script("split"), folder)
    # For a thousand classes, both would spend many minutes in the same logistic solver.
    model = "tree" if shape == "classes" else "linear"
    words, peer = f"run {options} --model {model} --folds 5", [*script("fit"), model]
    yield raced(f"`run --model {model}`, {SHAPES[shape]}", words, peer, folder, rounds=1)


def rows():
    with tempfile.TemporaryDirectory() as name:
        for count in (500, 20_000, 200_000):
            yield from by_size(Path(name), count)
        for words in ("--help", "status t.study"):
            yield raced(
                f"`{words.split()[0]}`", words, ["-c", "import numpy"], Path(name), rounds=15
            )
        for shape in SHAPES:
            yield from by_shape(Path(name), shape)


if __name__ == "__main__":
    print_table(rows())
