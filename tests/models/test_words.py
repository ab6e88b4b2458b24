import numpy as np
import polars as pl
import pytest
from scipy.sparse import issparse
from sklearn.feature_extraction.text import TfidfVectorizer

import unseen
from unseen.models.preparing import Encode
from unseen.models.words import Words


def texts(count, words, seed):
    random = np.random.default_rng(seed)
    drawn = (random.zipf(1.3, random.integers(0, 30)) % words for _ in range(count))
    return pl.Series([", ".join(f"é{word} a" for word in some) for some in drawn])


def test_weights_equal_scikit_learns():
    known, new = texts(200, 280, 0), pl.concat([texts(20, 400, 1)] * 2)
    theirs = TfidfVectorizer(min_df=2, sublinear_tf=True)
    words, matrix = Words.fitted(known, 300)
    assert matrix.toarray() == pytest.approx(theirs.fit_transform(known).toarray())
    assert words.transform(new).toarray() == pytest.approx(theirs.transform(new).toarray())


def test_the_commonest_words_are_kept_and_ties_go_by_the_alphabet():
    words, _ = Words.fitted(
        pl.Series(["zz zz " + " ".join(f"w{n:03}" for n in range(400))] * 2), 300
    )
    assert words.vocabulary.tolist() == [*(f"w{n:03}" for n in range(299)), "zz"]


def test_a_vowel_sign_does_not_end_a_word():
    assert Words.fitted(pl.Series(["किताब अच्छी", "किताब बुरी"]), 9)[0].vocabulary.tolist() == [
        "किताब"
    ]


def test_texts_with_no_word_in_common_give_no_features():
    assert Words.fitted(pl.Series(["one one", "two", ""]), 9) is None


def test_a_stored_model_with_scikit_learns_vectorizer_predicts_as_before():
    table = texts(200, 100, 0).to_frame("text")
    encode = Encode()
    matrix = encode.fit_transform(table)
    encode.words_ = [TfidfVectorizer(min_df=2, sublinear_tf=True).fit(table["text"].to_list())]
    assert encode.transform(table) == pytest.approx(matrix)


def test_an_endless_word_is_left_out():
    assert Words.fitted(pl.Series([f"gene {'acgt' * 9999}"] * 2), 9)[0].vocabulary.tolist() == [
        "gene"
    ]


def test_the_linear_model_learns_from_words_that_are_each_rare():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 1500)
    common, telling = random.integers(0, 320, (1500, 30)), random.integers(0, 400, (1500, 3))
    table = {
        "review": [
            " ".join([*(f"w{n}" for n in usual), *(f"t{label}x{n}" for n in rare)])
            for label, usual, rare in zip(y, common, telling, strict=True)
        ],
        "y": y,
    }
    study = unseen.run(table, "y", model="linear", sizes="60/20/20", no_infer=True)
    assert study.test["auc"].value > 0.95
    matrix = study.model[:-1].transform(table)
    assert issparse(matrix)
    assert matrix.shape[1] == len(study.model.get_feature_names_out()) > 1000
