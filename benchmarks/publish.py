"""Run the benchmarks, and write their tables into docs/benchmarks.md: publish.py [NAME ...]."""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "benchmarks.md"


def publish(name, output):
    between = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    text = between.sub(
        lambda found: f"{found[1]}{output.strip()}\n\n{found[2]}", PAGE.read_text("utf-8")
    )
    PAGE.write_text(text, "utf-8")


if __name__ == "__main__":
    names = re.findall(r"<!-- (?!end)(\w+) -->", PAGE.read_text("utf-8"))
    if unknown := {*sys.argv[1:]} - {*names}:
        sys.exit(f"no benchmark {unknown.pop()}. Choose from {', '.join(names)}.")
    for name in sys.argv[1:] or names:
        print(f"Running {name}.py", flush=True)
        command = [sys.executable, HERE / f"{name}.py"]
        publish(
            name,
            subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout,
        )
