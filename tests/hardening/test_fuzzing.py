"""Whatever is given, the outcome is a result or an UnseenError."""

import contextlib
import csv
import io
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import unseen
from unseen.core.schema import Reading
from unseen.search.model_specs import model_specs
from unseen.splitting.gap import parse_gap
from unseen.splitting.sizes import parse_sizes

FORMAT_1 = Path(__file__).parents[1] / "store" / "format_1.study"
CELLS = (
    st.floats().map(str),
    st.floats(-1e30, 1e30).map(str),
    st.integers(-(2**70), 2**70).map(str),
    st.integers(0, 3).map(str),
    st.dates().map(str),
    st.sampled_from(
        ["", " ", "NA", "None", "yes", "no", "1,5", "007", "01/02/2020", "$3", "a.png"]
    ),
    st.text(st.characters(codec="utf-8"), max_size=12),
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "group": st.just(2),
        "time": st.sampled_from([2, "@row"]),
        "id": st.just(3),
        "weight": st.just(3),
        "stratify": st.just(2),
        "folds": st.integers(2, 4),
        "balance": st.sampled_from(["train", "all"]),
    },
)
refusable = contextlib.suppress(unseen.UnseenError)


def words(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=7).map("".join)


@st.composite
def tables(draw):
    rows, kinds = (
        draw(st.integers(0, 40)),
        draw(st.lists(st.sampled_from(CELLS), min_size=3, max_size=5)),
    )
    columns = [draw(st.lists(kind, min_size=rows, max_size=rows)) for kind in kinds]
    return [[f"c{at}" for at in range(len(kinds))], *zip(*columns, strict=True)]


@settings(max_examples=400)
@given(
    words("80", "10", "0", ".", "/", ":", "%", " ", "rest", "e-9", "-", "9" * 30),
    st.integers(0, 1000),
)
def test_sizes(text, rows):
    with refusable:
        train, validation, test = parse_sizes(text).weights(rows)
        assert min(train, test) > 0 <= validation


@settings(max_examples=400)
@given(words("7", "0", ".", "d", "mo", "y", "s", " ", "-", "rows", "9" * 11))
def test_durations(text):
    times = np.arange(50).astype("M8[D]").astype("M8[us]")
    with refusable:
        assert not parse_gap(text, times).covers(times, times[30])[30:].any()


@settings(max_examples=300)
@given(
    words("linear", "Tree", ":", ".", "sklearn.svm", "SVR", "math", "pi", "nowhere", " ").filter(
        lambda spec: (
            spec.partition(":")[0].strip(".") in ("", "math", "sklearn.svm", "nowhere")
            or ":" not in spec
        )
    )
)
def test_model_specs(text):
    with refusable:
        assert len(model_specs(text, False, 10)) == 2


@given(
    st.dictionaries(
        st.sampled_from([*Reading.__annotations__]), st.text(max_size=6) | st.integers()
    )
)
def test_reading_options(options):
    with refusable:
        assert Reading.parse(options).header is None or Reading.parse(options).header >= 0


@pytest.mark.slow
@settings(max_examples=150, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
@given(tables(), OPTIONS)
def test_any_table(rows, options):
    csv.writer(written := io.StringIO()).writerows(rows)
    with tempfile.TemporaryDirectory() as folder, refusable:
        (path := Path(folder, "t.csv")).write_bytes(written.getvalue().encode())
        study = unseen.split(path, "c0", out=Path(folder, "s"), **options)
        assert "crashed" not in {each.status for each in study.findings}
        assert pl.read_parquet(study.path / "rows.parquet").height == sum(study.parts.values())
        study.select("linear").evaluate()
        assert "<svg" in study.report().read_text("utf-8")
        assert len(study.predict(path)) == sum(study.parts.values())


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
@pytest.mark.slow
def test_any_damage_to_a_file(houses, suffix):
    ways = {"csv": "csv", "xlsx": "excel", "parquet": "parquet", "jsonl": "ndjson"}
    getattr(houses[:30], f"write_{ways[suffix]}")(path := Path(f"t.{suffix}"))
    whole, random, outcomes = path.read_bytes(), np.random.default_rng(0), set()
    for attempt in range(60):
        at, other = sorted(random.integers(0, len(whole), 2))
        damaged = (
            whole[:at] + random.bytes(2) + whole[at + 2 :],
            whole[:at],
            whole[:at] + whole[other:],
        )
        path.write_bytes(damaged[attempt % 3])
        try:
            outcomes.add(bool(unseen.audit(path, "last").findings))
        except unseen.UnseenError:
            outcomes.add(False)
    assert False in outcomes


@pytest.mark.slow
def test_any_damage_to_a_manifest():
    def places(value, path=()):
        members = (
            value.items()
            if isinstance(value, dict)
            else enumerate(value[:1])
            if isinstance(value, list)
            else ()
        )
        return [path, *(each for key, inner in members for each in places(inner, (*path, key)))]

    original = (FORMAT_1 / "manifest.json").read_text()
    shutil.copytree(FORMAT_1, "s")
    refused = 0
    for path in places(json.loads(original))[1:]:
        for value in (None, "../x", -1, []):
            inner = manifest = json.loads(original)
            for key in path[:-1]:
                inner = inner[key]
            inner[path[-1]] = value
            Path("s/manifest.json").write_text(json.dumps(manifest))
            try:
                study = unseen.load("s")
                study.status(), repr(study), study.report(format="markdown")
            except unseen.UnseenError:
                refused += 1
    assert refused > 100
