import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

import unseen


def weak(rows, seed=0):
    random = np.random.default_rng(seed)
    y = random.permutation(rows) % 2
    return pl.DataFrame(
        {"x": random.normal(size=rows) + 0.5 * y, "g": np.arange(rows) // 5, "y": y}
    )


def advice(table, **options):
    study = unseen.split(table, "y", feature="x", sizes="50/50", no_infer=True, **options)
    study.evaluate(1 / (1 + np.exp(-study.test_inputs["x"].to_numpy())))
    return study, {each.code: each.message for each in study.findings}


@pytest.mark.slow
def test_a_test_set_too_small_says_how_many_rows_would_do():
    trials = (advice(weak(100, seed)) for seed in range(10))
    found = next(
        f for s, f in trials if s.difference["auc"].low < 0 < s.difference["auc"].value - 0.05
    )
    lead, needed = re.search(
        r"lead of (\S+) .* about ([\d,]+) test rows", found["close-to-baseline"]
    ).groups()
    needed = int(needed.replace(",", ""))
    # With that lead and so many rows, about four test sets in five show it.
    random, y = np.random.default_rng(0), np.arange(needed) % 2
    shift = 2**0.5 * norm.ppf(0.5 + float(lead))
    shown = [
        unseen.score(y, random.normal(size=needed) + shift * y, "auc").low > 0.5 for _ in range(200)
    ]
    assert 0.65 < np.mean(shown) < 0.93
    assert "close-to-baseline" not in advice(weak(2000))[1]


def test_with_groups_it_counts_groups():
    assert re.search(r"about [\d,]+ groups \(", " ".join(advice(weak(100), group="g")[1].values()))


def test_a_model_that_is_clearly_worse_needs_no_more_rows():
    _, found = advice(weak(2000).with_columns(-pl.col("x")))
    assert "too small" not in found["no-better-than-baseline"]


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("task", ["regression", "two", "rare", "three"])
@pytest.mark.slow
def test_split_foretells_the_width_of_the_interval(task, grouped):
    random, ratios = np.random.default_rng(0), []
    for _ in range(8):
        group = np.arange(3000) // 20
        noise = random.normal(size=3000)
        if grouped:
            noise = np.sqrt(0.7) * noise + np.sqrt(0.3) * random.normal(size=150)[group]
        y = {
            "regression": 2 * random.normal(size=3000),
            "two": random.integers(0, 2, 3000),
            "rare": (random.random(3000) < 0.1).astype(int),
            "three": random.integers(0, 3, 3000),
        }[task]
        said = 1 / (1 + np.exp(-noise - 1.2 * y))
        if task == "regression":
            y, said = y + noise, y
        elif task == "three":
            said = np.where(noise < 0.84, y, (y + 1) % 3)
        table = pl.DataFrame({"row": range(3000), "said": said, "g": group, "y": y})
        study = unseen.split(
            table, "y", sizes="80/20", group="g" if grouped else None, no_infer=True
        )
        forecast = study.status()["forecast"]
        assert "±" in repr(study)
        real = study.evaluate(study.test_inputs["said"])[forecast["metric"]]
        ratios.append((real.high - real.low) / 2 / forecast["reach"])
    assert np.mean(ratios) == pytest.approx(1, abs=0.55 if grouped else 0.2)


@pytest.mark.parametrize("sizes", ["80/20", "60/20/20"])
def test_a_time_design_shows_its_walk_and_is_no_forecast(houses, cli, sizes):
    line = f"run houses.csv --target price --time sold --model linear --sizes {sizes}"
    shown, found = cli(line).out, cli(f"{line} --json").json
    best = next(each for each in found["candidates"] if each["id"] == found["winner"])
    assert len(found["walk_forward"]) == 5
    assert found["walk_forward"][-1] == (best["folds"] or [best["validation"]["value"]])[-1]
    for text in (shown, Path(found["report"]).read_text()):
        assert "is no forecast" in text
        assert f"Walk-forward r2 before it: {found['walk_forward'][0]:.3f}" in text


def test_folds_that_all_score_perfectly_still_have_an_interval():
    x = np.r_[np.linspace(0, 1, 20), np.linspace(5, 6, 20)]
    study = unseen.split(pl.DataFrame({"x": x, "y": x > 3}), "y", folds=4).select("tree")
    assert study.winner.validation.low < 0.95 < study.winner.validation.value


def test_one_freak_row_does_not_hide_a_clear_lead():
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    y = np.append(3 * x[:-1] + random.normal(size=199), 25)
    table = pl.DataFrame({"x": x, "y": y, "part": ["train"] * 100 + ["test"] * 100})
    study = unseen.run(table, "y", part="part", model="linear")
    assert study.difference["r2"].low < 0 > study.difference["mse"].high
    assert "close-to-baseline" not in [each.code for each in study.findings]
