"""No unit grows by inference until it rules a fold, and one that does is reported."""

import numpy as np
import polars as pl

import unseen


def codes(study):
    return {each.code: each for each in study.findings}


def test_copies_do_not_chain_groups_into_one_unit():
    random = np.random.default_rng(0)
    rows = pl.DataFrame(random.normal(size=(600, 4)), ["a", "b", "c", "y"])
    text = pl.Series([" ".join(f"w{w}" for w in random.integers(0, 999, 12)) for _ in range(600)])
    table = rows.with_columns(text=text, g=np.arange(600) // 10)
    chain = table[::10].with_columns(pl.col("g") + 1)
    study = unseen.split(table.vstack(chain), "y", group="g", folds=5)
    sizes = [len(held_out) for _, held_out in study.folds]
    assert max(sizes) < 1.2 * min(sizes)
    assert codes(study)["equal-rows"].rows == 120
    pair = unseen.split(table.vstack(chain[:1]), "y", group="g", folds=5, resplit=True)
    assert codes(pair)["copied-rows"].status == "fixed"


def test_a_huge_group_is_reported(houses):
    even = houses.with_columns(g=np.arange(200) // 5)
    assert "uneven-folds" not in codes(unseen.split(even, "price", group="g", folds=5))
    study = unseen.split(even.with_columns(pl.col("g").clip(20)), "price", group="g", folds=5)
    found = codes(study)["uneven-folds"]
    assert (found.severity, found.rows, found.columns) == ("warning", 105, ("g",))


def test_names_of_products_are_no_copied_text():
    random = np.random.default_rng(0)

    def word():
        return "".join(random.choice(list("abcdefghik"), 6))

    makes = [word() for _ in range(10)]
    lower = [f"{random.choice(makes)} {' '.join(word() for _ in range(4))}" for _ in range(500)]
    titled = [" ".join(word() for _ in range(5)).title() for _ in range(500)]
    for names in (lower, titled):
        table = pl.DataFrame(random.normal(size=(1200, 3)), ["a", "b", "y"])
        table = table.with_columns(name=random.choice(names, 1200))
        assert "copied-rows" not in codes(unseen.split(table, "y", resplit=True))
