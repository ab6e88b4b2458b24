from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import unseen
from unseen.tables.copies.texts import Texts, _shares


def messages(count, words=2000, seed=0):
    random = np.random.default_rng(seed)
    odds = 1 / np.arange(1, words + 1)
    return [
        [f"w{word}" for word in random.choice(words, random.integers(14, 25), p=odds / odds.sum())]
        for _ in range(count)
    ]


def units(texts, **others):
    unseen.split(pl.DataFrame({"text": texts, **others}), out="s", resplit=True)
    return pl.read_parquet("s/rows.parquet")["unit"].to_numpy()


@pytest.mark.parametrize(
    "change",
    [
        lambda words: "  ".join(words).upper() + "!",
        lambda words: " ".join([*words[:3], "other", *words[4:9], "new", *words[10:]]),
        lambda words: " ".join(["fwd", *words[:-1]]),
    ],
)
def test_reworded_texts_stay_together_and_others_do_not(change):
    first = messages(300)
    unit = units([*map(" ".join, first), *map(change, first)], size=np.arange(600.0) % 7)
    assert np.mean(unit[:300] == unit[300:]) > 0.98
    assert len(set(unit[:300])) == 300


def test_the_order_of_the_rows_changes_no_unit():
    texts = [" ".join(words[cut:]) for words in messages(100) for cut in (0, 3, 6)]
    assert np.array_equal(units(texts), units(texts[::-1])[::-1])


def test_chinese_needs_no_spaces():
    random = np.random.default_rng(0)
    first = ["".join(map(chr, random.integers(0x4E00, 0x5000, 24))) for _ in range(100)]
    unit = units([*first, *(f"{text[:10]}的{text[11:]}" for text in first)])
    assert len(set(unit)) == 100


def test_one_template_does_not_join_the_whole_table():
    texts = [f"your parcel number {n} has left our warehouse this morning" for n in range(200)]
    study = unseen.split(pl.DataFrame({"text": texts + texts[:5]}))
    assert {f.code: f.rows for f in study.findings if "rows" in f.code} == {
        "copied-rows": 5,
        "equal-rows": 205,
    }


def test_the_share_is_jaccards_of_words_and_their_pairs():
    some = messages(40, words=12)
    terms = [{*words, *pairwise(words)} for words in some]
    expected = [len(a & b) / len(a | b) for a, b in zip(terms[:20], terms[20:], strict=True)]
    texts = Texts.of(pl.Series([" ".join(words) for words in some]))
    assert _shares(texts, np.arange(20), np.arange(20, 40)) == pytest.approx(expected)


def test_short_texts_and_much_repeated_long_ones_are_copies_too():
    short = [" ".join(words[:4]) + str(n) for n, words in enumerate(messages(100))]
    assert len(set(units(short + [text.upper() for text in short]))) == 100
    long = [*map(" ".join, messages(50))] * 8
    assert len(set(units(long, size=np.arange(400.0) % 7))) == 50
