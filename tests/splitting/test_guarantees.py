"""The splitter's promises, through the array functions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold

from unseen import Folds, UnseenError, train_val_test_split
from unseen.core.arrays import random_stream
from unseen.splitting.deal import deal
from unseen.splitting.quotas import quotas

seeds = st.integers(0, 2**32)
shares = st.sampled_from(
    [(80, 10, 10), (70, 20, 10), (56.25, 18.75, 25), (34, 33, 33), (75, 0, 25)]
)


def parts(rows, **design):
    return train_val_test_split(np.arange(rows), **design)


@st.composite
def designs(draw):
    random, rows = np.random.default_rng(draw(seeds)), draw(st.integers(150, 400))
    strata = [
        None,
        random.geometric(0.4, rows),
        random.normal(size=rows),
        random.random((rows, 4)) < 0.2,
        np.column_stack([random.integers(0, 3, rows), random.normal(size=rows)]),
    ]
    groups = [None, random.integers(0, 40, rows), random.integers(0, 3 * rows, (rows, 2))]
    times = [None, random.integers(0, 60, rows)]
    chosen = (each[draw(st.integers(0, len(each) - 1))] for each in (strata, groups, times))
    return rows, dict(zip(("stratify", "groups", "time"), chosen, strict=True), seed=draw(seeds))


def assert_apart(earlier, later, design):
    assert len(earlier) and len(later)
    assert not set(earlier) & set(later)
    if design["groups"] is not None:
        for column in design["groups"].reshape(len(design["groups"]), -1).T:
            assert not set(column[earlier]) & set(column[later])
    if design["time"] is not None:
        assert design["time"][earlier].max() < design["time"][later].min()


@given(designs(), shares)
def test_parts_keep_units_whole_and_time_in_order(drawn, sizes):
    rows, design = drawn
    train, validation, test = parts(rows, sizes=sizes, **design)
    assert_apart(train, test, design)
    if sizes[1]:
        assert_apart(train, validation, design)
        assert_apart(validation, test, design)
    if design["groups"] is None or design["time"] is None:
        assert sorted([*train, *validation, *test]) == list(range(rows))
    assert np.array_equal(test, parts(rows, sizes=sizes, **design)[2])


@given(designs(), st.integers(2, 6))
def test_folds_keep_units_whole_and_time_in_order(drawn, count):
    rows, design = drawn
    folds = list(Folds(count, **design).split(np.empty(rows)))
    assert len(folds) == count
    for fitted_on, held_out in folds:
        assert_apart(fitted_on, held_out, design)
    held_out = [row for _, some in folds for row in some]
    assert len(set(held_out)) == len(held_out)
    if design["time"] is None:
        assert len(held_out) == rows


@given(st.lists(st.integers(10, 90), min_size=1, max_size=12), shares, seeds)
def test_sizes_and_class_counts_are_within_one_row(counts, sizes, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    for rows, size in zip(parts(len(y), sizes=sizes, stratify=y, seed=seed), sizes, strict=True):
        assert abs(len(rows) - len(y) * size / 100) < 1
        assert (
            abs(np.bincount(y[rows], None, len(counts)) - np.multiply(counts, size) / 100) < 1
        ).all()


@given(st.lists(st.integers(5, 60), min_size=1, max_size=8), st.integers(2, 5), seeds)
def test_folds_are_within_one_row(counts, count, seed):
    y = np.repeat(np.arange(len(counts)), counts)
    for _, rows in Folds(count, stratify=True, seed=seed).split(y, y):
        assert abs(len(rows) - len(y) / count) < 1
        assert (abs(np.bincount(y[rows], None, len(counts)) - np.divide(counts, count)) < 1).all()


def test_shares_suffer_no_rounding_fault():
    for rows in range(10, 400, 10):
        sizes = [len(part) for part in parts(rows, sizes=(0.7, 0.2, 0.1))]
        assert sizes == [rows * 7 // 10, rows // 5, rows // 10]


def test_every_row_is_equally_likely_to_be_tested():
    y, trials = np.repeat([0, 1, 2], [11, 15, 19]), 3000
    tested = np.concatenate([parts(45, stratify=y, seed=seed)[2] for seed in range(trials)])
    rates = np.bincount(tested) / trials
    assert abs(rates - 0.1).max() < 4 * np.sqrt(0.09 / trials)
    assert abs(np.bincount(y, rates) / np.bincount(y) - 0.1).max() < 0.003


def test_a_groups_size_does_not_decide_its_luck():
    groups = np.repeat(np.arange(600), [1, 9] * 300)
    tested = [np.unique(groups[parts(3000, groups=groups, seed=seed)[2]]) for seed in range(40)]
    assert np.mean(np.concatenate(tested) % 2) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("rows_a_group", [1, 3])
def test_rare_classes_go_to_training_first(rows_a_group, caplog):
    y = np.repeat(np.array(["many", "one", "two", "three"]).repeat([94, 1, 2, 3]), rows_a_group)
    groups = np.arange(len(y)) // rows_a_group if rows_a_group > 1 else None
    for seed in range(10):
        train, validation, test = (
            set(y[p]) for p in parts(len(y), stratify=y, groups=groups, seed=seed)
        )
        assert train == {"many", "one", "two", "three"}
        assert test == {"many", "two", "three"}
        assert validation == {"many", "three"}
    assert "too few rows" in caplog.text


def test_classes_of_one_row_each_do_not_stop_the_split():
    assert [len(part) for part in parts(30, stratify=[f"c{n}" for n in range(30)])] == [24, 3, 3]


def test_quantiles_spread_a_numeric_target():
    y = np.arange(1000) + 0.5
    assert np.bincount(parts(1000, stratify=y)[2] // 100).tolist() == pytest.approx(
        [10] * 10, abs=1
    )


def test_each_label_keeps_its_share():
    y = np.random.default_rng(0).random((2000, 12)) < np.geomspace(0.005, 0.4, 12)
    for rows, share in zip(parts(2000, stratify=y), (0.8, 0.1, 0.1), strict=True):
        assert abs(y[rows].sum(axis=0) - share * y.sum(axis=0)).max() <= 1.5
        assert abs(len(rows) - share * 2000) <= 1


def test_grouped_folds_are_as_even_as_scikit_learns():
    spreads = np.zeros(2)
    for seed in range(15):
        random = np.random.default_rng(seed)
        groups = np.repeat(np.arange(40), random.integers(5, 120, 40))
        y = (random.random(len(groups)) < random.random(40)[groups]).astype(int)
        for at, cv in enumerate((Folds(5, stratify=True), StratifiedGroupKFold(5))):
            counts = np.array([np.bincount(y[rows]) for _, rows in cv.split(y, y, groups)])
            spreads[at] += (counts / counts.sum(axis=0)).std(axis=0).mean()
    assert spreads[0] < spreads[1]


def test_a_gap_in_rows_or_days():
    days = np.datetime64("2020-01-01") + np.arange(100)[::-1].astype("m8[D]")
    for gap in (5, "5d"):
        train, validation, test = (days[rows] for rows in parts(100, time=days, gap=gap))
        assert (len(train), len(validation), len(test)) == (75, 5, 10)
        assert validation[0] - train[-1] == test[0] - validation[-1] == np.timedelta64(6, "D")


def test_a_panel_keeps_its_shares_under_both_rules():
    person, day = np.divmod(np.arange(100 * 50), 50)
    sizes = np.array([len(part) for part in parts(5000, groups=person, time=day)])
    assert sizes / sizes.sum() == pytest.approx([0.8, 0.1, 0.1], abs=0.02)
    assert sizes.sum() > 0.38 * 5000


def test_groups_that_come_and_go_lose_few_rows():
    day = np.arange(3000)
    assert sum(map(len, parts(3000, groups=day // 7, time=day))) > 2980


def test_rows_without_a_group_are_left_out_up_to_a_fifth():
    groups = [None] * 20 + [f"g{n // 4}" for n in range(80)]
    assert sorted(np.concatenate(parts(100, groups=groups))) == list(range(20, 100))
    with pytest.raises(UnseenError, match="21 rows of 100 have no group"):
        parts(100, groups=[None, *groups[:-1]])


@pytest.mark.parametrize(
    "design",
    [{"groups": [1, 2] * 5}, {"time": [1, 2] * 5}, {"stratify": [1]}, {"gap": 3}, {"seed": -1},
     {"time": range(10), "gap": "2d"}, {"time": range(10), "gap": 9}, {"groups": "person"}],
)  # fmt: skip
def test_an_impossible_design_is_our_error(design):
    with pytest.raises(UnseenError):
        parts(10, **design)


@given(st.lists(st.integers(0, 300), min_size=1, max_size=6).filter(any), seeds)
def test_the_histogram_deals_as_a_sort_would(counts, seed):
    random = np.random.default_rng(seed)
    stratum = random.permutation(np.repeat(np.arange(len(counts)), counts))
    draw = random.integers(0, 2**64, len(stratum), dtype=np.uint64)
    table = np.array(quotas(counts, [5, 0, 2], [[0] * 3] * len(counts), (), random_stream(seed)))
    in_order = deal(draw, stratum, table)[np.lexsort((draw, stratum))]
    assert np.array_equal(in_order, np.repeat(np.tile([0, 1, 2], len(counts)), table.ravel()))


@given(st.integers(11, 30), st.integers(1, 6), seeds)
@pytest.mark.slow
def test_no_fold_of_many_is_empty(count, spare, seed):
    sizes = np.random.default_rng(seed).choice([1, 100], count + spare)
    groups = np.repeat(np.arange(len(sizes)), sizes)
    assert all(len(rows) for _, rows in Folds(count, groups=groups, seed=seed).split(groups))


@given(st.integers(2, 20), seeds)
@pytest.mark.slow
def test_every_fold_has_every_class_that_has_the_groups(count, seed):
    groups = np.repeat(np.arange(3 * count), np.random.default_rng(seed).integers(1, 50, 3 * count))
    for _, rows in Folds(count, stratify=groups % 3, groups=groups, seed=seed).split(groups):
        assert set(groups[rows] % 3) == {0, 1, 2}


def test_training_has_every_class_when_each_has_two_rows():
    y = np.repeat(np.arange(50), 2)
    train, validation, test = parts(100, stratify=y)
    assert (len(set(y[train])), len(validation), len(test)) == (50, 10, 10)


@given(seeds)
def test_a_rare_value_of_a_second_column_is_in_every_part(seed):
    columns = np.column_stack([np.arange(300) % 2, np.repeat([0, 5, 9], [150, 147, 3])])
    assert all(9 in columns[rows, 1] for rows in parts(300, stratify=columns, seed=seed))
