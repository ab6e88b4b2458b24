import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import unseen

RANDOM = np.random.default_rng(0)
OLD = RANDOM.normal(-1, 2, 60)
NEW = OLD + RANDOM.normal(0.2, 0.3, 60)


def ends(estimate):
    return estimate.low, estimate.high


def test_a_mean_and_a_paired_difference_have_students_intervals():
    assert ends(unseen.score(values=NEW)["mean"]) == pytest.approx(
        stats.ttest_1samp(NEW, 0).confidence_interval()
    )
    paired = unseen.score(values=NEW, against=OLD, metric="mean")
    assert ends(paired) == pytest.approx(stats.ttest_rel(NEW, OLD).confidence_interval())


@pytest.mark.parametrize("verdicts", [(1, 0), (True, False), ("PASS", "fail")])
def test_right_or_wrong_has_wilsons_interval(verdicts):
    found = unseen.score(values=[verdicts[0]] * 43 + [verdicts[1]] * 7)["mean"]
    assert ends(found) == pytest.approx(stats.binomtest(43, 50).proportion_ci(method="wilson"))


def test_items_that_share_a_prompt_count_once(cli):
    table = pl.DataFrame({"prompt": np.arange(60), "new": NEW, "old": OLD})
    pl.concat([table] * 8).write_csv("items.csv")
    line = "score items.csv --values new --against old --group prompt --json --require"
    found = cli(line, "mean>against").json
    difference = found["difference"]["mean"]
    assert (difference["low"], difference["high"]) == pytest.approx(
        stats.ttest_rel(NEW, OLD).confidence_interval()
    )
    assert found["requirements"][0]["holds"]
    cli(line, "mean>=against+1", status=1)


def test_a_missing_score_is_left_out_and_a_word_is_refused(cli):
    pl.DataFrame(
        {"a": ["1", "3", None, "9"], "b": ["1", "1", "1", None], "c": [*"12x4"]}
    ).write_csv("i.csv")
    shown = cli("score i.csv --values a --against b --json")
    assert (shown.json["metrics"]["mean"]["value"], shown.json["metrics"]["mean"]["n"]) == (2, 2)
    assert "Left out 2 rows" in shown.err
    assert '"x"' in cli("score i.csv --values c", status=2).err
    assert "--values" in cli("score i.csv --values a --truth b", status=2).err
    assert "--truth" in cli("score i.csv", status=2).err


def test_one_item_does_not_beat_a_rival_that_failed_them_all():
    assert unseen.score(values=[1] + [0] * 19, against=[0] * 20)["mean"].low < 0


def test_subgroups_in_another_order_are_refused():
    table = pd.DataFrame({"score": NEW, "kind": NEW > 0})
    with pytest.raises(unseen.UnseenError, match="order"):
        unseen.score(values=table["score"], by=table["kind"].sample(frac=1, random_state=0))
